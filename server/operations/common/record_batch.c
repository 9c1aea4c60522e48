#include "operations/common/record_batch.h"
#include "store/accept/accept_records.h"

enum {
    RECORD_BATCH_BYTES = 4 << 20
};

/* Goes after whatever the next item already holds. */
bool record_batch_add(struct record_batch *record_batch, struct slice item)
{
    struct buffer *copy = &record_batch->items[record_batch->count++];
    buffer_add_slice(copy, item);
    record_batch->bytes += copy->bytes;
    return record_batch->count < RECORD_BATCH_ITEMS && record_batch->bytes < RECORD_BATCH_BYTES;
}

bool record_batch_add_record(struct record_batch *record_batch, const struct record *record)
{
    record_add_head(&record_batch->items[record_batch->count], record);
    return record_batch_add(record_batch, record->body);
}

void record_batch_empty(struct record_batch *record_batch)
{
    while (record_batch->count)
        buffer_release(&record_batch->items[--record_batch->count]);
    record_batch->bytes = 0;
}

int record_batch_accept(const struct record_batch *record_batch, struct client *client,
                        void (*stored)(void *context, const struct record *record, bool is_new),
                        void *context, struct error *err)
{
    struct record records[RECORD_BATCH_ITEMS];
    bool is_new[RECORD_BATCH_ITEMS];
    for (size_t i = 0; i < record_batch->count; i++)
        record_decode(buffer_slice(&record_batch->items[i]), &records[i]);
    if (record_batch->count &&
        accept_records(client, records, record_batch->count, is_new, err) < 0)
        return -1;
    for (size_t i = 0; i < record_batch->count; i++)
        stored(context, &records[i], is_new[i]);
    return 0;
}
