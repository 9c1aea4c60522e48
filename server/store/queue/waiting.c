#include "store/queue/waiting.h"
#include "base/clock.h"
#include "store/queue/rules.h"

static const struct {
    const char *name, *text;
} reasons[] = {
    [WAITING_NONE] = {"", ""},
    [WAITING_PAUSE] = {"pause", "Its endpoint is paused"},
    [WAITING_RETRY_AFTER] = {"retry_after", "The target has asked the endpoint to wait"},
    [WAITING_RETRY] = {"retry", "Its next attempt is not due"},
    [WAITING_KEY] = {"key", "Another event with the same key goes first"},
    [WAITING_DEBOUNCE] = {"debounce", "It waits for a newer event that may replace it"},
    [WAITING_RATE] = {"rate", "The endpoint's rate allows no more starts for now"},
    [WAITING_TURN] = {"turn", "It waits for its turn"},
    [WAITING_UNCONFIGURED] = {"unconfigured", "No hook is configured for its endpoint"},
};

struct command waiting_command(const struct client *client, const char *endpoint, size_t count)
{
    const struct endpoint *settings = config_endpoint(client_config(client), endpoint);
    struct command command = client_script(client, "waiting", endpoint);
    if (settings)
        rules_add(&command, client_config(client), settings);
    rules_add_named(&command, "token", (int64_t)count);
    return command;
}

struct waiting waiting_read(const struct config *config, const char *endpoint,
                            const redisReply *reply)
{
    const struct endpoint *settings = config_endpoint(config, endpoint);
    struct waiting waiting = {(enum waiting_reason)reply_number_at(reply, 0),
                              reply_number_at(reply, 1)};
    if (waiting.reason != WAITING_NONE && !(settings && endpoint_has_hook(settings)))
        return (struct waiting){WAITING_UNCONFIGURED, 0};
    return waiting;
}

const char *waiting_name(struct waiting waiting)
{
    return reasons[waiting.reason].name;
}

void waiting_explain(struct buffer *out, struct waiting waiting)
{
    buffer_format(out, "%s%s%s.", reasons[waiting.reason].text, waiting.until_ms ? " until " : "",
                  waiting.until_ms ? clock_text(waiting.until_ms).text : "");
}
