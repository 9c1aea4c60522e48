/* clients.h: a request's connection to the store. Each has a short timeout, so neither a frozen
 * Redis nor long work delays a stop. */
#ifndef ADMIN_API_CLIENTS_H
#define ADMIN_API_CLIENTS_H
#include "redis/client.h"
#include <stdatomic.h>

/* Starts zeroed. */
struct clients {
    atomic_bool stopping; /* once set, every call to the store fails */
    atomic_int working;
};

enum clients_use {
    CLIENTS_NONE,
    CLIENTS_GLANCE, /* quick whatever the store holds, and never turned away */
    CLIENTS_WORK,   /* may take long, so only a few run at once */
};

struct client *clients_open(struct clients *clients, enum clients_use use,
                            const struct config *config, struct error *err);
/* Accepts a NULL client. */
void clients_close(struct clients *clients, enum clients_use use, struct client *client);
#endif
