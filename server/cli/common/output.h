/* output.h: what commands print. Foreign text stays text: nothing here can control a terminal. */
#ifndef CLI_COMMON_OUTPUT_H
#define CLI_COMMON_OUTPUT_H
#include "base/text.h"
#include "operations/common/progress.h"

/* Prints object on one line, and deletes it. */
void output_json(cJSON *object);
/* Prints text, keeping its lines and tabs, with indent before each line and a line end last. */
void output_block(const char *indent, struct slice text);
/* Prints a body byte for byte, but escapes it on a terminal, which would obey its controls. */
void output_body(struct slice body);
void output_now(struct slice body); /* the same, and flushes it */
/* Prints "name  value" with the values of successive calls aligned. */
void output_field(const char *name, struct slice value);

/* Prints one line, formatted like printf. */
void output_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same on standard error, for remarks that are not part of the answer. */
void output_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

const char *output_plural(int64_t count); /* "s" or "" */

bool output_reader_has_left(void); /* as head does */

/* A progress line on standard error if that is a terminal, else NULL. Other output erases it. */
struct progress *output_progress(void);
void output_end_progress(void);
#endif
