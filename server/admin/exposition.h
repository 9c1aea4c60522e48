/* exposition.h: Prometheus's text format. Label values are ours, and need no escapes. */
#ifndef ADMIN_EXPOSITION_H
#define ADMIN_EXPOSITION_H
#include "base/buffer.h"
#include "stats/stats.h"

/* Samples belong to the family last begun. */
struct exposition {
    struct buffer *out;
    const char *family;
};

/* A NULL endpoint or name leaves that label out. */
struct labels {
    const char *endpoint;
    const char *name, *value;
};

void exposition_begin(struct exposition *page, const char *family, const char *type,
                      const char *help);
void exposition_add(struct exposition *page, struct labels labels, double value);
void exposition_add_histogram(struct exposition *page, const char *endpoint,
                              const struct histogram *histogram);
#endif
