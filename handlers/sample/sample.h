/* sample.h: made-up events in the shape of each sender's real ones. */
#ifndef HANDLERS_SAMPLE_SAMPLE_H
#define HANDLERS_SAMPLE_SAMPLE_H
#include "handlers/sample/sign.h"

enum {
    SAMPLE_RANDOM_BYTES = 16
};

struct sample {
    struct event_facts facts; /* the type is borrowed or static */
    struct buffer id, body;
};

/* The types that have a sample of their own, the most usual first; NULL past the last. */
const char *sample_type(const struct sender *sender, size_t index);

/* With a NULL type, takes the sender's most usual one. Different random bytes give a different id
 * and a different body. The caller releases sample. */
void sample_make(const struct sender *sender, const char *type, int64_t now_ms,
                 const unsigned char random[SAMPLE_RANDOM_BYTES], struct sample *sample);
void sample_release(struct sample *sample);
#endif
