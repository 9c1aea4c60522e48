#include "store/query/changes.h"

static struct command change_command(const struct client *client, enum change change,
                                     const char *endpoint, const char *selection)
{
    static const char *const names[] = {
        [CHANGE_REPLAY] = "replay",
        [CHANGE_DELETE] = "delete",
        [CHANGE_ERASE] = "erase",
    };
    struct command command = client_script(client, "change", endpoint);
    command_add_text(&command, names[change]);
    command_add_text(&command, selection);
    return command;
}

int changes_apply_each(struct client *client, enum change change, const char *endpoint,
                       const int64_t *tokens, const int64_t *versions, size_t count,
                       enum change_outcome *outcomes, struct error *err)
{
    struct command command = change_command(client, change, endpoint, "tokens");
    for (size_t i = 0; i < count; i++) {
        command_add_number(&command, tokens[i]);
        command_add_number(&command, versions ? versions[i] : 0);
    }
    redisReply *reply = client_call(client, command, err);
    if (!reply)
        return -1;
    for (size_t i = 0; i < count; i++)
        outcomes[i] = (enum change_outcome)reply_number_at(reply, i);
    freeReplyObject(reply);
    return 0;
}

int changes_apply_next(struct client *client, enum change change, const char *endpoint,
                       unsigned states, int64_t *after, int64_t last, struct error *err)
{
    struct command command = change_command(client, change, endpoint, "next");
    command_add_number(&command, states);
    command_add_number(&command, *after);
    command_add_number(&command, last);
    command_add_number(&command, CHANGES_AT_ONCE);
    redisReply *reply = client_call(client, command, err);
    if (!reply)
        return -1;
    int count = (int)reply_number_at(reply, 0);
    *after = reply_number_at(reply, 1);
    freeReplyObject(reply);
    return count;
}

int changes_replace_attempt(struct client *client, const char *endpoint, int64_t token,
                            struct slice line, struct slice replacement, struct error *err)
{
    struct command command = client_script(client, "redact", endpoint);
    command_add_number(&command, token);
    command_add(&command, line);
    command_add(&command, replacement);
    return client_run(client, command, err);
}

int changes_set_paused(struct client *client, const char *endpoint, bool paused, struct error *err)
{
    struct command command = client_script(client, "pause", endpoint);
    command_add_number(&command, paused);
    return client_run(client, command, err);
}

int changes_count_unsettled(struct client *client, const char *endpoint, struct error *err)
{
    return (int)client_number(client, client_script(client, "unsettled", endpoint), err);
}

/* Returns how many keys it deleted, or -1. */
static int64_t purge_pass(struct client *client, const char *endpoint, bool is_last,
                          struct error *err)
{
    int64_t cursor = 0, deleted = 0;
    do {
        struct command command = client_script(client, "purge", endpoint);
        command_add_number(&command, cursor);
        command_add_number(&command, is_last);
        redisReply *step = client_call(client, command, err);
        if (!step)
            return -1;
        cursor = reply_number_at(step, 0);
        deleted += reply_number_at(step, 1);
        freeReplyObject(step);
    } while (cursor != 0);
    return deleted;
}

/* A receiver's sweep may write a key behind the scan, as long as some of the others are there. */
int changes_purge(struct client *client, const char *endpoint, struct error *err)
{
    int64_t deleted;
    do
        deleted = purge_pass(client, endpoint, false, err);
    while (deleted > 0);
    return deleted < 0 || purge_pass(client, endpoint, true, err) < 0 ? -1 : 0;
}
