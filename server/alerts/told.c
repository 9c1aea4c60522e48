/* A field of the hash is the kind, a space and the endpoint. Its value is 'o' or 'c', and a time.
 */
#include "alerts/told.h"
#include "base/memory.h"
#include "redis/client_pool.h"
#include <inttypes.h>

enum {
    SPARE_MS = 10000 /* beyond the hook's timeout, for ending it */
};

static redisReply *call(const struct config *config, const char *identity, int64_t turn_ms,
                        const struct command *more)
{
    struct error ignored; /* The monitor reports what is wrong with Redis. */
    struct client *client = client_pool_take(config, &ignored);
    if (!client)
        return NULL;
    struct command command = client_script(client, "alerts_turn", "");
    command_add_text(&command, identity);
    command_add_number(&command, turn_ms);
    if (more && more->count)
        command_add_all(&command, more);
    redisReply *reply = client_call(client, command, &ignored);
    client_pool_give(client);
    return reply;
}

redisReply *told_take_turn(const struct config *config, const char *identity)
{
    return call(config, identity, config->alerts.target.hook.timeout_ms + SPARE_MS, NULL);
}

void told_end_turn(const struct config *config, const char *identity, const struct command *news)
{
    freeReplyObject(call(config, identity, 0, news));
}

/* The other kinds rest on a machine's spool or files, of which we know only our own. */
static bool can_judge(const struct config *config, const struct ledger_entry *entry)
{
    return entry->kind >= PROBLEM_STUCK && config_endpoint(config, entry->endpoint);
}

void told_heed(const redisReply *told, const struct config *config, bool is_first,
               struct ledger *ledger, int64_t now_ms)
{
    for (size_t i = 0; i + 1 < told->elements; i += 2) {
        struct slice name = reply_slice(told->element[i]);
        enum problem_kind kind = problem_kind_named(slice_take_until(&name, ' '));
        const char *value = told->element[i + 1]->str;
        if (kind >= ALERTED_KINDS || !*value)
            continue;
        char *endpoint = memory_copy_slice(name);
        struct ledger_entry *entry = ledger_entry(ledger, kind, endpoint);
        int64_t told_ms = strtoll(value + 1, NULL, 10);
        if (is_first && *value == 'o' && !entry->state.at_ms && can_judge(config, entry))
            entry->state = (struct entry_state){.is_open = true, .at_ms = told_ms};
        ledger_heed(ledger, entry, *value == 'o', told_ms, now_ms);
        free(endpoint);
    }
}

void told_add(struct command *news, const struct notice *notice, int64_t now_ms)
{
    for (size_t i = 0; i < notice->count; i++) {
        const struct ledger_entry *entry = notice->entries[i];
        if (entry->state.is_local)
            continue;
        char *field = memory_format("%s %s", problem_names[entry->kind], entry->endpoint);
        char *value = notice->news == NEWS_CLEARED ? memory_format("c%" PRId64, entry->state.at_ms)
                                                   : memory_format("o%" PRId64, now_ms);
        command_add_text(news, field);
        command_add_text(news, value);
        free(field);
        free(value);
    }
}
