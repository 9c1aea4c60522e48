/* Could this file be started? Says why not, where the kernel would only mislead. */
#include "base/memory.h"
#include "base/words.h"
#include "config/readers/readers.h"
#include "os/spawn.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHEBANG_BYTES = 256 /* as much as the kernel reads */
};

static char *search(const char *name, const char *folder, const char *search_path)
{
    char *found = NULL;
    char **places = words_split(search_path, ":");
    for (char **place = places; *place && !found; place++) {
        char *whole = path_within(folder, *place);
        found = spawn_find(name, whole);
        free(whole);
    }
    words_free(places);
    return found;
}

static int check_executable(const char *path, struct error *err)
{
    struct stat found;
    if (stat(path, &found) < 0)
        return error_errno(err, "cannot run %s", path);
    if (!S_ISREG(found.st_mode))
        return error_set(err, "%s is not a file", path);
    if (access(path, X_OK) < 0)
        return error_set(err, "%s is not executable; run chmod +x on it", path);
    return 0;
}

/* words are those that follow /usr/bin/env on the first line. */
static int check_through_env(const char *script, char **words, const char *folder,
                             const char *search_path, struct error *err)
{
    bool splits = words[0] && strcmp(words[0], "-S") == 0;
    const char *name = words[splits];
    if (!name || *name == '-' || strchr(name, '='))
        return 0;
    if (!splits && words[1])
        return error_set(err, "the first line of %s needs env -S to give %s an argument", script,
                         name);
    char *found = strchr(name, '/') ? path_within(folder, name) : search(name, folder, search_path);
    int result = found && check_executable(found, err) == 0
                     ? 0
                     : error_set(err, "%s needs the interpreter %s, which is not on PATH (%s)",
                                 script, name, search_path);
    free(found);
    return result;
}

static int check_interpreter(const char *script, char *line, const char *folder,
                             const char *search_path, struct error *err)
{
    line[strcspn(line, "\n")] = 0;
    if (strchr(line, '\r'))
        return error_set(err, "%s has Windows line ends (CRLF); save it with LF", script);
    char **words = words_split(line, BLANKS);
    char *interpreter = path_within(folder, words[0] ? words[0] : "");
    int result = 0;
    if (!words[0])
        result = error_set(err, "%s names no interpreter after its #!", script);
    else if (check_executable(interpreter, err) < 0)
        result = error_set(err, "%s needs the interpreter %s: %s", script, words[0], err->message);
    else if (strcmp(basename(interpreter), "env") == 0)
        result = check_through_env(script, words + 1, folder, search_path, err);
    free(interpreter);
    words_free(words);
    return result;
}

static int check_format(const char *path, const char *folder, const char *search_path,
                        struct error *err)
{
    char start[SHEBANG_BYTES + 1] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0; /* a binary needs no permission to be read */
    ssize_t bytes = read(fd, start, SHEBANG_BYTES);
    close(fd);
    if (bytes < 0 || strncmp(start, "\177ELF", 4) == 0)
        return 0;
    if (strncmp(start, "#!", 2) == 0)
        return check_interpreter(path, start + 2, folder, search_path, err);
    if (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        return error_set(err, "%s starts with a byte order mark; save it without one", path);
    return error_set(err, "%s has no shebang; make its first line #!/bin/sh or the like", path);
}

char *program_find(const char *name, const char *folder, const char *search_path, struct error *err)
{
    char *path = strchr(name, '/') ? path_within(folder, name) : search(name, folder, search_path);
    if (!path) {
        char *beside = path_within(folder, name);
        if (access(beside, F_OK) == 0)
            error_set(err, "%s is not on PATH; for the file in %s, write ./%s", name, folder, name);
        else
            error_set(err, "%s is not on PATH (%s)", name, search_path);
        free(beside);
        return NULL;
    }
    if (check_executable(path, err) == 0 && check_format(path, folder, search_path, err) == 0)
        return path;
    free(path);
    return NULL;
}
