#include "redis/protocol/scripts.h"
#include "base/embedded.h"
#include "base/memory.h"
#include <openssl/sha.h>
#include <pthread.h>
#include <stdio.h>

#define PRELUDE "server/store/prelude.lua"

static struct script *scripts;
static size_t script_count;

static void add_script(const struct embedded *file, struct slice prelude)
{
    scripts = memory_resize(scripts, script_count + 1, sizeof *scripts);
    struct script *script = &scripts[script_count++];
    const char *name = strrchr(file->path, '/') + 1;
    *script = (struct script){.name = {name, strcspn(name, ".")}};
    buffer_add_slice(&script->source, prelude);
    buffer_add_slice(&script->source, file->content);

    unsigned char digest[SHA_DIGEST_LENGTH];
    SHA1((const unsigned char *)script->source.data, script->source.bytes, digest);
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(script->sha1 + 2 * i, 3, "%02x", digest[i]);
}

static void assemble(void)
{
    const struct embedded *prelude = embedded_files;
    while (strcmp(prelude->path, PRELUDE) != 0)
        prelude++;
    for (const struct embedded *file = embedded_files; file->path; file++)
        if (file != prelude && strstr(file->path, ".lua"))
            add_script(file, prelude->content);
}

const struct script *scripts_at(size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, assemble);
    return index < script_count ? &scripts[index] : NULL;
}

const struct script *scripts_named(const char *name)
{
    const struct script *script;
    for (size_t i = 0; (script = scripts_at(i)); i++)
        if (slice_is(script->name, name))
            return script;
    abort(); /* names are fixed in our source */
}
