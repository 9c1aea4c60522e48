#include "operations/common/record_batch.h"

enum {
    PARCEL_BYTES = 4 << 20
};

/* Goes after whatever the next item already holds. */
bool parcel_add(struct parcel *parcel, struct slice item)
{
    struct buffer *copy = &parcel->items[parcel->count++];
    buffer_add_slice(copy, item);
    parcel->bytes += copy->bytes;
    return parcel->count < PARCEL_ITEMS && parcel->bytes < PARCEL_BYTES;
}

bool parcel_add_record(struct parcel *parcel, const struct record *record)
{
    record_add_head(&parcel->items[parcel->count], record);
    return parcel_add(parcel, record->body);
}

void parcel_empty(struct parcel *parcel)
{
    while (parcel->count)
        buffer_release(&parcel->items[--parcel->count]);
    parcel->bytes = 0;
}

int parcel_accept(const struct parcel *parcel, struct client *client,
                  void (*stored)(void *context, const struct record *record, bool is_new),
                  void *context, struct error *err)
{
    struct record records[PARCEL_ITEMS];
    bool is_new[PARCEL_ITEMS];
    for (size_t i = 0; i < parcel->count; i++)
        record_decode(buffer_slice(&parcel->items[i]), &records[i]);
    if (parcel->count && client_accept(client, records, parcel->count, is_new, err) < 0)
        return -1;
    for (size_t i = 0; i < parcel->count; i++)
        stored(context, &records[i], is_new[i]);
    return 0;
}
