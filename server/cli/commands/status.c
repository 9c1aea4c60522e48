#include "operations/endpoints/status.h"
#include "base/units.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"
#include "cli/common/table.h"
#include "operations/common/json.h"
#include "operations/endpoints/spooled.h"
#include "os/state_dir.h"
#include <inttypes.h>
#include <stdlib.h>

static void print_json(const struct status *status, const struct spooled *spooled)
{
    for (size_t i = 0; i < status->endpoint_count; i++) {
        const struct endpoint_status *endpoint = &status->endpoints[i];
        cJSON *json = status_endpoint_json(endpoint);
        json_add_number(json, "spooled", spooled_for(spooled, endpoint->name));
        output_json(json);
    }
}

static const char *hooks_word(const struct config *config, const struct endpoint_status *endpoint)
{
    const struct endpoint *configured = config_endpoint(config, endpoint->name);
    if (!endpoint->is_served && !(configured && endpoint_has_hook(configured)))
        return "none";
    if (endpoint->counts.paused)
        return "paused";
    return endpoint->is_served ? "on" : "stopped";
}

static void print_table(const struct config *config, const struct status *status)
{
    struct table *table = table_of("ENDPOINT", "HOOKS", ">PENDING", ">RUNNING", ">RETRYING",
                                   ">DONE", ">DEAD", ">IGNORED", ">SKIPPED", ">OLDEST WAIT");
    for (size_t i = 0; i < status->endpoint_count; i++) {
        const struct endpoint_status *endpoint = &status->endpoints[i];
        const struct counts *counts = &endpoint->counts;
        table_add_text(table, endpoint->name);
        table_add_text(table, hooks_word(config, endpoint));
        for (enum state state = 0; state < STATES; state++)
            table_add_number(table, counts->counts[state]);
        bool waits = counts->counts[STATE_PENDING] || counts->counts[STATE_RETRYING];
        table_add_text(table, waits ? units_duration_text(counts->oldest_wait_ms).text : "-");
    }
    table_free(table);
    output_line("%s", "");
}

static void print_memory(const struct config *config, const struct redis_memory *memory)
{
    struct buffer text = {0};
    buffer_format(&text, "%s, using %s", config_has_private_redis(config) ? "private" : "shared",
                  units_size_text(memory->used_bytes).text);
    if (memory->limit_bytes)
        buffer_format(&text, " of %s", units_size_text(memory->limit_bytes).text);
    output_field("Redis", buffer_slice(&text));
    buffer_release(&text);
}

static void print_machine(const struct config *config, const struct spooled *spooled)
{
    struct buffer text = {0};
    if (spooled->events)
        buffer_format(&text, "%" PRId64 " event%s (%s) waiting for Redis", spooled->events,
                      output_plural(spooled->events), units_size_text(spooled->bytes).text);
    output_field("Spool", text.bytes ? buffer_slice(&text) : slice_of("empty"));

    buffer_clear(&text);
    buffer_format(&text, "%s on %s", state_dir_is_served(config->state_dir) ? "up" : "stopped",
                  config->state_dir);
    output_field("Receiver", buffer_slice(&text));
    buffer_release(&text);
}

static void warn(const struct config *config, const struct status *status)
{
    for (size_t i = 0; i < status->endpoint_count; i++)
        if (!status->endpoints[i].configured && !status->endpoints[i].is_served)
            output_note("warning: %s has events but is not in %s, so no hook runs them",
                        status->endpoints[i].name, config->file);
    if (status_memory_is_short(&status->memory))
        output_note("warning: Redis is using %s of its %s of memory; when it is full, new events "
                    "wait in the spool. Raise %s.",
                    units_size_text(status->memory.used_bytes).text,
                    units_size_text(status->memory.limit_bytes).text,
                    config_has_private_redis(config) ? "the memory setting and reload"
                                                     : "its maxmemory");
}

/* What this machine knows by itself matters most when Redis is away, so it is printed even then. */
static enum exit_code report(struct cli_session *session, bool as_json)
{
    struct spooled spooled;
    struct status status = {0};
    if (spooled_count(session->config, &spooled, &session->err) < 0) {
        free(spooled.by_endpoint);
        return cli_session_fail(session);
    }
    enum exit_code code = cli_session_connect(session);
    if (code == EXIT_OK && status_read(session->client, &status, &session->err) < 0)
        code = cli_session_fail(session);

    if (code == EXIT_OK && as_json) {
        print_json(&status, &spooled);
    } else if (code == EXIT_OK) {
        print_table(session->config, &status);
        print_memory(session->config, &status.memory);
    }
    if (!as_json)
        print_machine(session->config, &spooled);
    warn(session->config, &status);
    status_release(&status);
    free(spooled.by_endpoint);
    return code;
}

static enum exit_code run(const struct invocation *invocation)
{
    struct cli_session session;
    enum exit_code code = cli_session_open(&session, invocation);
    if (code == EXIT_OK)
        code = report(&session, cli_option(invocation, "json"));
    return cli_session_close(&session, code);
}

const struct cli_command cli_status = {
    .name = "status",
    .summary = "Count each endpoint's events by state",
    .details = "Also tells of the oldest wait, pauses, Redis's memory and this machine's spool.\n"
               "Exits 1 when Redis cannot be reached.",
    .options = (const struct cli_option[]){{"json", 0, NULL, "print one object per endpoint"}, {0}},
    .run = run,
};
