/* search.h: finds text as a person would read it, however the sender encoded it: in any letter case
 * and Unicode composition, and through JSON escapes, percent-encoding and HTML's numeric and basic
 * named references. Time is linear in the text. */
#ifndef OPERATIONS_SEARCH_SEARCH_H
#define OPERATIONS_SEARCH_SEARCH_H
#include "event/record.h"
#include "operations/common/attempts.h"

struct search;

/* How far a stored body is decompressed, whichever endpoint it came to. */
int64_t search_max_decoded_bytes(const struct config *config);

struct search *search_new(const char *wanted, const struct config *config); /* for one thread */
void search_free(struct search *search);                                    /* accepts NULL */

bool search_finds(struct search *search, struct slice text);
bool search_finds_in_body(struct search *search, struct slice body); /* which may be compressed */
bool search_finds_in_record(struct search *search, const struct record *record);
/* Its record or, if that is damaged, the bytes that remain of it. Not its attempt log. */
bool search_finds_in_event(struct search *search, const struct stored_event *event);
/* Looks at what the hook said, not at the log's own words. */
bool search_finds_in_attempt(struct search *search, const struct logged_attempt *attempt);
bool search_finds_in_attempt_log(struct search *search, struct slice log);

/* What was found last, in lower case and widened to whole words. Valid until the next call. */
struct slice search_excerpt(const struct search *search);
#endif
