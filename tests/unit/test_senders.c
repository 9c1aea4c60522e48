/* Properties that hold for every description, built in or written by a user. */
#include "base/memory.h"
#include "handlers/formats/urlencoded.h"
#include "handlers/identify.h"
#include "handlers/sample/sample.h"
#include "handlers/sender/description.h"
#include "handlers/verify.h"
#include "tests/unit/secret_for.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const int64_t now_ms = 1752307200123;

static const struct sender_setting custom[][8] = {
    {{"signature_header", "Sig"}, {"algorithm", "sha1"}, {"id", "json:a.b+json:c"}},
    {{"signature_header", "Sig"},
     {"algorithm", "sha512"},
     {"encoding", "base64"},
     {"message", "{body}|{timestamp}|{id}"},
     {"timestamp", "header:Time"},
     {"id", "header:Id"}},
    {{"signature_header", "Sig"},
     {"separator", "semicolon"},
     {"prefix", "s="},
     {"message", "{timestamp}/{item:n}/{body}"},
     {"timestamp", "item:t"},
     {"timestamp_unit", "ms"},
     {"id", "header:Id item:n"}},
    {{"signature_header", "Sig"},
     {"message", "{id}{timestamp}{body}"},
     {"timestamp", "header:Time"},
     {"id", "header:Id"}},
    {{"signature_header", "Sig"},
     {"timestamp", "json:meta.at"},
     {"id", "header:Id"},
     {"type", "header:Kind+json:meta.action"}},
    {{"signature_header", "Sig"},
     {"message", "{timestamp}.{url}.{body}"},
     {"timestamp", "header:Time"},
     {"timestamp_unit", "rfc3339"},
     {"id", "query:id"},
     {"type", "json:changes.0.name"}},
    {{"signature_header", "Sig"},
     {"timestamp", "urlencoded:at"},
     {"id", "none"},
     {"type", "urlencoded:kind"}},
    {{"token_parameter", "key"}, {"algorithm", "token"}, {"id", "json:id"}},
};

struct delivery {
    struct sender *sender;
    struct secret *secret;
    struct verifier verifier;
    struct sample sample;
    struct signed_request sent;
};

static void no_fault(void *context, const char *setting, const char *message)
{
    (void)context, (void)setting;
    fail_msg("%s", message);
}

static struct sender *sender_at(size_t index)
{
    if (index >= COUNT_OF(custom)) {
        const char *name = sender_builtin_name(index - COUNT_OF(custom));
        return name ? sender_new_builtin(name) : NULL;
    }
    size_t count = 0;
    while (custom[index][count].name)
        count++;
    return sender_new("custom", custom[index], count, no_fault, NULL);
}

static void deliver(struct delivery *d, const char *type, unsigned char seed)
{
    unsigned char random[SAMPLE_RANDOM_BYTES];
    memset(random, seed, sizeof random);
    sample_make(d->sender, type, now_ms, random, &d->sample);
    assert_null(sign(&d->verifier, buffer_slice(&d->sample.body), &d->sample.facts, &d->sent));
    d->sent.request.arrival = seed;
}

static void forget(struct delivery *d)
{
    signed_request_release(&d->sent);
    sample_release(&d->sample);
}

static void for_each_sender(void (*check)(struct delivery *d))
{
    struct delivery d;
    for (size_t i = 0; (d.sender = sender_at(i)); i++) {
        d.secret = secret_for(d.sender);
        d.verifier = verifier_for(d.sender, &d.secret);
        assert_non_null(d.secret);
        deliver(&d, NULL, 0x17);
        check(&d);
        forget(&d);
        secret_free(d.secret);
        sender_free(d.sender);
    }
}

static enum verdict judge(struct delivery *d, int64_t at_ms)
{
    const char *cause;
    return verify(&d->verifier, &d->sent.request, at_ms, &cause);
}

static void name_event(struct delivery *d, struct identity *identity)
{
    struct reading reading;
    reading_start(&reading, d->sender, NULL, &d->sent.request, d->verifier.max_body_bytes);
    identify(&d->verifier, &reading, identity);
    reading_release(&reading);
}

static bool is_signed_header(const struct sender *sender, struct slice name)
{
    for (size_t i = 0; i < sender->piece_count; i++) {
        const struct piece *piece = &sender->message[i];
        const struct source *source = piece->kind == PIECE_ID          ? sender->id.list
                                      : piece->kind == PIECE_TIMESTAMP ? sender->timestamp.list
                                      : piece->kind == PIECE_SOURCE    ? &piece->source
                                                                       : NULL;
        if (source && slice_is_any_case(name, source->name))
            return true;
    }
    return sender_is_signature_header(sender, name);
}

static void refuses_each_change(struct delivery *d, char *text, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        text[i] ^= 1;
        if (judge(d, now_ms) == VERDICT_AUTHENTIC)
            fail_msg("%s passes with byte %zu of %s changed", sender_name(d->sender), i, text);
        text[i] ^= 1;
    }
}

static void every_signed_byte_counts(struct delivery *d)
{
    assert_int_equal(judge(d, now_ms), VERDICT_AUTHENTIC);
    if (!sender_uses_token(d->sender))
        refuses_each_change(d, d->sample.body.data, d->sample.body.bytes);
    refuses_each_change(d, d->sent.query.data, d->sent.query.bytes);
    for (size_t i = 0; i < d->sent.request.header_count; i++)
        if (is_signed_header(d->sender, d->sent.headers[i].name))
            refuses_each_change(d, d->sent.values[i], strlen(d->sent.values[i]));
}

static void the_window_is_exact(struct delivery *d)
{
    enum verdict late = sender_has_timestamp(d->sender) ? VERDICT_TIMESTAMP : VERDICT_AUTHENTIC;
    assert_int_equal(judge(d, now_ms + 300000), VERDICT_AUTHENTIC);
    assert_int_equal(judge(d, now_ms - 300000), VERDICT_AUTHENTIC);
    assert_int_equal(judge(d, now_ms + 301000), late);
    assert_int_equal(judge(d, now_ms - 301000), late);
}

static void signed_headers_come_once(struct delivery *d)
{
    struct request *request = &d->sent.request;
    if (sender_uses_token(d->sender))
        return;
    for (size_t i = 0; i < request->header_count; i++) {
        bool is_signed = is_signed_header(d->sender, d->sent.headers[i].name);
        d->sent.headers[request->header_count++] = d->sent.headers[i];
        assert_int_equal(judge(d, now_ms) != VERDICT_AUTHENTIC, is_signed);
        request->header_count--;
    }
}

/* Would the store take the second for a copy of the first, once it has that? */
static bool is_copy(const struct identity *a, const struct identity *b)
{
    return strcmp(a->id, b->id) == 0 ||
           (a->guarded && b->guarded && memcmp(&a->guard, &b->guard, sizeof a->guard) == 0);
}

static void a_replay_is_a_copy(struct delivery *d)
{
    if (!sender_has_timestamp(d->sender) && d->sender->replay_guard != GUARD_ON &&
        description_is_fenced(d->sender))
        return; /* its protocol cannot tell a replay from a second event */
    struct identity first, second;
    name_event(d, &first);
    for (size_t i = 0; i < 2 * d->sent.request.header_count; i++) {
        struct header *header = &d->sent.headers[i / 2], original = *header;
        *(i % 2 ? &header->name : &header->value) = slice_of("another");
        name_event(d, &second);
        assert_true(judge(d, now_ms) != VERDICT_AUTHENTIC || is_copy(&first, &second));
        identity_release(&second);
        *header = original;
    }
    identity_release(&first);
}

static void two_events_stay_two(struct delivery *d)
{
    struct identity first, second;
    name_event(d, &first);
    unsigned char seed = 0x18;
    const char *type;
    for (size_t i = 0; (type = sample_type(d->sender, i)) || i == 0; i++) {
        forget(d);
        deliver(d, type ? type : "thing.made", seed++);
        assert_true(json_is_valid(d->sent.request.body) ||
                    urlencoded_is_likely(d->sent.request.body));
        name_event(d, &second);
        assert_false(is_copy(&first, &second));
        assert_string_equal(second.type, d->sender->type.count ? d->sample.facts.type : "");
        identity_release(&second);
    }
    identity_release(&first);
}

#define FOR_EACH_SENDER(check)                                                                     \
    {                                                                                              \
#check, run_check, NULL, NULL, &(struct property)                                          \
        {                                                                                          \
            check                                                                                  \
        }                                                                                          \
    }

struct property {
    void (*check)(struct delivery *d);
};

static void run_check(void **state)
{
    for_each_sender(((struct property *)*state)->check);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOR_EACH_SENDER(every_signed_byte_counts), FOR_EACH_SENDER(the_window_is_exact),
        FOR_EACH_SENDER(signed_headers_come_once), FOR_EACH_SENDER(a_replay_is_a_copy),
        FOR_EACH_SENDER(two_events_stay_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
