/* scripts.h: the embedded Lua scripts, for any thread. Each NAME.lua gets the prelude before it,
 * and a line "--include NAME.PART.lua" in it is replaced by that file. */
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
