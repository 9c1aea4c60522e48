#include "operations/backup/backup.h"
#include "base/clock.h"
#include "operations/endpoints/spooled.h"
#include "rejected/rejection_files.h"
#include "spool/spool_files.h"
#include "store/query/counts.h"

struct backup {
    struct client *client;
    struct backup_writer writer;
    int64_t *counts;
    struct omissions *omissions;
    struct progress *progress;
    struct error *err;
};

static int add(struct backup *backup, const struct item *item)
{
    backup->counts[item->kind]++;
    progress_add(backup->progress, 1);
    return backup_file_add(&backup->writer, item, backup->err);
}

static int add_rejection(void *backup, const struct rejection *rejection)
{
    struct buffer encoded = {0};
    rejection_encode(&encoded, rejection);
    buffer_add_slice(&encoded, rejection->request.body);
    int result = add(backup, &(struct item){ITEM_REJECTION, .rejection = buffer_slice(&encoded)});
    buffer_release(&encoded);
    return result;
}

static int add_spooled(void *backup, const struct record *record)
{
    return add(backup, &(struct item){ITEM_SPOOLED, .spooled = *record});
}

static int add_id(void *backup, const struct remembered *id, struct error *err)
{
    (void)err;
    return add(backup, &(struct item){ITEM_ID, .id = *id});
}

static enum walk_step add_event(void *backup, const struct stored_event *event, struct error *err)
{
    (void)err;
    return add(backup, &(struct item){ITEM_EVENT, .event = *event}) < 0 ? WALK_FAIL : WALK_ON;
}

static int add_endpoint(struct backup *backup, const char *name)
{
    struct counts counts;
    if (counts_read(backup->client, name, &counts, backup->err) < 0 ||
        add(backup, &(struct item){ITEM_ENDPOINT, .endpoint = {slice_of(name), counts.paused}}) < 0)
        return -1;
    struct walk walk = {.endpoint = name,
                        .oldest_first = true,
                        .parts = EVENT_BODY | EVENT_ATTEMPT_LOG,
                        .omissions = backup->omissions};
    return events_walk(backup->client, &walk, add_event, backup, backup->err);
}

static int add_endpoints(struct backup *backup)
{
    char **names = omissions_read_names(backup->omissions, backup->client, backup->err);
    int result = names ? 0 : -1;
    for (char **name = names; result == 0 && *name; name++)
        result = add_endpoint(backup, *name);
    words_free(names);
    return result;
}

/* The order makes the copy consistent without stopping anyone. An event that leaves the spool
 * meanwhile is found in Redis later, and an id that is read has its event read after it. */
int backup_write(struct client *client, FILE *file, int64_t counts[ITEM_KINDS],
                 struct omissions *omissions, struct progress *progress, struct error *err)
{
    const char *state_dir = client_config(client)->state_dir;
    struct backup backup = {client, {.file = file}, counts, omissions, progress, err};
    progress_begin(progress, "copying", 0);
    bool has_failed = rejection_files_each(state_dir, NULL, add_rejection, &backup, err) < 0 ||
                      spooled_find_damage(client_config(client), NULL, omissions, err) < 0 ||
                      spool_files_each(state_dir, add_spooled, &backup, err) < 0 ||
                      ids_each(client, add_id, &backup, err) < 0 || add_endpoints(&backup) < 0 ||
                      add(&backup, &(struct item){ITEM_END, .ended_ms = clock_wall_ms()}) < 0;
    buffer_release(&backup.writer.frame);
    return has_failed ? -1 : 0;
}
