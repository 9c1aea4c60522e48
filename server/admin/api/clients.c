#include "admin/api/clients.h"
#include "stats/stats.h"

enum {
    MAX_WORKING = 16
};

struct client *clients_open(struct clients *clients, enum clients_use use,
                            const struct config *config, struct error *err)
{
    struct client *client = NULL;
    if (use == CLIENTS_WORK && ++clients->working > MAX_WORKING)
        error_set(err, "%d calls are under way already; try again", MAX_WORKING);
    else if (stats_process_totals().gauges[GAUGE_REDIS_UP])
        client = client_open(config, 0, err);
    else /* The receiver is already trying; another try would only keep the caller waiting. */
        error_set(err, "Redis cannot be reached");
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
    client_close(client);
}
