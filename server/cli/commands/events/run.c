#include "base/memory.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"
#include "dispatch/foreground.h"
#include <stdio.h>
#include <unistd.h>

/* The event is copied, so that the store is closed before the hook starts. */
struct copy {
    const char *id;
    struct buffer head, body;
    struct record record;
    int64_t attempt;
};

static enum walk_step copy_event(void *context, const struct stored_event *event, struct error *err)
{
    struct copy *copy = context;
    bool is_waiting = event->state == STATE_PENDING || event->state == STATE_RETRYING ||
                      event->state == STATE_RUNNING;
    copy->attempt = is_waiting ? event->attempts + 1 : 1;
    record_add_head(&copy->head, &event->record);
    buffer_add_slice(&copy->body, event->record.body);
    if (!record_decode_head(buffer_slice(&copy->head), &copy->record))
        return error_set(err, "the event is damaged");
    copy->record.body = buffer_slice(&copy->body);
    return WALK_ON;
}

static enum exit_code fetch(struct cli_session *session, char **names, void *context)
{
    struct copy *copy = context;
    return cli_session_visit(session, names[0], copy->id, EVENT_BODY, copy_event, copy);
}

static enum exit_code run_copy(const struct config *config, const struct endpoint *endpoint,
                               const struct copy *copy)
{
    static const char *const words[ATTEMPT_RESULTS] = {[ATTEMPT_DONE] = "Succeeded",
                                                       [ATTEMPT_RETRY] = "Failed",
                                                       [ATTEMPT_DEAD] = "Failed for good",
                                                       [ATTEMPT_INTERRUPTED] = "Did not finish"};
    struct buffer detail = {0};
    log_configure(LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
    enum attempt_result result = foreground_run(
        config, endpoint, &(struct job){.record = &copy->record, .attempt = copy->attempt},
        output_now, &detail);
    output_note("%s: %s. The stored event is unchanged.", words[result], detail.data);
    buffer_release(&detail);
    return result == ATTEMPT_DONE ? EXIT_OK : EXIT_NO;
}

/* A hook runs in its endpoint's folder, but a program that is typed as ./name is the one here. */
static char *command_from_here(const char *typed)
{
    char *program = memory_checked(strndup(typed, strcspn(typed, " \t")));
    char *here = *program != '/' && strchr(program, '/') && access(program, F_OK) == 0
                     ? getcwd(NULL, 0)
                     : NULL;
    struct buffer command = {0};
    if (here) { /* as one word in quotes, which is plain to see as the program */
        char *path = memory_format("%s/%s", here, program);
        buffer_add_text(&command, "'");
        for (const char *c = path; *c; c++)
            buffer_add_text(&command, *c == '\'' ? "'\\''" : (char[]){*c, 0});
        buffer_add_text(&command, "'");
        free(path);
    }
    buffer_add_text(&command, typed + (here ? strlen(program) : 0));
    free(here);
    free(program);
    return command.data;
}

static enum exit_code run(const struct invocation *invocation)
{
    const char *name = cli_operand(invocation, 0), *typed = cli_option(invocation, "hook");
    char *command = typed ? command_from_here(typed) : NULL;
    struct buffer faults = {0};
    const struct config *config =
        config_load_hook(cli_option(invocation, "config"), name, command, &faults);
    fputs(buffer_slice(&faults).data, stderr);
    const struct endpoint *endpoint = config ? cli_endpoint(config, name) : NULL;
    struct copy copy = {.id = cli_operand(invocation, 1)};
    enum exit_code code = EXIT_USAGE;
    if (endpoint && !endpoint_has_hook(endpoint))
        cli_fail(code, "endpoint %s has no hook; name one with --hook", endpoint->name);
    else if (endpoint)
        code = cli_session_run(invocation, endpoint->name, fetch, &copy);
    if (endpoint && code == EXIT_OK)
        code = run_copy(config, endpoint, &copy);
    buffer_release(&copy.head);
    buffer_release(&copy.body);
    buffer_release(&faults);
    config_release(config);
    free(command);
    return code;
}

const struct cli_command cli_events_run = {
    .name = "events run",
    .operands = "ENDPOINT ID",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "Run a hook on a stored event here and now, and show its output",
    .details = "The hook gets its real input and environment, and a forward is really sent.\n"
               "Nothing stored changes. Exits 0 if the hook succeeds.",
    .options =
        (const struct cli_option[]){
            {"hook", 0, "COMMAND", "run this in place of the endpoint's hook or forward"},
            {0},
        },
    .run = run,
};
