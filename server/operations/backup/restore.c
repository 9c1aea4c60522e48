#include "operations/backup/restore.h"
#include "base/memory.h"
#include "base/units.h"
#include "operations/common/record_batch.h"
#include "operations/endpoints/pause.h"
#include "operations/endpoints/spooled.h"
#include "os/state_dir.h"
#include "redis/receipt.h"
#include "rejected/rejection_files.h"
#include "store/query/changes.h"
#include "store/query/counts.h"
#include "store/query/import.h"
#include <sys/param.h>
#include <unistd.h>

static int inspect_item(void *context, const struct item *item, struct error *err)
{
    (void)err;
    struct restore *restore = context;
    restore->counts[item->kind]++;
    progress_add(restore->progress, 1);
    if (item->kind == ITEM_END)
        restore->made_ms = item->ended_ms;
    if (item->kind == ITEM_EVENT) {
        const struct record *record = &item->event.record;
        restore->event_bytes += (int64_t)(record_head_bytes(record) + record->body.bytes);
        restore->largest_body_bytes = MAX(restore->largest_body_bytes, (int64_t)record->body.bytes);
    }
    if (item->kind == ITEM_ENDPOINT) {
        restore->endpoints = memory_resize(restore->endpoints, restore->endpoint_count + 1,
                                           sizeof *restore->endpoints);
        restore->endpoints[restore->endpoint_count++] =
            (struct backup_endpoint){memory_copy_slice(item->endpoint.name), item->endpoint.paused};
    }
    return 0;
}

int restore_inspect(struct restore *restore, struct error *err)
{
    progress_begin(restore->progress, "checking", 0);
    return backup_file_each(restore->file, inspect_item, restore, err);
}

void restore_release(struct restore *restore)
{
    for (size_t i = 0; i < restore->endpoint_count; i++)
        free(restore->endpoints[i].name);
    free(restore->endpoints);
    restored_ids_release(&restore->ids);
}

static int check_destination(const struct restore *restore, struct client *client,
                             struct error *err)
{
    const struct config *config = client_config(client);
    struct store_counts store = {0};
    int64_t last =
        counts_read_store(client, &store, err) < 0 ? -1 : events_last_position(client, err);
    struct redis_memory memory = store.memory;
    usage_release(&store.usage);
    if (last < 0)
        return -1;
    if (restore->mode == RESTORE_REFUSES && (last || spooled_any(config, NULL)))
        return error_set(err, "this receiver already has state, so nothing was restored. --merge "
                              "adds the backup to it; --force discards it first");
    if (memory.limit_bytes &&
        restore->event_bytes > import_room(memory.limit_bytes, restore->largest_body_bytes))
        return error_set(err, "the backup's events alone take %s, and Redis may use %s; raise %s",
                         units_size_text(restore->event_bytes).text,
                         units_size_text(memory.limit_bytes).text,
                         config_has_private_redis(config) ? "memory" : "its maxmemory");
    return 0;
}

static int pause_all(const struct restore *restore, struct client *client, struct error *err)
{
    char **names = counts_names(client, err);
    if (!names)
        return -1;
    for (size_t i = 0; i < restore->endpoint_count; i++)
        if (!config_endpoint(client_config(client), restore->endpoints[i].name))
            words_add(&names, memory_copy_text(restore->endpoints[i].name));
    int result = pause_set_each(client, names, true, NULL, err);
    words_free(names);
    return result;
}

/* Ids are deleted first, since one without its event would block a redelivery. New events stay. */
static int discard_all(struct client *client, struct error *err)
{
    int64_t last = events_last_position(client, err);
    char **names = last < 0 ? NULL : counts_names(client, err);
    int result = names ? ids_forget_all(client, err) : -1;
    for (char **name = names; result >= 0 && *name; name++)
        for (int64_t after = 0; result >= 0 && after < last;)
            result = changes_apply_next(client, CHANGE_ERASE, *name, STATES_ALL, &after, last, err);
    words_free(names);
    return result < 0 ? -1 : 0;
}

/* One reading of the file, for one kind of item. */
struct pass {
    struct restore *restore;
    struct client *client;
    enum item_kind kind;
    int64_t left; /* of that kind */
    struct import *import;
    struct placement *placement;
    struct record_batch batch; /* of rejections */
};

static int store_rejections(struct pass *pass, struct error *err)
{
    struct slice encoded[RECORD_BATCH_ITEMS];
    size_t count = pass->batch.count;
    for (size_t i = 0; i < count; i++)
        encoded[i] = buffer_slice(&pass->batch.items[i]);
    pass->restore->rejections_added += (int64_t)count;
    return rejection_files_add(client_config(pass->client)->state_dir, encoded, count, err);
}

static int flush(struct pass *pass, struct error *err)
{
    if (!pass->batch.count)
        return import_flush(pass->import, err);
    int result = store_rejections(pass, err);
    record_batch_empty(&pass->batch);
    return result;
}

/* A merge passes over the events that the store holds, and so over their ids. */
static int add_event(struct pass *pass, const struct stored_event *event, struct error *err)
{
    for (int is_guard = 0; is_guard <= 1 && pass->restore->mode != RESTORE_MERGES; is_guard++) {
        struct remembered id = import_id_of(event, is_guard);
        restored_ids_add(&pass->restore->ids, &id);
    }
    return import_event(pass->import, event, err);
}

static int add_item(struct pass *pass, const struct item *item, struct error *err)
{
    if (item->kind == ITEM_EVENT)
        return add_event(pass, &item->event, err);
    if (item->kind == ITEM_ID)
        return restored_ids_cover(&pass->restore->ids, &item->id)
                   ? 0
                   : import_id(pass->import, &item->id, err);
    if (item->kind == ITEM_SPOOLED)
        return placement_add(pass->placement, &item->spooled, err);
    return record_batch_add(&pass->batch, item->rejection) ? 0 : flush(pass, err);
}

static int restore_item(void *context, const struct item *item, struct error *err)
{
    struct pass *pass = context;
    if (item->kind == ITEM_END)
        return error_set(err, "the backup has changed since it was checked");
    if (item->kind != pass->kind)
        return 0;
    progress_add(pass->restore->progress, 1);
    if (add_item(pass, item, err) < 0 || (--pass->left == 0 && flush(pass, err) < 0))
        return -1;
    return pass->left == 0;
}

static int restore_kind(struct restore *restore, struct client *client, enum item_kind kind,
                        const char *stage, struct error *err)
{
    if (!restore->counts[kind])
        return 0;
    struct pass pass = {
        .restore = restore,
        .client = client,
        .kind = kind,
        .left = restore->counts[kind],
        .import = import_new(client, restore->mode == RESTORE_MERGES, restore->largest_body_bytes),
        .placement = placement_new(client, &restore->from_spool)};
    progress_begin(restore->progress, stage, restore->counts[kind]);
    int result = backup_file_each(restore->file, restore_item, &pass, err);
    restore->events_added += import_events_added(pass.import);
    import_free(pass.import);
    record_batch_empty(&pass.batch);
    return placement_finish(pass.placement, result, err);
}

static int stop_at_first(void *context, const struct rejection *rejection)
{
    (void)context, (void)rejection;
    return -1;
}

static int restore_rejections(struct restore *restore, struct client *client, struct error *err)
{
    const char *state_dir = client_config(client)->state_dir;
    if (!restore->counts[ITEM_REJECTION] || state_dir_is_served(state_dir) ||
        rejection_files_each(state_dir, NULL, stop_at_first, NULL, err) < 0)
        return 0;
    int lock = state_dir_take(state_dir, err);
    if (lock < 0)
        return -1;
    int result = restore_kind(restore, client, ITEM_REJECTION, "restoring rejected requests", err);
    close(lock);
    return result;
}

/* Events are restored before ids, so that stopping half way leaves no id without its event. The
 * spool comes last, because the ids tell which of its events had already reached Redis. */
int restore_run(struct restore *restore, struct client *client, struct error *err)
{
    if (check_destination(restore, client, err) < 0 || pause_all(restore, client, err) < 0)
        return -1;
    if ((restore->mode == RESTORE_REPLACES && discard_all(client, err) < 0) ||
        restore_kind(restore, client, ITEM_EVENT, "restoring events", err) < 0 ||
        restore_kind(restore, client, ITEM_ID, "restoring ids", err) < 0 ||
        restore_kind(restore, client, ITEM_SPOOLED, "restoring the spool", err) < 0 ||
        restore_rejections(restore, client, err) < 0)
        return error_set(
            err,
            "%s\nThe restore is incomplete, and the endpoints are paused. Put the cause "
            "right, and finish it with --merge.",
            err->message);
    /* A store that is new to this receiver has lost nothing, if the backup has it all. */
    receipt_forget(client_config(client)->state_dir, restore->made_ms);
    return 0;
}
