#include "operations/common/record_batch.h"
#include "store/accept/accept_records.h"

enum {
    RECORD_BATCH_BYTES = 4 << 20
};

/* Appends to the next item, which may already hold a record's head. */
bool record_batch_add(struct record_batch *batch, struct slice item)
{
    struct buffer *copy = &batch->items[batch->count++];
    buffer_add_slice(copy, item);
    batch->bytes += copy->bytes;
    return batch->count < RECORD_BATCH_ITEMS && batch->bytes < RECORD_BATCH_BYTES;
}

bool record_batch_add_record(struct record_batch *batch, const struct record *record)
{
    record_add_head(&batch->items[batch->count], record);
    return record_batch_add(batch, record->body);
}

void record_batch_empty(struct record_batch *batch)
{
    while (batch->count)
        buffer_release(&batch->items[--batch->count]);
    batch->bytes = 0;
}

int record_batch_accept(const struct record_batch *batch, struct client *client,
                        void (*stored)(void *context, const struct record *record, bool is_new),
                        void *context, struct error *err)
{
    struct record records[RECORD_BATCH_ITEMS];
    bool is_new[RECORD_BATCH_ITEMS];
    for (size_t i = 0; i < batch->count; i++)
        record_decode(buffer_slice(&batch->items[i]), &records[i]);
    if (batch->count && accept_records(client, records, batch->count, is_new, err) < 0)
        return -1;
    for (size_t i = 0; i < batch->count; i++)
        stored(context, &records[i], is_new[i]);
    return 0;
}
