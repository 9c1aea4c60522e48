#include "store/shares/usage.h"
#include "base/memory.h"
#include "base/share.h"
#include "base/units.h"
#include <sys/param.h>

void usage_read_memory(struct usage *usage, const redisReply *info)
{
    usage->limit_bytes = reply_info_number(info, "maxmemory");
    usage->used_bytes = reply_info_number(info, "used_memory") -
                        reply_info_number(info, "mem_not_counted_for_evict");
    usage->buffer_bytes = reply_info_number(info, "mem_clients_normal");
}

struct account *usage_account(struct usage *usage, struct slice endpoint)
{
    struct account *account = index_find(&usage->accounts, endpoint);
    if (!account) {
        account = memory_zeroed(sizeof *account);
        account->endpoint = memory_copy_slice(endpoint);
        index_put(&usage->accounts, account->endpoint, account);
    }
    return account;
}

int64_t usage_held_bytes(const struct account *account)
{
    return account->event_bytes + account->id_count * USAGE_ID_BYTES + account->reserved_bytes;
}

static int64_t backlog_of(const struct account *account)
{
    return MAX(account->event_bytes - account->history_bytes, 0) + account->reserved_bytes;
}

static int64_t lasting_bytes_of(const struct account *account)
{
    return usage_held_bytes(account) - account->history_bytes;
}

static bool holds_little(const struct usage *usage, const struct account *account, int64_t bytes)
{
    return backlog_of(account) + bytes <= usage->limit_bytes / 256 &&
           lasting_bytes_of(account) < usage->limit_bytes / 4;
}

static void clear_fields(struct account *account)
{
    account->event_bytes = account->history_bytes = account->id_count = 0;
}

static void add_field(struct account *account, struct slice kind, int64_t amount)
{
    if (slice_is(kind, "events"))
        account->event_bytes += amount;
    else if (slice_is(kind, "history"))
        account->history_bytes += amount;
    else if (slice_is(kind, "ids"))
        account->id_count += amount;
}

void usage_read_accounts(struct usage *usage, const redisReply *fields)
{
    struct account *account;
    clear_fields(&usage->total);
    for (size_t at = 0; (account = index_next(&usage->accounts, &at));)
        clear_fields(account);
    for (size_t i = 0; i + 1 < fields->elements; i += 2) {
        struct slice kind = reply_slice(fields->element[i]);
        account = usage_account(usage, slice_take_until(&kind, ' '));
        int64_t amount = MAX(reply_number_at(fields, i + 1), 0);
        add_field(account, kind, amount);
        add_field(&usage->total, kind, amount);
    }
    usage->stuck_bytes = 0;
    for (size_t at = 0; (account = index_next(&usage->accounts, &at));)
        if (!holds_little(usage, account, 0))
            usage->stuck_bytes += lasting_bytes_of(account);
}

void usage_release(struct usage *usage)
{
    struct account *account;
    for (size_t at = 0; (account = index_next(&usage->accounts, &at)); free(account))
        free(account->endpoint);
    index_release(&usage->accounts);
    *usage = (struct usage){0};
}

int64_t usage_bytes_of(const struct record *record)
{
    return (int64_t)(record_head_bytes(record) + record->body.bytes) + USAGE_EVENT_BYTES +
           USAGE_ID_BYTES;
}

/* The accounts include what waiting events will need if their hooks fail, so they can be above what
 * Redis measures. In a store that format 1 filled they can even be above the limit. Some of the
 * memory that is really free then still counts, so that healthy endpoints can go on. */
int64_t usage_free_bytes(const struct usage *usage)
{
    int64_t measured = usage->limit_bytes - usage->used_bytes - usage->total.reserved_bytes;
    int64_t unclaimed = usage->limit_bytes - usage_held_bytes(&usage->total);
    return MIN(measured, MAX(unclaimed, share_reserve(usage->limit_bytes) / 2));
}

void usage_add(struct usage *usage, struct account *account, int64_t bytes)
{
    account->event_bytes += bytes;
    usage->total.event_bytes += bytes;
    usage->used_bytes += bytes;
}

void usage_reserve(struct usage *usage, struct account *account, int64_t bytes)
{
    account->reserved_bytes += bytes;
    usage->total.reserved_bytes += bytes;
}

static bool allows_with(const struct usage *usage, const struct account *account, int64_t bytes,
                        int64_t freed_bytes)
{
    struct room room = {usage->limit_bytes, usage_free_bytes(usage) + freed_bytes};
    return share_allows(room, backlog_of(account), usage_held_bytes(account), bytes);
}

/* Format 1 let one endpoint take all of Redis, and a limit can be lowered. No room can be made
 * then, so the endpoints that hold little pass the limit, by a quarter of it at the very most. */
bool usage_may_overfill(const struct usage *usage, const struct account *account, int64_t bytes)
{
    return usage->stuck_bytes > usage->limit_bytes / 2 && holds_little(usage, account, bytes) &&
           lasting_bytes_of(&usage->total) - usage->stuck_bytes + bytes <= usage->limit_bytes / 4;
}

bool usage_allows(const struct usage *usage, const struct account *account, int64_t bytes)
{
    if (!usage->limit_bytes || allows_with(usage, account, bytes, 0) ||
        usage_may_overfill(usage, account, bytes))
        return true;
    /* Its history is about to be dropped, and the event need not wait for that. */
    if (bytes <= usage_free_bytes(usage) - share_reserve(usage->limit_bytes) / 2 &&
        allows_with(usage, account, bytes, account->history_bytes))
        return true;
    /* A body that is about as large as Redis would wait for ever. It may overfill an idle one. */
    int64_t quarter = usage->limit_bytes / 4;
    return bytes > quarter &&
           usage_held_bytes(&usage->total) - usage->total.history_bytes < quarter;
}

static struct account *with_more_history(struct account *best, struct account *account)
{
    int64_t bytes = account->keeps_history ? 0 : account->history_bytes;
    return bytes > (best ? best->history_bytes : 0) ? account : best;
}

/* An endpoint that must wait gives up its own history. Then, as the reserve comes near, the largest
 * holders do. The others keep theirs until half the reserve is gone, or until it is all that keeps
 * a healthy endpoint's event out. */
struct account *usage_history_to_drop(const struct usage *usage)
{
    int64_t reserve = share_reserve(usage->limit_bytes), most_held = 0;
    int64_t free_bytes = usage_free_bytes(usage) + usage->buffer_bytes;
    struct account *account, *waiting = NULL, *large = NULL, *any = NULL;
    bool is_needed = free_bytes < reserve / 2;
    for (size_t at = 0; (account = index_next(&usage->accounts, &at));)
        most_held = MAX(most_held, usage_held_bytes(account));
    for (size_t at = 0; usage->limit_bytes && (account = index_next(&usage->accounts, &at));) {
        any = with_more_history(any, account);
        if (usage_held_bytes(account) >= most_held / 2)
            large = with_more_history(large, account);
        if (!account->wanted_bytes || usage_allows(usage, account, account->wanted_bytes))
            continue;
        waiting = with_more_history(waiting, account);
        is_needed |= holds_little(usage, account, 0) && usage_held_bytes(account) < reserve &&
                     allows_with(usage, account, account->wanted_bytes, usage->total.history_bytes);
    }
    if (waiting)
        return waiting;
    if (large && free_bytes < reserve + reserve / 4)
        return large;
    return is_needed ? any : NULL;
}

char *usage_explain(const struct usage *usage, const struct account *account)
{
    const char *name = account->endpoint;
    int64_t ids = account->id_count * USAGE_ID_BYTES, backlog = backlog_of(account);
    struct units_text limit = units_size_text(usage->limit_bytes);
    if (MAX(ids, backlog) < usage->limit_bytes / 100)
        return memory_format("Redis has only %s of its %s free, and %s holds little of it. Give "
                             "Redis more memory, or see in `status` who holds it.",
                             units_size_text(MAX(usage_free_bytes(usage), 0)).text, limit.text,
                             name);
    if (ids > backlog)
        return memory_format("Remembered ids of %s take %s of Redis's %s. Give Redis more memory, "
                             "or shorten dedup_ttl, reload, and run `ids trim %s --yes`.",
                             name, units_size_text(ids).text, limit.text, name);
    return memory_format("Unfinished and dead events of %s take %s of Redis's %s. Mend or resume "
                         "its hook, replay or delete its dead events, or give Redis more memory.",
                         name, units_size_text(backlog).text, limit.text);
}
