#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "handlers/handshake.h"
#include "handlers/identify.h"
#include "operations/rejected/reverify.h"
#include "routing/choice.h"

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

/* A request as the user captured it. */
struct capture {
    struct request request;
    struct header *headers;
    bool is_get;
};

static bool read_request_line(struct slice line, struct capture *capture)
{
    bool is_get = slice_take_prefix(&line, "GET /");
    if (!is_get && !slice_take_prefix(&line, "POST /"))
        return false;
    capture->is_get |= is_get;
    capture->request.query = slice_take_until(&line, ' ');
    slice_take_until(&capture->request.query, '?');
    return true;
}

/* The capture points into text. The caller frees its headers. */
static bool split_headers(struct slice text, struct capture *capture)
{
    size_t *count = &capture->request.header_count;
    for (struct slice line, name; slice_take_field(&text, '\n', &line);) {
        if (line.bytes == 0 || (*count == 0 && read_request_line(line, capture)))
            continue;
        if (!memchr(line.data, ':', line.bytes)) {
            /* The message leaves the line out, since it may be a signature. */
            cli_fail(EXIT_USAGE, "header %zu has no colon; write -H 'Name: value'", *count + 1);
            return false;
        }
        slice_take_field(&line, ':', &name);
        capture->headers = memory_resize(capture->headers, *count + 1, sizeof(struct header));
        capture->headers[(*count)++] = (struct header){name, slice_trim(line)};
        capture->request.headers = capture->headers;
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

static const char *why_not_taken(const struct endpoint *endpoint, struct reading *reading,
                                 const char *type)
{
    if (!endpoint_takes_type(endpoint, type))
        return "This type is not in the endpoint's events";
    if (!choice_takes_kind(endpoint, reading, type))
        return "This is no form submission";
    return choice_meets_conditions(endpoint, reading) ? NULL : "A `when` line is not true of it";
}

static void print_event(const struct endpoint *endpoint, struct reading *reading)
{
    struct identity identity;
    identify(&endpoint->verifier, reading, &identity);
    output_line("authentic");
    output_field("id", slice_of(identity.is_new ? "(none: every delivery is new)" : identity.id));
    output_field("type", slice_of(identity.type));
    const char *why = why_not_taken(endpoint, reading, identity.type);
    if (why && !endpoint->first_destination)
        output_line("%s, so it would be ignored.", why);
    for (const struct endpoint *each = endpoint; endpoint->first_destination && each;
         each = endpoint_next_taker(each)) {
        why = why_not_taken(each, reading, identity.type);
        if (endpoint_has_hook(each))
            output_line("  %s: %s.", each->name, why ? why : "It would be taken");
    }
    identity_release(&identity);
}

static enum exit_code print_handshake(const char *kind, struct handshake handshake)
{
    output_line("%s handshake: it would get 200, and run no hook", kind);
    free(handshake.reply);
    return EXIT_OK;
}

static enum exit_code judge_get(const struct endpoint *endpoint, const struct request *request)
{
    const char *cause;
    struct handshake handshake;
    if (handshake_answer_get(&endpoint->verifier, request, &handshake, &cause))
        return print_handshake("unsigned", handshake);
    output_line("refused, %s: %s", cause ? "403" : "405", cause ? cause : "only POST is allowed");
    return EXIT_NO;
}

static enum exit_code judge_post(const struct config *config, const struct endpoint *endpoint,
                                 const struct request *as_sent, int64_t now_ms)
{
    const struct verifier *verifier = &endpoint->verifier;
    struct request request = *as_sent;
    struct buffer decoded = {0};
    if ((int64_t)request.body.bytes > verifier->max_body_bytes ||
        !verify_restore_body(verifier, &request, &decoded)) {
        output_line("refused, 413: the body is larger than max_body (%s)",
                    units_size_text(verifier->max_body_bytes).text);
        return EXIT_NO;
    }
    const char *cause;
    struct handshake handshake;
    struct reading reading;
    enum exit_code code = EXIT_OK;
    enum verdict verdict = verify(verifier, &request, now_ms, &cause);
    reading_start(&reading, verifier->sender, NULL, &request, verifier->max_body_bytes);
    if (handshake_answer(verifier, &reading, verdict, &handshake)) {
        print_handshake(verdict == VERDICT_AUTHENTIC ? "authentic" : "unsigned", handshake);
    } else if (verdict == VERDICT_AUTHENTIC) {
        print_event(endpoint, &reading);
    } else {
        output_line("refused, %s: %s", verdict == VERDICT_TIMESTAMP ? "400" : "401", cause);
        char *explanation = explanation_of(config, endpoint, as_sent, now_ms);
        output_line("%s", explanation);
        free(explanation);
        code = EXIT_NO;
    }
    reading_release(&reading);
    buffer_release(&decoded);
    return code;
}

static enum exit_code judge(const struct invocation *invocation, const struct config *config,
                            const struct endpoint *endpoint, struct capture *capture)
{
    const char *body_path = cli_option(invocation, "body"),
               *query = cli_option(invocation, "query");
    if (query)
        capture->request.query = slice_of(query + (*query == '?'));
    if (capture->is_get)
        return judge_get(endpoint, &capture->request);
    if (!body_path)
        return cli_fail(EXIT_USAGE, "verify needs --body FILE, or --body - for standard input");
    struct buffer body = {0};
    int64_t now_ms;
    enum exit_code code = EXIT_USAGE;
    if (read_now(cli_option(invocation, "now"), &now_ms) && options_read_file(body_path, &body)) {
        capture->request.body = buffer_slice(&body);
        code = judge_post(config, endpoint, &capture->request, now_ms);
    }
    buffer_release(&body);
    return code;
}

static enum exit_code verify_request(const struct invocation *invocation,
                                     const struct config *config, const struct endpoint *endpoint)
{
    struct buffer header_text = {0};
    struct capture capture = {.is_get = cli_option(invocation, "get") != NULL};
    enum exit_code code = EXIT_USAGE;
    if (gather_headers(invocation, &header_text) &&
        split_headers(buffer_slice(&header_text), &capture))
        code = judge(invocation, config, endpoint, &capture);
    free(capture.headers);
    buffer_release(&header_text);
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
            {"query", 0, "TEXT", "what follows the ? of the address"},
            {"get", 0, NULL, "judge it as a GET, which can only be a handshake"},
            {"now", 0, "UNIX", "judge as of this time, in seconds"},
            {0},
        },
    .run = run,
};
