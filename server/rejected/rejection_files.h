/* rejection_files.h: the kept refusals as commands see them, beside a running receiver or without
 * one. Blocks. */
#ifndef REJECTED_REJECTION_FILES_H
#define REJECTED_REJECTION_FILES_H
#include "base/buffer.h"
#include "base/error.h"
#include "handlers/verify.h"

/* Everything is borrowed, until the callback returns. */
struct kept_refusal {
    const char *id; /* 12 hex digits */
    const char *endpoint;
    int64_t received_ms;
    enum verdict verdict;
    const char *cause, *client;
    struct request request; /* with its signatures, which must never be shown */
};

const char *refusal_verdict_name(enum verdict verdict); /* the first word of our reply */

/* Visits those kept under that endpoint's name, or with NULL all, an endpoint at a time and oldest
 * first. When visit returns -1 so does this, leaving err alone. */
int refusal_files_each(const char *state_dir, const char *endpoint,
                       int (*visit)(void *context, const struct kept_refusal *refusal),
                       void *context, struct error *err);

/* Overwrites each one that matches. */
int refusal_files_erase(const char *state_dir,
                        bool (*matches)(void *context, const struct kept_refusal *refusal),
                        void *context, struct error *err);

/* For a backup: refusal_encode's bytes, and then the body, are what refusal_files_add takes. */
void refusal_encode(struct buffer *out, const struct kept_refusal *refusal);
/* Adds encoded refusals durably, with no regard for the caps. No receiver may be running. */
int refusal_files_add(const char *state_dir, const struct slice *encoded, size_t count,
                      struct error *err);

/* For the receiver. The caller frees the path. */
char *refusal_folder(const char *state_dir, const char *endpoint);
/* Visits the name of each endpoint that has a folder, configured or not. */
int refusal_folders_each(const char *state_dir, int (*visit)(void *context, const char *endpoint),
                         void *context, struct error *err);
/* Starts a segment after those that the folder has. */
struct segment_writer;
int refusal_folder_extend(const char *folder, struct segment_writer *writer, struct error *err);
#endif
