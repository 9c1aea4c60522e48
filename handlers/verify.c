#include "handlers/verify.h"
#include "handlers/formats/compression.h"
#include "handlers/message.h"
#include "handlers/signature.h"

bool verify_restore_body(const struct verifier *verifier, struct request *request,
                         struct buffer *room)
{
    if (!verifier->sender->signs_decoded)
        return true;
    enum decoding decoding =
        compression_decode(request->body, (size_t)verifier->max_body_bytes, room);
    if (decoding == DECODING_DONE)
        request->body = buffer_slice(room);
    return decoding != DECODING_TOO_LARGE;
}

static const char *read_timestamp(const struct sender *sender, const struct request *request,
                                  int64_t max_body_bytes, int64_t *number)
{
    struct reading reading;
    reading_start(&reading, sender, NULL, request, max_body_bytes);
    const char *cause = message_timestamp(&reading, number);
    reading_release(&reading);
    return cause;
}

static const char *check_timestamp(const struct verifier *verifier, const struct request *request,
                                   int64_t max_body_bytes, int64_t now_ms)
{
    int64_t number;
    const char *cause = read_timestamp(verifier->sender, request, max_body_bytes, &number);
    if (cause)
        return cause;
    /* In the sender's unit: a timestamp in seconds stands for the whole of its second. */
    int64_t unit_ms = description_unit_ms(verifier->sender);
    int64_t age_ms = (now_ms / unit_ms - number) * unit_ms;
    if (age_ms > verifier->tolerance_ms)
        return "the timestamp is too old";
    return -age_ms > verifier->tolerance_ms ? "the timestamp is in the future" : NULL;
}

enum verdict verify(const struct verifier *verifier, const struct request *request, int64_t now_ms,
                    const char **cause)
{
    const struct sources *timestamp = &verifier->sender->timestamp;
    /* A timestamp in the body waits for the signature, so that a stranger's body is not read. */
    bool in_body = timestamp->count && source_is_in_body(timestamp->list) &&
                   !description_signs(verifier->sender, PIECE_TIMESTAMP);
    if (timestamp->count && !in_body && (*cause = check_timestamp(verifier, request, 0, now_ms)))
        return VERDICT_TIMESTAMP;
    if (!signature_check(verifier, request, cause))
        return VERDICT_SIGNATURE;
    *cause = in_body ? check_timestamp(verifier, request, verifier->max_body_bytes, now_ms) : NULL;
    return *cause ? VERDICT_TIMESTAMP : VERDICT_AUTHENTIC;
}

int64_t verify_signed_ms(const struct verifier *verifier, const struct request *request,
                         int64_t otherwise_ms)
{
    int64_t number;
    if (read_timestamp(verifier->sender, request, verifier->max_body_bytes, &number))
        return otherwise_ms;
    return number * description_unit_ms(verifier->sender);
}
