#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "handlers/handshake.h"
#include "handlers/identify.h"
#include "operations/rejected/reverify.h"

static const int64_t latest_now = 99999999999; /* more would be milliseconds */

/* Adds each -H to text as a line. As in curl, @FILE stands for a file of them. */
static bool gather_headers(const struct invocation *invocation, struct buffer *text)
{
    const char *given;
    for (size_t i = 0; (given = cli_repeated_option(invocation, "header", i)); i++) {
        struct buffer file = {0};
        bool ok = *given != '@' || options_read_file(given + 1, &file);
        struct slice lines = *given == '@' ? buffer_slice(&file) : slice_of(given);
        slice_take_prefix(&lines, BYTE_ORDER_MARK);
        buffer_add_slice(text, lines);
        buffer_add_text(text, "\n");
        buffer_release(&file);
        if (!ok)
            return false;
    }
    return true;
}

/* The headers point into text. The caller frees *headers. */
static bool split_headers(struct slice text, struct header **headers, size_t *count)
{
    for (struct slice line, name; slice_take_field(&text, '\n', &line);) {
        bool is_request_line = *count == 0 && slice_take_prefix(&line, "POST /");
        if (line.bytes == 0 || is_request_line)
            continue;
        if (!memchr(line.data, ':', line.bytes)) {
            /* The message leaves the line out, since it may be a signature. */
            cli_fail(EXIT_USAGE, "header %zu has no colon; write -H 'Name: value'", *count + 1);
            return false;
        }
        slice_take_field(&line, ':', &name);
        *headers = memory_resize(*headers, *count + 1, sizeof **headers);
        (*headers)[(*count)++] = (struct header){name, slice_trim(line)};
    }
    return true;
}

static bool read_now(const char *text, int64_t *now_ms)
{
    int64_t seconds = 0;
    if (text && (!units_parse_count(text, &seconds) || seconds > latest_now)) {
        cli_fail(EXIT_USAGE, "--now takes unix seconds, such as 1752307200, not \"%s\"", text);
        return false;
    }
    *now_ms = text ? seconds * 1000 : clock_wall_ms();
    return true;
}

static void print_event(const struct endpoint *endpoint, const struct request *request)
{
    struct identity identity;
    identify(endpoint->verifier.sender, request, &identity);
    output_line("authentic");
    output_field("id", slice_of(identity.id));
    output_field("type", slice_of(identity.type));
    if (!endpoint_takes_type(endpoint, identity.type))
        output_line("This type is not in the endpoint's events, so it would be ignored.");
    identity_release(&identity);
}

static enum exit_code judge(const struct config *config, const struct endpoint *endpoint,
                            const struct request *request, int64_t now_ms)
{
    if ((int64_t)request->body.bytes > endpoint->max_body_bytes) {
        output_line("refused, 413: the body is larger than max_body (%s)",
                    units_size_text(endpoint->max_body_bytes).text);
        return EXIT_NO;
    }
    const char *cause;
    struct handshake handshake;
    enum verdict verdict = verify(&endpoint->verifier, request, now_ms, &cause);
    if (handshake_answer(&endpoint->verifier, request, verdict, &handshake)) {
        output_line("%s handshake: it would get 200, and run no hook",
                    verdict == VERDICT_AUTHENTIC ? "authentic" : "unsigned");
        free(handshake.reply);
        return EXIT_OK;
    }
    if (verdict == VERDICT_AUTHENTIC) {
        print_event(endpoint, request);
        return EXIT_OK;
    }
    output_line("refused, %s: %s", verdict == VERDICT_TIMESTAMP ? "400" : "401", cause);
    char *explanation = explanation_of(config, endpoint, request, now_ms);
    output_line("%s", explanation);
    free(explanation);
    return EXIT_NO;
}

static enum exit_code verify_request(const struct invocation *invocation,
                                     const struct config *config, const struct endpoint *endpoint)
{
    const char *body_path = cli_option(invocation, "body");
    if (!body_path)
        return cli_fail(EXIT_USAGE, "verify needs --body FILE, or --body - for standard input");
    struct buffer header_text = {0}, body = {0};
    struct header *headers = NULL;
    size_t count = 0;
    int64_t now_ms;
    enum exit_code code = EXIT_USAGE;
    if (read_now(cli_option(invocation, "now"), &now_ms) &&
        gather_headers(invocation, &header_text) &&
        split_headers(buffer_slice(&header_text), &headers, &count) &&
        options_read_file(body_path, &body))
        code =
            judge(config, endpoint, &(struct request){headers, count, buffer_slice(&body)}, now_ms);
    free(headers);
    buffer_release(&header_text);
    buffer_release(&body);
    return code;
}

static enum exit_code run(const struct invocation *invocation)
{
    return cli_with_secrets(invocation, verify_request);
}

const struct cli_command cli_verify = {
    .name = "verify",
    .operands = "ENDPOINT",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Judge one request, and explain a failure",
    .details =
        "Needs no server and no Redis, and stores nothing. Exits 0 for an authentic request\n"
        "and 1 for a refused one. It never prints a secret or a valid signature.",
    .options =
        (const struct cli_option[]){
            {"header", 'H', "HEADER", "'Name: value', or @FILE with one a line; may be repeated"},
            {"body", 0, "FILE", "the raw body; - for standard input"},
            {"now", 0, "UNIX", "judge as of this time, in seconds"},
            {0},
        },
    .run = run,
};
