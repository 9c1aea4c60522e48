/* rejection_files.h: the kept rejections as commands see them, beside a running receiver or without
 * one. Blocks. */
#ifndef REJECTED_REJECTION_FILES_H
#define REJECTED_REJECTION_FILES_H
#include "base/buffer.h"
#include "base/error.h"
#include "handlers/verify.h"

/* Everything is borrowed, until the callback returns. */
struct rejection {
    const char *id; /* 12 hex digits */
    const char *endpoint;
    const char *path; /* of the request; NULL in one that release 0.1.0 kept */
    int64_t received_ms;
    enum verdict verdict;
    const char *cause, *client; /* the client is an address */
    struct request request;     /* with its signatures, which must never be shown */
};

const char *rejection_verdict_name(enum verdict verdict); /* the first word of our reply */

/* Visits those kept under that endpoint's name, or with NULL all, an endpoint at a time and oldest
 * first. When visit returns -1 so does this, leaving err alone. */
int rejection_files_each(const char *state_dir, const char *endpoint,
                         int (*visit)(void *context, const struct rejection *rejection),
                         void *context, struct error *err);

/* Overwrites each one that matches. */
int rejection_files_erase(const char *state_dir,
                          bool (*matches)(void *context, const struct rejection *rejection),
                          void *context, struct error *err);

/* For a backup: rejection_encode's bytes, and then the body, are what rejection_files_add takes. */
void rejection_encode(struct buffer *out, const struct rejection *rejection);
/* Adds encoded rejections durably, with no regard for the caps. No receiver may be running. */
int rejection_files_add(const char *state_dir, const struct slice *encoded, size_t count,
                        struct error *err);

/* For the receiver. The caller frees the path. */
char *rejection_folder(const char *state_dir, const char *endpoint);
/* Visits the name of each endpoint that has a folder, configured or not. */
int rejection_folders_each(const char *state_dir, int (*visit)(void *context, const char *endpoint),
                           void *context, struct error *err);
#endif
