/* faults.h: what is wrong with a file, gathered so that one run reports it all. */
#ifndef CONFIG_SYNTAX_FAULTS_H
#define CONFIG_SYNTAX_FAULTS_H
#include "base/buffer.h"

/* Starts zeroed. */
struct faults {
    struct fault *list;
    size_t count;
    size_t left_out;
};

/* A fault that is already there is not added again: many endpoints may inherit one. */
void faults_add(struct faults *faults, unsigned line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds a "FILE:LINE: what" line for each to out, in the order of the file, and releases them. */
void faults_report(struct faults *faults, const char *file, struct buffer *out);
#endif
