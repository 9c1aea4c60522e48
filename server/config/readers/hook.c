/* A hook's command and environment. */
#include "base/memory.h"
#include "base/words.h"
#include "config/readers/readers.h"
#include "config/syntax/env_file.h"
#include <pthread.h>
#include <pwd.h>
#include <unistd.h>

#define SHELL_SYNTAX "|&;<>()$`\\\"'*?[]{}~!#"

static const char shell[] = "/bin/sh";

static const char script_extensions[] = ".sh .py .js .mjs .cjs .rb .pl .php";

/* What only a shell can run. */
static const char shell_words[] = ". : alias case cd command eval exec exit export for if read "
                                  "readonly set trap type ulimit umask unset until wait while";

/* We set these for each event. */
static const char event_variables[] =
    "WEBHOOK_ENDPOINT WEBHOOK_SENDER WEBHOOK_EVENT_ID WEBHOOK_EVENT_TYPE WEBHOOK_ATTEMPT "
    "WEBHOOK_RECEIVED_AT WEBHOOK_CONTENT_TYPE WEBHOOK_CONTENT_ENCODING";

static void set_variable(struct hook *hook, const char *name, const char *value)
{
    char *variable = memory_format("%s=%s", name, value);
    for (char **place = hook->environment; place && *place; place++) {
        if (strncmp(*place, variable, strlen(name) + 1) == 0) {
            free(*place);
            *place = variable;
            return;
        }
    }
    words_add(&hook->environment, variable);
}

static const char *account_name, *account_home; /* NULL if our user has no entry */

static void find_account(void)
{
    static char texts[4096];
    struct passwd entry, *found = NULL;
    getpwuid_r(geteuid(), &entry, texts, sizeof texts, &found);
    account_name = found ? found->pw_name : NULL;
    account_home = found ? found->pw_dir : NULL;
}

void hook_inherit_environment(struct hook *hook)
{
    static const char *const inherited[] = {"PATH", "HOME", "LANG", "TZ"};
    set_variable(hook, "PATH", "/usr/local/bin:/usr/bin:/bin");
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_account);
    if (account_name) {
        set_variable(hook, "HOME", account_home);
        set_variable(hook, "USER", account_name);
        set_variable(hook, "LOGNAME", account_name);
    }
    for (size_t i = 0; i < COUNT_OF(inherited); i++) {
        const char *value = getenv(inherited[i]);
        if (value)
            set_variable(hook, inherited[i], value);
    }
}

void hook_forget_home(struct hook *hook)
{
    char **kept = hook->environment;
    for (char **variable = kept; *variable; variable++)
        if (strncmp(*variable, "HOME=", strlen("HOME=")) == 0)
            free(*variable);
        else
            *kept++ = *variable;
    *kept = NULL;
}

int read_variable(struct loading *loading, const char *value, struct error *err)
{
    size_t bytes = syntax_variable_name_bytes(value);
    if (bytes == 0 || (value[bytes] && value[bytes] != '='))
        return error_set(err, "expected NAME=value, or one NAME to pass ours on");
    char *name = memory_checked(strndup(value, bytes));
    const char *content = value[bytes] ? value + bytes + 1 : getenv(name);
    int result = 0;
    if (words_include(event_variables, name))
        result = error_set(err, "%s is set for each event; choose another name", name);
    else if (content)
        set_variable(&loading->endpoint->hook, name, content);
    else if (loading->needs & CONFIG_NEEDS_HOOKS)
        result = error_set(err, "the environment variable %s is not set",
                           syntax_looks_secret(name) ? "that it names" : name);
    free(name);
    return result;
}

int read_variable_file(struct loading *loading, const char *value, struct error *err)
{
    if (!(loading->needs & CONFIG_NEEDS_HOOKS))
        return 0;
    char *path = loading_path(loading, value), *variable;
    struct buffer text = {0};
    int result = syntax_read_file(path, &text, err);
    struct env_file file = {.rest = result == 0 ? text.data : ""};
    for (int found; (found = env_file_next(&file, &variable, err)); free(variable))
        if (found < 0 || read_variable(loading, variable, err) < 0)
            file_line_fault(loading, path, file.line, err->message);
    buffer_release(&text);
    free(path);
    return result;
}

/* The program that a shell would start first, if that is plain to see. The caller frees it. */
static char *first_program(const char *command)
{
    bool quoted = *command == '"' || *command == '\'';
    const char *start = command + quoted;
    size_t bytes = strcspn(start, quoted ? SHELL_SYNTAX "=" : SHELL_SYNTAX BLANKS "=");
    bool whole = quoted ? start[bytes] == *command : true;
    const char *after = start + bytes + (quoted && whole);
    if (bytes == 0 || !whole || !strchr(BLANKS "|&;", *after) ||
        after[strspn(after, BLANKS)] == '(')
        return NULL;
    char *name = memory_checked(strndup(start, bytes));
    if (!words_include(shell_words, name))
        return name;
    free(name);
    return NULL;
}

static bool is_one_file(const struct loading *loading, const char *command)
{
    char *path = loading_path(loading, command);
    bool found = strchr(command, '/') && access(path, F_OK) == 0;
    free(path);
    return found;
}

/* In "python3 hook.py", the script is what would be missing. */
static int find_script(const struct loading *loading, struct hook *hook, struct error *err)
{
    char *argument = hook->argv[1];
    const char *extension = argument && *argument != '-' ? strrchr(argument, '.') : NULL;
    if (!extension || !words_include(script_extensions, extension))
        return 0;
    char *path = path_within(loading->endpoint->folder, argument);
    int result = access(path, R_OK) == 0 ? 0 : error_errno(err, "cannot read %s", path);
    words_add(&hook->sandbox.programs, path);
    if (hook->sandbox.folder) { /* it runs there, and not beside its script */
        hook->argv[1] = memory_copy_text(path);
        free(argument);
    }
    return result;
}

/* The same command, for a shell that runs elsewhere than the relative path at its start begins. */
static char *command_from(const char *folder, const char *command)
{
    struct buffer text = {0};
    for (const char *c = folder; *c; c++)
        buffer_format(&text, *c == '\n' ? "'%c'" : "\\%c", *c);
    buffer_format(&text, "/%s", command);
    return text.data;
}

int read_hook(struct loading *loading, const char *value, struct error *err)
{
    struct hook *hook = &loading->endpoint->hook;
    value += strspn(value, BLANKS);
    if (!*value)
        return error_set(err, "the value is empty");
    hook->command = memory_copy_text(value);
    if (!(loading->needs & CONFIG_NEEDS_HOOKS) || loading->other_command)
        return 0;

    /* The quotes around a path with a space in it are gone, being around the whole value. */
    bool one_file = is_one_file(loading, value);
    char *name = one_file ? memory_copy_text(value) : first_program(value);
    const char *search_path = hook_variable(hook, "PATH");
    bool is_direct = one_file || (name && !strpbrk(value, SHELL_SYNTAX));
    /* A shell looks where the hook runs, even for a command from another file's [defaults]. */
    const char *folder = is_direct ? loading->place.file->folder : loading->endpoint->folder;
    hook->program = name ? program_find(name, folder, search_path, err) : NULL;
    int result = name && !hook->program ? -1 : 0;
    if (hook->program)
        words_add(&hook->sandbox.programs, memory_copy_text(hook->program));
    if (is_direct) {
        hook->argv = words_split(value, one_file ? "" : BLANKS);
        if (result == 0)
            result = find_script(loading, hook, err);
    } else {
        free(hook->program);
        hook->program = memory_copy_text(shell);
        hook->argv = words_split("sh -c", " ");
        bool is_displaced = hook->sandbox.folder && name && *name != '/' && strchr(name, '/');
        words_add(&hook->argv,
                  is_displaced ? command_from(folder, value) : memory_copy_text(value));
    }
    free(name);
    return result;
}

void hook_replace(struct loading *loading, const struct section *section)
{
    if (!(loading->needs & CONFIG_NEEDS_HOOKS))
        return;
    struct hook *hook = &loading->endpoint->hook;
    const char *command = loading->other_command;
    struct error err;
    free(hook->command);
    hook->command = NULL;
    if (hook->mode == HOOK_MODE_FORWARD) {
        hook->mode = HOOK_MODE_EXEC;
        /* A header's name may have dashes, and a variable's may not. */
        for (size_t i = 0; i < hook->pass_count; i++)
            for (char *dash = hook->passes[i].name; (dash = strchr(dash, '-'));)
                *dash = '_';
    }
    loading->other_command = NULL;
    loading->place = section->place;
    if (read_hook(loading, command, &err) < 0)
        section_fault(loading, section, NULL, "--hook: %s", err.message);
}
