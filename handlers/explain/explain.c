#include "handlers/explain/explain.h"
#include "base/units.h"
#include "handlers/signature.h"
#include <inttypes.h>
#include <stdlib.h>

static void add_source(struct buffer *out, const struct sender *sender, const struct source *source)
{
    if (source->kind == SOURCE_ITEM)
        buffer_format(out, "the %s= entry of the %s header", source->name,
                      sender->signature_headers.list[0].name);
    else
        buffer_format(out, source->kind == SOURCE_JSON ? "the body's %s" : "the %s header",
                      source->name);
}

/* Says what a request of this format looks like. */
static void add_format(struct buffer *out, const struct sender *sender)
{
    buffer_format(out, "The %s format has, once each, %s<%s> in ", sender->name, sender->prefix,
                  sender->encoding == ENCODING_HEX ? "hex" : "base64");
    add_source(out, sender, sender->signature_headers.list);
    if (sender_has_timestamp(sender)) {
        buffer_format(out, ", unix %s in ",
                      sender->timestamp_unit_ms == 1 ? "milliseconds" : "seconds");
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
    int64_t unit_ms = verifier->sender->timestamp_unit_ms;
    int64_t age_ms = (now_ms / unit_ms - number) * unit_ms;
    if (llabs(age_ms) <= verifier->tolerance_ms)
        return;
    buffer_add_text(out, out->bytes ? " " : "");
    if (unit_ms == 1000 && is_about(number, now_ms)) {
        buffer_add_text(out, "The timestamp is in milliseconds, and must be in seconds.");
    } else if (unit_ms == 1 && is_about(number, now_ms / 1000)) {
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
    const char *form = NULL;
    for (size_t i = 0; i < verifier->secret_count && !form; i++)
        form = secret_doubt(verifier->sender, verifier->secrets[i]);
    if (form)
        buffer_format(out, " Ours is not of the usual form: %s.", form);
}

char *explain(const struct verifier *verifier, const struct named_verifier *others,
              size_t other_count, const struct request *request, int64_t now_ms)
{
    struct buffer out = {0};
    const char *cause;
    if (verify(verifier, request, now_ms, &cause) == VERDICT_AUTHENTIC) {
        buffer_add_text(&out, "It is authentic under the present settings.");
        return out.data;
    }

    struct reading reading;
    int64_t timestamp = 0;
    reading_start(&reading, verifier->sender, request);
    bool has_time =
        sender_has_timestamp(verifier->sender) && !reading_timestamp(&reading, &timestamp);
    bool lacks_time = sender_has_timestamp(verifier->sender) && !has_time;
    bool holds = signature_check(&reading, verifier->secrets, verifier->secret_count, &cause);
    reading_release(&reading);

    if (verifier->secret_count == 0) {
        buffer_add_text(&out, "The endpoint has no secret here to check it with.");
    } else if (holds && has_time) {
        buffer_add_text(&out, "The signature is right.");
    } else if (holds ||
               !mistake_find(&(struct diagnosis){verifier, others, other_count, request}, &out)) {
        if (cause == signature_mismatch && !lacks_time)
            add_wrong_secret(&out, verifier);
        else
            add_format(&out, verifier->sender);
    }
    if (has_time)
        add_clock(&out, verifier, timestamp, now_ms);
    return out.data;
}
