#include "store/shares/shares.h"
#include "base/memory.h"
#include "base/share.h"

enum {
    AMPLE_INTERVAL_MS = 1000,
    SHORT_INTERVAL_MS = 100,
};

struct shares {
    struct link *link;
    void (*refreshed)(void *context);
    void *context;
    struct usage usage;
    struct timer *next_refresh;
    int64_t granted_bytes; /* since the figures were asked for */
    struct account *shedding;
    bool is_refreshing, is_outdated, has_figures;
};

static void end_refresh(struct shares *shares, bool goes_on)
{
    const struct usage *usage = &shares->usage;
    bool is_short =
        usage->limit_bytes && usage_free_bytes(usage) < 2 * share_reserve(usage->limit_bytes);
    struct account *account;
    for (size_t at = 0; !is_short && (account = index_next(&usage->accounts, &at));)
        is_short = account->wanted_bytes > 0;
    shares->is_refreshing = false;
    timer_start(shares->next_refresh, goes_on || shares->is_outdated ? 0
                                      : is_short                     ? SHORT_INTERVAL_MS
                                                                     : AMPLE_INTERVAL_MS);
}

static void on_shed(void *context, const redisReply *reply)
{
    struct shares *shares = context;
    bool is_sound = link_check(shares->link, CHANNEL_MAIN, reply);
    shares->shedding->keeps_history = is_sound ? reply->integer == 0 : reply_blames_keys(reply);
    end_refresh(shares, reply != NULL);
}

static void on_accounts(void *context, const redisReply *reply)
{
    struct shares *shares = context;
    struct usage *usage = &shares->usage;
    if (link_check(shares->link, CHANNEL_MAIN, reply)) {
        usage_read_accounts(usage, reply);
        shares->has_figures = true;
        shares->refreshed(shares->context);
    }
    struct connection *connection = link_connection(shares->link, CHANNEL_MAIN);
    shares->shedding = connection ? usage_history_to_drop(usage) : NULL;
    if (!shares->shedding) {
        struct account *account;
        for (size_t at = 0; (account = index_next(&usage->accounts, &at));)
            account->keeps_history = false;
        end_refresh(shares, false);
        return;
    }
    struct command shed = command_script("shed", link_config(shares->link)->redis_prefix,
                                         slice_of(shares->shedding->endpoint));
    command_add_number(&shed, share_reserve(usage->limit_bytes) / 16 + 1);
    connection_send(connection, &shed, on_shed, shares);
}

static void on_memory(void *context, const redisReply *info)
{
    struct shares *shares = context;
    if (link_check(shares->link, CHANNEL_MAIN, info))
        usage_read_memory(&shares->usage, info);
}

/* These share the connection with the batches, so each figure includes exactly the events that have
 * been settled by the time that it comes. */
static void refresh(void *context)
{
    struct shares *shares = context;
    struct connection *connection = link_connection(shares->link, CHANNEL_MAIN);
    if (!connection)
        return;
    struct command memory = command_of("INFO", "memory"), accounts = command_of("HGETALL");
    command_add_joined(&accounts, slice_of(link_config(shares->link)->redis_prefix),
                       slice_of(":accounts"));
    connection_send(connection, &memory, on_memory, shares);
    connection_send(connection, &accounts, on_accounts, shares);
    shares->is_refreshing = true;
    shares->is_outdated = false;
    shares->granted_bytes = 0;
}

void shares_refresh(struct shares *shares)
{
    shares->is_outdated = true;
    if (!shares->is_refreshing)
        timer_start(shares->next_refresh, 0);
}

struct shares *shares_new(struct event_base *loop, struct link *link,
                          void (*refreshed)(void *context), void *context)
{
    struct shares *shares = memory_zeroed(sizeof *shares);
    *shares = (struct shares){.link = link, .refreshed = refreshed, .context = context};
    shares->next_refresh = timer_new(loop, refresh, shares);
    return shares;
}

void shares_free(struct shares *shares)
{
    if (!shares)
        return;
    timer_free(shares->next_refresh);
    usage_release(&shares->usage);
    free(shares);
}

struct usage *shares_usage(struct shares *shares)
{
    return shares->has_figures ? &shares->usage : NULL;
}

/* Other receivers take room too, and hooks free it. So the figures are read again as soon as we
 * have granted a small part of what was free. */
static void note_grant(struct shares *shares, int64_t bytes)
{
    shares->granted_bytes += bytes;
    if (shares->usage.limit_bytes && !shares->is_outdated &&
        shares->granted_bytes > usage_free_bytes(&shares->usage) / 16)
        shares_refresh(shares);
}

struct account *shares_reserve(struct shares *shares, const struct record *record,
                               bool *may_overfill)
{
    struct account *account = usage_account(&shares->usage, record->endpoint);
    int64_t bytes = usage_bytes_of(record);
    if (!usage_allows(&shares->usage, account, bytes)) {
        if (!account->wanted_bytes)
            shares_refresh(shares);
        account->wanted_bytes = bytes;
        return NULL;
    }
    account->wanted_bytes = 0;
    *may_overfill = usage_may_overfill(&shares->usage, account, bytes);
    usage_reserve(&shares->usage, account, bytes);
    return account;
}

void shares_settle(struct shares *shares, struct account *account, const struct record *record,
                   bool is_kept)
{
    int64_t bytes = usage_bytes_of(record);
    usage_reserve(&shares->usage, account, -bytes);
    if (is_kept) {
        usage_add(&shares->usage, account, bytes);
        note_grant(shares, bytes);
    }
}

bool shares_take(struct shares *shares, const char *endpoint, int64_t bytes)
{
    struct account *account = usage_account(&shares->usage, slice_of(endpoint));
    if (!usage_allows(&shares->usage, account, bytes))
        return false;
    usage_add(&shares->usage, account, bytes);
    note_grant(shares, bytes);
    return true;
}
