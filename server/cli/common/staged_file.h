/* staged_file.h: a file for our user alone that takes its name only once it is whole and on disk.
 * A small process does the naming, so it works after we have given up root, and the part that was
 * written is removed however we end. A pipe or device is simply written to. */
#ifndef CLI_COMMON_STAGED_FILE_H
#define CLI_COMMON_STAGED_FILE_H
#include "base/error.h"
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct staged_file {
    FILE *stream;
    pid_t namer; /* 0 for a pipe or device */
    int verdict_fd;
};

/* A path of "-" is standard output. */
int staged_file_open(struct staged_file *file, const char *path, struct error *err);
int staged_file_close(struct staged_file *file, bool keep, struct error *err);
#endif
