/* request.h: what the engine sees of an HTTP request. Everything is borrowed. */
#ifndef HANDLERS_SOURCE_REQUEST_H
#define HANDLERS_SOURCE_REQUEST_H
#include "base/slice.h"
#include <stdint.h>

struct header {
    struct slice name;
    struct slice value; /* without the space around it */
};

struct request {
    const struct header *headers; /* in the order sent, repeats included */
    size_t header_count;
    struct slice body;
    struct slice query; /* what follows the ? of the address, still encoded */
    /* Of a kept rejection: what token_hide left in place of its tokens. It never comes from HTTP.
     */
    struct slice token_digests;
    /* Tells this request from an equal one. Only the id of an event that has none depends on it. */
    uint64_t arrival;
};

/* Counts the headers of that name, in any letter case, and sets value to the first, or to empty. */
size_t request_header(const struct request *request, const char *name, struct slice *value);

/* Reads "Name: value" lines, as an event stores them. The caller frees the result, which points
 * into lines. */
struct header *request_split_headers(struct slice lines, size_t *count);
#endif
