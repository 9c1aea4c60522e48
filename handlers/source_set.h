/* source_set.h: all the sources that will be read from one sender's requests, so that one pass
 * over a body finds them. Once it is built, threads may share it. */
#ifndef HANDLERS_SOURCE_SET_H
#define HANDLERS_SOURCE_SET_H
#include "handlers/sender/sender.h"

struct source_set {
    const struct sender *sender;
    struct json_paths paths;
};

/* It starts with what the sender itself reads, and copies what is added. */
struct source_set *source_set_new(const struct sender *sender);
void source_set_add(struct source_set *set, const struct source *list, size_t count);
void source_set_free(struct source_set *set); /* accepts NULL */
#endif
