/* env_file.h: files of NAME=value, as people write them for a shell, Docker or systemd. No fault
 * reported here repeats a value. */
#ifndef CONFIG_SYNTAX_ENV_FILE_H
#define CONFIG_SYNTAX_ENV_FILE_H
#include "base/error.h"

/* Starts with the file's text, and zeroes. */
struct env_file {
    const char *rest;
    unsigned lines_read;
    unsigned line; /* where the last variable or fault begins */
};

/* Returns 1 with the next NAME=value or NAME, which the caller frees, and 0 at the end. After a
 * fault it returns -1, and goes on with the next line. */
int env_file_next(struct env_file *file, char **variable, struct error *err);
#endif
