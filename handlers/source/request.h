/* request.h: what the engine sees of an HTTP request. Everything is borrowed. */
#ifndef HANDLERS_SOURCE_REQUEST_H
#define HANDLERS_SOURCE_REQUEST_H
#include "base/slice.h"

struct header {
    struct slice name;
    struct slice value; /* without the space around it */
};

struct request {
    const struct header *headers; /* in the order sent, repeats included */
    size_t header_count;
    struct slice body;
};

/* Counts the headers of that name, in any letter case, and sets value to the first, or to empty. */
size_t request_header(const struct request *request, const char *name, struct slice *value);
#endif
