#include "admin/api/clients.h"
#include "redis/client_pool.h"

enum {
    MAX_WORKING = 16
};

struct client *clients_open(struct clients *clients, enum clients_use use,
                            const struct config *config, struct error *err)
{
    struct client *client = NULL;
    if (use == CLIENTS_WORK && ++clients->working > MAX_WORKING)
        error_set(err, "%d calls are under way already; try again", MAX_WORKING);
    else
        client = client_pool_take(config, err);
    if (client)
        client_heed(client, &clients->stopping);
    else if (use == CLIENTS_WORK)
        clients->working--;
    return client;
}

void clients_close(struct clients *clients, enum clients_use use, struct client *client)
{
    if (client && use == CLIENTS_WORK)
        clients->working--;
    client_pool_give(client);
}
