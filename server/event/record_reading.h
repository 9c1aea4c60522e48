/* record_reading.h: the values of sources in a stored event, whose body must be loaded. */
#ifndef EVENT_RECORD_READING_H
#define EVENT_RECORD_READING_H
#include "event/record.h"

/* It points into itself, so it must not be copied. */
struct record_reading {
    struct request request;
    struct reading reading;
};

/* As reading_start. */
void record_reading_start(struct record_reading *event, const struct sender *sender,
                          const struct source_set *set, const struct record *record,
                          int64_t max_body_bytes);
void record_reading_release(struct record_reading *event);

/* The sender that an event came from, or NULL if that is no longer known. Its endpoint may have
 * another sender today, or be gone and NULL. A built-in sender that had to be made is left in made,
 * which the caller frees, or gives to the next call. */
const struct sender *record_sender(const struct record *record, const struct config *config,
                                   const struct endpoint *endpoint, struct sender **made);
#endif
