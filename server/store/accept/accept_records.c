#include "store/accept/accept_records.h"
#include "base/memory.h"
#include "store/accept/batch.h"

static void on_stored(void *context, struct batch_item *const *items, size_t count,
                      const char *failure)
{
    (void)failure;
    for (size_t i = 0; i < count; i++)
        if (items[i]->state == BATCH_ITEM_FAILED)
            error_set(context, "Redis, for %.*s: %s", (int)items[i]->record->endpoint.bytes,
                      items[i]->record->endpoint.data, items[i]->failure);
}

int accept_records(struct client *client, const struct record *records, size_t count, bool *is_new,
                   struct error *err)
{
    struct connection *connection = client_connection(client, err);
    if (!connection)
        return -1;
    struct batch_item *items = memory_resize(NULL, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct batch_item){.record = &records[i]};

    struct error failure = {0};
    for (size_t stored = 0; stored < count && !failure.message[0];) {
        struct batch *batch = batch_new(connection, client_config(client));
        batch_add_in_order(batch, items + stored, count - stored);
        batch_send(batch, on_stored, &failure);
        connection_wait(connection, err);
        for (; stored < count && items[stored].state != BATCH_ITEM_UNSTORED; stored++)
            is_new[stored] = items[stored].state == BATCH_ITEM_NEW;
    }
    free(items);
    return failure.message[0] ? error_set(err, "%s", failure.message) : 0;
}
