/* scripts.h: the embedded Lua scripts, each with the prelude before it. Any thread. */
#ifndef REDIS_PROTOCOL_SCRIPTS_H
#define REDIS_PROTOCOL_SCRIPTS_H
#include "base/buffer.h"

struct script {
    struct slice name; /* of its file, without .lua */
    struct buffer source;
    char sha1[41];
};

const struct script *scripts_at(size_t index); /* NULL past the last */
const struct script *scripts_named(const char *name);
#endif
