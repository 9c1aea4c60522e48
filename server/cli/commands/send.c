#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/common/post.h"
#include "handlers/formats/json.h"
#include "handlers/identify.h"
#include "handlers/sample/sample.h"
#include "routing/route.h"
#include "routing/test_delivery.h"
#include <ctype.h>
#include <sys/stat.h>

enum {
    TYPE_MAX_BYTES = 256
};

static bool fits_a_header(const char *text)
{
    size_t bytes = 0;
    while (text[bytes] && !iscntrl((unsigned char)text[bytes]))
        bytes++;
    return bytes > 0 && bytes <= TYPE_MAX_BYTES && text[bytes] == '\0';
}

/* Where this machine reaches the listener. The caller frees it. */
static char *listener_url(const struct address *listen)
{
    if (listen->unix_path)
        return memory_copy_text("http://localhost");
    const char *host = strcmp(listen->host, "0.0.0.0") == 0 ? "127.0.0.1"
                       : strcmp(listen->host, "::") == 0    ? "::1"
                                                            : listen->host;
    return memory_format(strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, listen->port);
}

/* Returns the URL, which the caller frees, or NULL after saying why. */
static char *choose_url(const char *given, const struct address *listen, const char *path)
{
    if (!given && !listen->unix_path && strcmp(listen->port, "0") == 0) {
        cli_fail(EXIT_USAGE, "listen has port 0, so give the receiver's address with --url");
        return NULL;
    }
    char *base = given ? memory_copy_text(given) : listener_url(listen);
    char *url = post_url(base, path);
    if (!url)
        cli_fail(EXIT_USAGE, "\"%s\" is no http:// or https:// URL", base);
    free(base);
    return url;
}

static const char *content_type(struct slice body)
{
    if (json_is_valid(body))
        return "application/json";
    bool is_form = memchr(body.data, '=', body.bytes) && !memchr(body.data, ' ', body.bytes);
    return is_form ? "application/x-www-form-urlencoded" : "application/octet-stream";
}

/* The file's full name, if curl could read the same bytes from it later. The caller frees it. */
static char *lasting_file(const char *path)
{
    struct stat file;
    bool lasts = path && strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode);
    return lasts ? realpath(path, NULL) : NULL;
}

static struct identity identity_of(const struct verifier *verifier, const struct request *request)
{
    struct reading reading;
    struct identity identity;
    reading_start(&reading, verifier->sender, NULL, request, verifier->max_body_bytes);
    identify(verifier, &reading, &identity);
    reading_release(&reading);
    return identity;
}

static enum exit_code deliver(const struct post *post, const struct verifier *verifier)
{
    struct buffer reply = {0}, reached = {0};
    struct error err;
    long status = post_send(post, &reply, &reached, &err);
    if (status >= 0) {
        struct slice text = slice_trim(buffer_slice(&reply));
        struct identity identity = identity_of(verifier, post->request);
        output_line("%ld %.*s", status, (int)text.bytes, text.data);
        output_field("url", slice_of(post->url));
        if (!identity.is_new)
            output_field("id", slice_of(identity.id));
        output_field("type", slice_of(identity.type));
        if (reached.bytes)
            output_field("reached", buffer_slice(&reached));
        if (status == 401 && strcmp(post->test, "*") != 0)
            output_note("The receiver must know endpoint %s and its secret. Has it been reloaded?",
                        post->test);
        identity_release(&identity);
    } else {
        cli_fail(EXIT_NO, "no reply from %s: %s%s", post->unix_path ? post->unix_path : post->url,
                 err.message, post->direct ? ". Is `webhook-receiver serve` running?" : "");
    }
    buffer_release(&reply);
    buffer_release(&reached);
    return status / 100 == 2 ? EXIT_OK : EXIT_NO;
}

/* Signs the sample, whose body may be the user's, and sends or prints it. */
static enum exit_code send_sample(const struct invocation *invocation,
                                  const struct verifier *verifier, const struct sample *sample,
                                  struct post post)
{
    struct slice body = buffer_slice(&sample->body);
    struct event_facts facts = sample->facts;
    /* A real sender's type header agrees with its body. */
    struct identity own = identity_of(verifier, &(struct request){.body = body});
    if (!cli_option(invocation, "type") && fits_a_header(own.type))
        facts.type = own.type;

    struct signed_request delivery;
    bool hides_token = cli_option(invocation, "print") && sender_uses_token(verifier->sender);
    const char *cause = hides_token
                            ? sign_with_placeholder(verifier->sender, body, &facts, &delivery)
                            : sign(verifier, body, &facts, &delivery);
    char *body_file = lasting_file(cli_option(invocation, "body"));
    post.request = &delivery.request;
    post.content_type = content_type(body);
    post.body_file = body_file;
    enum exit_code code = EXIT_OK;
    if (cause)
        code = cli_fail(EXIT_USAGE, "cannot sign this delivery: %s", cause);
    else if (cli_option(invocation, "print"))
        post_print_command(&post);
    else
        code = deliver(&post, verifier);
    free(body_file);
    signed_request_release(&delivery);
    identity_release(&own);
    return code;
}

static bool names_form(const struct source *sources, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (sources[i].kind == SOURCE_FORM || sources[i].kind == SOURCE_FIELD)
            return true;
    return false;
}

static bool reads_form(const struct endpoint *endpoint)
{
    const struct hook *hook = &endpoint->hook;
    bool reads = endpoint->input == INPUT_FORM ||
                 (endpoint->key && names_form(endpoint->key->list, endpoint->key->count));
    for (size_t i = 0; i < endpoint->condition_count; i++)
        reads |= names_form(&endpoint->conditions[i].source, 1);
    for (size_t i = 0; i < hook->pass_count; i++)
        reads |= names_form(hook->passes[i].sources.list, hook->passes[i].sources.count);
    return reads;
}

/* A type that would reach the hook: a usual one, or else one made from the endpoint's first
 * pattern. NULL leaves it to the sample. The caller frees it. */
static char *type_taken(const struct endpoint *endpoint)
{
    const char *usual;
    for (size_t i = 0; (usual = sample_type(endpoint->verifier.sender, i)); i++)
        if (endpoint_takes_type(endpoint, usual) &&
            (!reads_form(endpoint) || sender_is_form_type(endpoint->verifier.sender, usual)))
            return memory_copy_text(usual);
    struct buffer made = {0};
    for (const char *c = endpoint->events[0]; c && *c; c++)
        buffer_add_slice(&made, *c == '*' ? slice_of("test") : (struct slice){c, 1});
    return made.data;
}

/* Where the real signature does what was asked, the test has it, and so is just like a delivery. */
static enum exit_code send_chosen(const struct invocation *invocation, const struct config *config,
                                  const struct endpoint *endpoint, const struct sample *sample,
                                  struct post post)
{
    bool prints = cli_option(invocation, "print") != NULL;
    if (cli_option(invocation, "all") ||
        (route_find(config, endpoint->path).endpoint_count == 1 && !endpoint->condition_count)) {
        post.test = prints ? NULL : "*";
        return send_sample(invocation, &endpoint->verifier, sample, post);
    }
    if (!endpoint_has_hook(endpoint))
        return cli_fail(EXIT_USAGE,
                        "endpoint %s has no hook; name one that takes from it, such as %s, or add "
                        "--all",
                        endpoint->name, endpoint->first_destination->name);
    if (prints && sender_uses_token(endpoint->verifier.sender))
        return cli_fail(EXIT_USAGE, "--print shows no token, so here it needs --all");
    struct verifier verifier = test_verifier_of(endpoint);
    post.test = endpoint->name;
    enum exit_code code = send_sample(invocation, &verifier, sample, post);
    test_verifier_release(&verifier);
    return code;
}

static enum exit_code send_to(const struct invocation *invocation, const struct config *config,
                              const struct endpoint *endpoint)
{
    const char *type = cli_option(invocation, "type"), *given_url = cli_option(invocation, "url");
    const char *body_path = cli_option(invocation, "body");
    if (type && !fits_a_header(type))
        return cli_fail(EXIT_USAGE, "--type takes 1 to %d bytes, with no control characters",
                        TYPE_MAX_BYTES);
    char *chosen = type ? NULL : type_taken(endpoint);
    uint64_t random[SAMPLE_RANDOM_BYTES / sizeof(uint64_t)] = {random_bits(), random_bits()};
    struct sample sample;
    sample_make(endpoint->verifier.sender, type ? type : chosen, clock_wall_ms(),
                (unsigned char *)random, &sample);
    if (body_path)
        buffer_clear(&sample.body);
    char *url = choose_url(given_url, &config->listen, endpoint->path);
    struct post post = {.url = url,
                        .unix_path = given_url ? NULL : config->listen.unix_path,
                        .direct = !given_url,
                        .ca_file = cli_option(invocation, "cacert")};
    enum exit_code code = EXIT_USAGE;
    if (url && (!body_path || options_read_file(body_path, &sample.body)))
        code = send_chosen(invocation, config, endpoint, &sample, post);
    free(url);
    free(chosen);
    sample_release(&sample);
    return code;
}

static enum exit_code run(const struct invocation *invocation)
{
    return cli_with_secrets(invocation, send_to);
}

const struct cli_command cli_send = {
    .name = "send",
    .operands = "ENDPOINT",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Send a signed test delivery",
    .details =
        "Makes up an event with a new id, in the shape of the sender's real ones, and signs it\n"
        "with the endpoint's first secret. It runs that endpoint's real hook, whatever its\n"
        "`when`, and no other endpoint's. Exits 0 on a 2xx reply.",
    .options =
        (const struct cli_option[]){
            {"type", 0, "TYPE", "the event's type; by default, one that the endpoint takes"},
            {"body", 0, "FILE", "send these bytes as the body; - for standard input"},
            {"url", 0, "URL", "send it here; with no path in it, the endpoint's is added"},
            {"all", 0, NULL, "reach every endpoint that a real delivery would"},
            {"cacert", 0, "FILE", "for an https URL, trust the certificates in this file"},
            {"print", 0, NULL, "send nothing, and show a curl command that would"},
            {0},
        },
    .run = run,
};
