/* syntax.h: lines, quotes and comments, as people and their editors write them. No fault reported
 * here repeats a value, which may be a secret. */
#ifndef CONFIG_SYNTAX_SYNTAX_H
#define CONFIG_SYNTAX_SYNTAX_H
#include "base/buffer.h"
#include "base/error.h"

#define BLANKS " \t"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* Reads a small text file, without its byte order mark. Sets errno on failure. */
int syntax_read_file(const char *path, struct buffer *text, struct error *err);

/* Cuts the next line off *rest, and returns it trimmed: "" for a comment, NULL past the last. */
char *syntax_take_line(char **rest);
char *syntax_trim(char *text); /* in place */

enum value_syntax {
    SYNTAX_PLAIN,
    SYNTAX_COMMAND,  /* the shell's quotes hide a #, and a ; may be the shell's */
    SYNTAX_VARIABLE, /* NAME or NAME=value, where the value may have quotes of its own */
    SYNTAX_SOURCES,  /* quotes around a name or a pattern hide a #, and are kept */
};

/* What was written, without its comment and the quotes around it. The caller frees it. */
char *syntax_value(const char *written, enum value_syntax syntax, struct error *err);

/* Names what a word processor or a web page has left at an end of the value, or returns NULL. */
const char *syntax_pasted_character(const char *value);

bool syntax_is_made_of(const char *text, const char *characters); /* and not empty */
size_t syntax_variable_name_bytes(const char *text);              /* 0 if none starts it */
/* For text that stands where a name belongs, and must then stay out of messages. */
bool syntax_looks_secret(const char *text);
#endif
