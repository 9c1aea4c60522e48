#include "store/query/ids.h"
#include "base/clock.h"
#include <openssl/evp.h>

struct scan {
    const char *purpose, *endpoint;
    id_visit_fn *visit;
    void *context;
};

/* The reverse of command_add_digest_key, from after the opening brace. */
static bool read_name(struct slice name, struct remembered *id)
{
    id->endpoint = slice_take_until(&name, '}');
    id->is_guard = slice_take_prefix(&name, ":guard:");
    if ((!id->is_guard && !slice_take_prefix(&name, ":id:")) || name.bytes != DIGEST_CHARACTERS)
        return false;
    unsigned char padded[DIGEST_CHARACTERS + 2], bytes[DIGEST_BYTES + 2];
    memset(padded, '=', sizeof padded);
    memcpy(padded, name.data, DIGEST_CHARACTERS);
    if (EVP_DecodeBlock(bytes, padded, sizeof padded) < 0)
        return false;
    memcpy(id->digest.bytes, bytes, DIGEST_BYTES);
    return true;
}

static int visit_step(const struct scan *scan, const redisReply *step, struct error *err)
{
    int64_t now_ms = clock_wall_ms();
    for (size_t i = 1; i < step->elements; i += 3) {
        int64_t left_ms = reply_number_at(step, i + 2);
        struct remembered id = {.value = reply_number_at(step, i + 1),
                                .expires_ms = now_ms + left_ms};
        if (left_ms > 0 && read_name(reply_slice(step->element[i]), &id) &&
            scan->visit(scan->context, &id, err) < 0)
            return -1;
    }
    return 0;
}

static int run_scan(struct client *client, const struct scan *scan, struct error *err)
{
    redisReply *step = NULL;
    int result;
    do {
        struct command command = client_script(client, "ids", scan->endpoint);
        command_add_text(&command, step ? step->element[0]->str : "0");
        command_add_text(&command, scan->purpose);
        freeReplyObject(step);
        step = client_call(client, command, err);
        result = step ? visit_step(scan, step, err) : -1;
    } while (result == 0 && !slice_is(reply_slice(step->element[0]), "0"));
    freeReplyObject(step);
    return result;
}

int ids_each(struct client *client, id_visit_fn *visit, void *context, struct error *err)
{
    return run_scan(client, &(struct scan){"read", "all", visit, context}, err);
}

int ids_each_orphan(struct client *client, const char *endpoint, id_visit_fn *visit, void *context,
                    struct error *err)
{
    return run_scan(client, &(struct scan){"orphans", endpoint, visit, context}, err);
}

int ids_forget_all(struct client *client, struct error *err)
{
    return run_scan(client, &(struct scan){.purpose = "forget", .endpoint = "all"}, err);
}

int ids_trim(struct client *client, const char *endpoint, int64_t ttl_ms, bool changes,
             struct trimmed_ids *trimmed, struct error *err)
{
    int64_t cursor = 0, longest_ms = 0;
    *trimmed = (struct trimmed_ids){0};
    do {
        struct command command = client_script(client, "trim_ids", endpoint);
        command_add_number(&command, cursor);
        command_add_number(&command, ttl_ms);
        command_add_number(&command, longest_ms);
        command_add_number(&command, changes);
        command_add_number(&command, RECORD_GUARD_MARGIN_MS);
        redisReply *step = client_call(client, command, err);
        if (!step)
            return -1;
        cursor = reply_number_at(step, 0);
        longest_ms = reply_number_at(step, 1);
        trimmed->forgotten += reply_number_at(step, 2);
        trimmed->shortened += reply_number_at(step, 3);
        trimmed->kept += reply_number_at(step, 4);
        freeReplyObject(step);
    } while (cursor != 0);
    return 0;
}
