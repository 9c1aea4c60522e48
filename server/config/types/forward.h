/* forward.h: where an endpoint posts its events, and with what. */
#ifndef CONFIG_TYPES_FORWARD_H
#define CONFIG_TYPES_FORWARD_H
#include "handlers/secret.h"

/* What comes from a file or a variable is filled in only under CONFIG_NEEDS_HOOKS. */
struct forward {
    char *url;          /* may hold a token, so it is never shown */
    char *host;         /* all of the address that may be shown */
    char *path, *query; /* or NULL */
    bool is_tls;
    char *ca_file;  /* or NULL */
    char **headers; /* "Name: value", up to a NULL */
    struct secret **secrets;
    size_t secret_count;
};

bool forward_has_header(const struct forward *forward, const char *name);
void forward_release(struct forward *forward);
#endif
