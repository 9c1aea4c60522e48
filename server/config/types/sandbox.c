#include "config/types/sandbox.h"
#include "base/memory.h"
#include "base/words.h"
#include <xxhash.h>

void protections_add(struct protections *protections, const char *path, enum protection_kind kind)
{
    protections->list =
        memory_resize(protections->list, protections->count + 1, sizeof *protections->list);
    protections->list[protections->count++] = (struct protection){memory_copy_text(path), kind};
}

static int by_path_and_kind(const void *first, const void *second)
{
    const struct protection *a = first, *b = second;
    int order = strcmp(a->path, b->path);
    return order ? order : (int)a->kind - (int)b->kind;
}

void protections_sort(struct protections *protections)
{
    if (!protections->count)
        return;
    qsort(protections->list, protections->count, sizeof *protections->list, by_path_and_kind);
    size_t kept = 1;
    for (size_t i = 1; i < protections->count; i++) {
        if (by_path_and_kind(&protections->list[kept - 1], &protections->list[i]) == 0)
            free(protections->list[i].path);
        else
            protections->list[kept++] = protections->list[i];
    }
    protections->count = kept;
    for (const struct protection *each = protections->list; each < protections->list + kept; each++)
        protections->digest =
            XXH3_64bits_withSeed(each->path, strlen(each->path), protections->digest + each->kind);
}

void protections_release(struct protections *protections)
{
    for (size_t i = 0; i < protections->count; i++)
        free(protections->list[i].path);
    free(protections->list);
}

/* The first protection whose path is so many bytes of path, and then the byte next. */
static const struct protection *find(const struct protections *protections, const char *path,
                                     size_t bytes, char next)
{
    const struct protection *found = NULL;
    for (size_t low = 0, high = protections->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const char *other = protections->list[middle].path;
        int order = strncmp(other, path, bytes);
        order = order ? order : (unsigned char)other[bytes] - next;
        if (order == 0)
            found = &protections->list[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return found;
}

static size_t bytes_before_slash(const char *folder)
{
    return strcmp(folder, "/") == 0 ? 0 : strlen(folder);
}

const struct protection *protections_at(const struct protections *protections, const char *path)
{
    return find(protections, path, strlen(path), '\0');
}

const struct protection *protections_below(const struct protections *protections, const char *path)
{
    const struct protection *found = find(protections, path, bytes_before_slash(path), '/');
    const struct protection *end = protections->list + protections->count;
    while (found && strcmp(found->path, path) == 0) /* as only the root can be */
        found = found + 1 < end ? found + 1 : NULL;
    return found;
}

bool path_is_within(const char *path, const char *folder)
{
    size_t bytes = bytes_before_slash(folder);
    return strncmp(path, folder, bytes) == 0 && (path[bytes] == '/' || !path[bytes]);
}

static bool is_foreign(const struct sandbox *sandbox, const struct protection *protection)
{
    return (protection->kind == PROTECT_SANDBOX &&
            strcmp(protection->path, sandbox->folder) != 0) ||
           (protection->kind == PROTECT_INCLUDED &&
            !path_is_within(sandbox->own_folder, protection->path));
}

const struct protection *sandbox_forbids(const struct sandbox *sandbox, const char *path,
                                         bool is_program)
{
    const struct protection *end = sandbox->hidden->list + sandbox->hidden->count;
    for (size_t bytes = 0; path[bytes];) {
        bytes += 1 + strcspn(path + bytes + 1, "/");
        const struct protection *first = find(sandbox->hidden, path, bytes, '\0');
        for (const struct protection *each = first;
             first && each < end && strcmp(each->path, first->path) == 0; each++)
            if (each->kind == PROTECT_FILE || each->kind == PROTECT_STATE ||
                (!is_program && is_foreign(sandbox, each)))
                return each;
    }
    return NULL;
}

bool sandbox_may_list(const struct sandbox *sandbox, const char *folder)
{
    const struct protection *end = sandbox->hidden->list + sandbox->hidden->count;
    for (const struct protection *each = protections_below(sandbox->hidden, folder);
         each && each < end && path_is_within(each->path, folder); each++)
        if (each->kind == PROTECT_STATE || is_foreign(sandbox, each))
            return false;
    return true;
}

void sandbox_release(struct sandbox *sandbox)
{
    free(sandbox->folder);
    free(sandbox->own_folder);
    words_free(sandbox->readable);
    words_free(sandbox->programs);
}
