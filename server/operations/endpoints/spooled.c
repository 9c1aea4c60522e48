#include "operations/endpoints/spooled.h"
#include "base/memory.h"
#include "spool/spool_files.h"

static int count_record(void *context, const struct record *record)
{
    struct spooled *spooled = context;
    if (record->erased)
        return 0;
    spooled->events++;
    spooled->bytes += (int64_t)(record_head_bytes(record) + record->body.bytes);
    for (size_t i = 0; i < spooled->config->endpoint_count; i++)
        spooled->by_endpoint[i] += slice_is(record->endpoint, spooled->config->endpoints[i].name);
    return 0;
}

int spooled_count(const struct config *config, struct spooled *spooled, struct error *err)
{
    *spooled = (struct spooled){
        .config = config,
        .by_endpoint = memory_zeroed((config->endpoint_count + 1) * sizeof *spooled->by_endpoint),
    };
    return spool_files_each(config->state_dir, count_record, spooled, err);
}

int64_t spooled_for(const struct spooled *spooled, const char *endpoint)
{
    const struct endpoint *found = config_endpoint(spooled->config, endpoint);
    return found ? spooled->by_endpoint[found - spooled->config->endpoints] : 0;
}

static int stop_at_event(void *found, const struct record *record)
{
    *(bool *)found = !record->erased;
    return record->erased ? 0 : -1;
}

bool spooled_any(const struct config *config)
{
    bool found = false;
    spool_files_each(config->state_dir, stop_at_event, &found, &(struct error){0});
    return found;
}
