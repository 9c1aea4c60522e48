/* value.h: what a list of sources found, and its text. */
#ifndef HANDLERS_SOURCE_VALUE_H
#define HANDLERS_SOURCE_VALUE_H
#include "handlers/source/source.h"

enum {
    VALUE_MAX_BYTES = 100000 /* fits in an environment variable */
};

/* The alternative that won. With none, count is 0 and parts[0] is empty. */
struct value {
    struct slice parts[MAX_SOURCES];
    size_t count;
    size_t sources_asked; /* how many of the list had a say */
    bool repeated;        /* one of them is in the request more than once */
};

/* These return UTF-8 without NUL, of at most VALUE_MAX_BYTES, which the caller frees. */

/* The parts joined with dots, or "" for no value. What cannot be written so comes as a stand-in. */
char *value_text(const struct value *value);
/* The same, but different values always give different texts, even "a.b" + "c" and "a" + "b.c". */
char *value_unique_text(const struct value *value);
/* The readable start of the value, on one line, and then its digest. */
char *value_stand_in(const struct value *value);
#endif
