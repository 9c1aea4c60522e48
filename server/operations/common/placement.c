#include "operations/common/placement.h"
#include "base/memory.h"
#include "operations/common/record_batch.h"
#include "spool/spool_import.h"
#include "store/query/counts.h"

struct placement {
    struct client *client;
    struct placed *placed;
    struct store_counts store;
    bool is_fresh; /* Store has been read since the last batch. */
    struct record_batch batch;
    struct spool_import *spool; /* NULL until it is needed */
};

struct placement *placement_new(struct client *client, struct placed *placed)
{
    struct placement *placement = memory_zeroed(sizeof *placement);
    placement->client = client;
    placement->placed = placed;
    return placement;
}

static void count_stored(void *context, const struct record *record, bool is_new)
{
    struct placed *placed = context;
    *(is_new ? &placed->added : &placed->duplicates) += !record->erased;
}

static int add_to_spool(struct placement *placement, const struct record *record, struct error *err)
{
    if (!placement->spool)
        placement->spool = spool_import_new(client_config(placement->client)->state_dir);
    usage_account(&placement->store.usage, record->endpoint)->wanted_bytes = usage_bytes_of(record);
    placement->placed->spooled += !record->erased;
    return spool_import_add(placement->spool, record, err);
}

/* Redis may refuse a batch after all. What it took of it then drains as duplicates. */
static int flush(struct placement *placement, struct error *err)
{
    struct record_batch *batch = &placement->batch;
    int result =
        record_batch_accept(batch, placement->client, count_stored, placement->placed, err);
    if (result < 0 && strstr(err->message, "OOM")) {
        struct record record;
        result = 0;
        for (size_t i = 0; result == 0 && i < batch->count; i++) {
            record_decode(buffer_slice(&batch->items[i]), &record);
            result = add_to_spool(placement, &record, err);
        }
    }
    record_batch_empty(batch);
    placement->is_fresh = false;
    return result;
}

int placement_add(struct placement *placement, const struct record *record, struct error *err)
{
    struct usage *usage = &placement->store.usage;
    if (!placement->is_fresh && counts_read_store(placement->client, &placement->store, err) < 0)
        return -1;
    placement->is_fresh = true;

    struct account *account = usage_account(usage, record->endpoint);
    int64_t bytes = usage_bytes_of(record);
    /* Once one of an endpoint's records is in the spool, the rest follow it, to keep their order.
     */
    if (account->wanted_bytes || !usage_allows(usage, account, bytes))
        return add_to_spool(placement, record, err);
    usage_add(usage, account, bytes);
    return record_batch_add_record(&placement->batch, record) ? 0 : flush(placement, err);
}

int placement_finish(struct placement *placement, int result, struct error *err)
{
    if (result == 0)
        result = flush(placement, err);
    if (placement->spool &&
        spool_import_finish(placement->spool, result < 0 ? &(struct error){0} : err) < 0)
        result = -1;
    record_batch_empty(&placement->batch);
    usage_release(&placement->store.usage);
    free(placement);
    return result;
}
