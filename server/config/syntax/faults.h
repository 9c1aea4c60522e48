/* faults.h: what is wrong with a configuration, gathered so that one run reports it all. */
#ifndef CONFIG_SYNTAX_FAULTS_H
#define CONFIG_SYNTAX_FAULTS_H
#include "base/buffer.h"

/* The main file, or one that it includes. */
struct config_file {
    char *name; /* for messages */
    char *folder;
    size_t number; /* in the order of reading; the main file's is 0 */
};

struct place {
    const struct config_file *file;
    unsigned line;
};

/* Starts zeroed. */
struct faults {
    struct fault *list;
    size_t count;
    size_t left_out;
};

/* A fault that is already there is not added again: many endpoints may inherit one. */
void faults_add(struct faults *faults, struct place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds a "FILE:LINE: what" line for each to out, in the order of the files, and releases them. */
void faults_report(struct faults *faults, struct buffer *out);
#endif
