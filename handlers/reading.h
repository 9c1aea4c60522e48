/* reading.h: one request, as one sender's description sees it. */
#ifndef HANDLERS_READING_H
#define HANDLERS_READING_H
#include "handlers/sender/description.h"
#include "handlers/source/request.h"

/* The body is scanned, and hashed, at most once and only on need. Values live until the release. */
struct reading {
    const struct sender *sender;
    const struct request *request;
    bool scanned;
    struct slice members[JSON_MAX_PATHS];
    char *decoded[JSON_MAX_PATHS];
    struct buffer body_sha256;
};

void reading_start(struct reading *reading, const struct sender *sender,
                   const struct request *request);
void reading_release(struct reading *reading);

/* The alternative that won. With none, count is 0 and parts[0] is empty. */
struct value {
    struct slice parts[MAX_SOURCES];
    size_t count;
    size_t sources_asked; /* how many of the list had a say */
    bool repeated;        /* one of them is in the request more than once */
};

void reading_value(struct reading *reading, const struct source *list, size_t count,
                   struct value *value);

/* What the sender signed, in the order of its message. */
struct message {
    struct slice pieces[MAX_PIECES];
    size_t count;
};

/* Each returns NULL, or a static phrase that says why it cannot be read. */
const char *reading_message(struct reading *reading, struct message *message);
const char *reading_timestamp(struct reading *reading, int64_t *number); /* in the sender's unit */
#endif
