#include "handlers/explain/explain.h"
#include "base/units.h"
#include "handlers/message.h"
#include "handlers/signature.h"
#include <inttypes.h>
#include <stdlib.h>

static void add_source(struct buffer *out, const struct sender *sender, const struct source *source)
{
    if (source->kind == SOURCE_ITEM)
        buffer_format(out, "the %s= entry of the %s header", source->name,
                      sender->signature_headers.list[0].name);
    else if (source->kind == SOURCE_QUERY)
        buffer_format(out, "the address's %s parameter", source->name);
    else
        buffer_format(out, source_is_in_body(source) ? "the body's %s" : "the %s header",
                      source->name);
}

static void add_token_format(struct buffer *out, const struct sender *sender,
                             const struct request *request)
{
    if (signature_is_present(sender, request) || request->token_digests.bytes)
        buffer_add_text(out, "The request's token is not the endpoint's secret, or is in another "
                             "place. ");
    buffer_format(out, "The %s format has the secret itself in ", sender->name);
    if (sender->signature_headers.count)
        add_source(out, sender, sender->signature_headers.list);
    if (sender->token_parameter)
        buffer_format(out, "%s?%s= in the address",
                      sender->signature_headers.count ? ", or in " : "", sender->token_parameter);
    buffer_add_text(out, ". Check the sender's copy of it, and that no proxy removes it.");
}

/* Says what a request of this format looks like. */
static void add_format(struct buffer *out, const struct sender *sender)
{
    static const char *const units[] = {[TIMESTAMP_SECONDS] = "unix seconds",
                                        [TIMESTAMP_MILLISECONDS] = "unix milliseconds",
                                        [TIMESTAMP_RFC3339] = "an RFC 3339 time"};
    buffer_format(out, "The %s format has, once each, %s<%s> in ", sender->name, sender->prefix,
                  sender->encoding == ENCODING_HEX ? "hex" : "base64");
    add_source(out, sender, sender->signature_headers.list);
    if (sender_has_timestamp(sender)) {
        buffer_format(out, ", %s in ", units[sender->timestamp_unit]);
        add_source(out, sender, sender->timestamp.list);
    }
    for (size_t i = 0; i < sender->piece_count; i++) {
        const struct piece *piece = &sender->message[i];
        if (piece->kind != PIECE_ID && piece->kind != PIECE_SOURCE)
            continue;
        buffer_add_text(out, ", and ");
        add_source(out, sender, piece->kind == PIECE_ID ? sender->id.list : &piece->source);
        if (piece->fence)
            buffer_format(out, " with no '%c' in it", piece->fence);
    }
    buffer_add_text(out, ". Check the endpoint's sender, that the sender has a secret to sign "
                         "with, and that no proxy changes headers.");
}

static bool is_about(int64_t a, int64_t b)
{
    return a > b / 2 && a / 2 < b;
}

static void add_clock(struct buffer *out, const struct verifier *verifier, int64_t number,
                      int64_t now_ms)
{
    int64_t unit_ms = description_unit_ms(verifier->sender);
    int64_t age_ms = (now_ms / unit_ms - number) * unit_ms;
    if (llabs(age_ms) <= verifier->tolerance_ms)
        return;
    buffer_add_text(out, out->bytes ? " " : "");
    if (unit_ms == 1000 && is_about(number, now_ms)) {
        buffer_add_text(out, "The timestamp is in milliseconds, and must be in seconds.");
    } else if (verifier->sender->timestamp_unit == TIMESTAMP_MILLISECONDS &&
               is_about(number, now_ms / 1000)) {
        buffer_add_text(out, "The timestamp is in seconds, and must be in milliseconds.");
    } else {
        buffer_format(out, "The timestamp is %" PRId64 " s", (int64_t)llabs(age_ms) / 1000);
        if (llabs(age_ms) >= 120000)
            buffer_format(out, " (%s)", units_duration_text(llabs(age_ms)).text);
        buffer_format(out, " %s our clock, and the tolerance is %" PRId64 " s. %s",
                      age_ms > 0 ? "behind" : "ahead of", verifier->tolerance_ms / 1000,
                      age_ms > 0 ? "Either a clock is off, or the request is old and came again."
                                 : "One of the two clocks is off.");
    }
}

static void add_wrong_secret(struct buffer *out, const struct verifier *verifier)
{
    buffer_add_text(out, "None of the usual mistakes fits. The sender most likely has a different "
                         "secret, perhaps a renewed one; or else the request is forged, or was "
                         "altered on its way.");
    if (sender_signs_url(verifier->sender))
        buffer_add_text(out, " This sender also signs the address, so public_url must be exactly "
                             "the address that the sender was given.");
    const char *form = NULL;
    for (size_t i = 0; i < verifier->secret_count && !form; i++)
        form = secret_doubt(verifier->sender, verifier->secrets[i]);
    if (form)
        buffer_format(out, " Ours is not of the usual form: %s.", form);
}

static void add_explanation(struct buffer *out, const struct diagnosis *diagnosis, int64_t now_ms)
{
    const struct verifier *verifier = diagnosis->verifier;
    const struct sender *sender = verifier->sender;
    const char *cause;
    bool holds = signature_check(verifier, diagnosis->request, &cause);
    struct reading reading;
    int64_t timestamp = 0;
    reading_start(&reading, sender, NULL, diagnosis->request, holds ? verifier->max_body_bytes : 0);
    bool has_time = sender_has_timestamp(sender) && !message_timestamp(&reading, &timestamp);
    bool lacks_time = sender_has_timestamp(sender) && !has_time;
    reading_release(&reading);

    if (verifier->secret_count == 0) {
        buffer_add_text(out, "The endpoint has no secret here to check it with.");
    } else if (holds && has_time) {
        buffer_add_text(out, "The signature is right.");
    } else if (holds || !mistake_find(diagnosis, out)) {
        if (sender_uses_token(sender))
            add_token_format(out, sender, diagnosis->request);
        else if (cause == signature_mismatch && !lacks_time)
            add_wrong_secret(out, verifier);
        else
            add_format(out, sender);
    }
    if (has_time)
        add_clock(out, verifier, timestamp, now_ms);
}

char *explain(const struct verifier *verifier, const struct named_verifier *others,
              size_t other_count, const struct request *request, int64_t now_ms)
{
    struct buffer out = {0}, decoded = {0};
    struct request as_signed = *request;
    const char *cause;
    if (!verify_restore_body(verifier, &as_signed, &decoded))
        buffer_add_text(&out, "The body is compressed, and decodes to more than max_body.");
    else if (verify(verifier, &as_signed, now_ms, &cause) == VERDICT_AUTHENTIC)
        buffer_add_text(&out, "It is authentic under the present settings.");
    else
        add_explanation(
            &out, &(struct diagnosis){verifier, others, other_count, &as_signed, request}, now_ms);
    buffer_release(&decoded);
    return out.data;
}
