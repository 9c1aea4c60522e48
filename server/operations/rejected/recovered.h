/* recovered.h: which rejections have been recovered, and as which events. It is kept in a file
 * beside them, so that it outlasts the secret that verified them, and can be read without Redis. */
#ifndef OPERATIONS_REJECTED_RECOVERED_H
#define OPERATIONS_REJECTED_RECOVERED_H
#include "config/config.h"

struct recovered_note {
    uint64_t rejection; /* its id */
    int64_t received_ms;
    int64_t token;
    char *endpoint; /* of the event */
};

/* Starts zeroed. */
struct recovered {
    struct buffer notes;
};

/* A file that cannot be read counts as empty: recovering again writes it anew. */
struct recovered recovered_read(const char *state_dir);
/* Only for one that was read. Returns NULL if that rejection has not been recovered. */
const struct recovered_note *recovered_find(const struct recovered *recovered, const char *id);
void recovered_release(struct recovered *recovered);

/* Takes the note's endpoint over. */
void recovered_add(struct recovered *recovered, struct recovered_note note);
/* Adds these notes to the file, from which it drops those of rejections that are no longer kept. */
int recovered_save(struct recovered *added, const struct config *config, struct error *err);
#endif
