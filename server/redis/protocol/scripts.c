#include "redis/protocol/scripts.h"
#include "base/embedded.h"
#include "base/memory.h"
#include <openssl/sha.h>
#include <pthread.h>
#include <stdio.h>

static struct script *scripts;
static size_t script_count;

static struct slice content_of(struct slice name)
{
    for (const struct embedded *file = embedded_files; file->path; file++)
        if (slice_is(name, basename(file->path)))
            return file->content;
    abort(); /* names are fixed in our source */
}

/* A line "--include NAME" stands for that file, which may include others. */
static void add_source(struct buffer *source, struct slice rest)
{
    while (rest.bytes) {
        struct slice line = slice_take_until(&rest, '\n');
        if (slice_take_prefix(&line, "--include "))
            add_source(source, content_of(line));
        else
            buffer_add_slice(source, line);
        buffer_add_text(source, "\n");
    }
}

static void add_script(const char *name, struct slice content)
{
    scripts = memory_resize(scripts, script_count + 1, sizeof *scripts);
    struct script *script = &scripts[script_count++];
    *script = (struct script){.name = {name, strcspn(name, ".")}};
    add_source(&script->source, content_of(slice_of("prelude.lua")));
    add_source(&script->source, content);

    unsigned char digest[SHA_DIGEST_LENGTH];
    SHA1((const unsigned char *)script->source.data, script->source.bytes, digest);
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(script->sha1 + 2 * i, 3, "%02x", digest[i]);
}

static void assemble(void)
{
    for (const struct embedded *file = embedded_files; file->path; file++) {
        const char *name = basename(file->path);
        if (strcmp(strchrnul(name, '.'), ".lua") == 0 && strcmp(name, "prelude.lua") != 0)
            add_script(name, file->content);
    }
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
