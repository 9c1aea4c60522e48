#include "handlers/verify.h"
#include "handlers/signature.h"

static const char *check_timestamp(struct reading *reading, int64_t tolerance_ms, int64_t now_ms)
{
    int64_t number;
    const char *cause = reading_timestamp(reading, &number);
    if (cause)
        return cause;
    /* In the sender's unit: a timestamp in seconds stands for the whole of its second. */
    int64_t unit_ms = reading->sender->timestamp_unit_ms;
    int64_t age_ms = (now_ms / unit_ms - number) * unit_ms;
    if (age_ms > tolerance_ms)
        return "the timestamp is too old";
    return -age_ms > tolerance_ms ? "the timestamp is in the future" : NULL;
}

static enum verdict judge(const struct verifier *verifier, struct reading *reading, int64_t now_ms,
                          const char **cause)
{
    const struct sources *timestamp = &verifier->sender->timestamp;
    /* A timestamp in the body waits for the signature, so that a stranger's body is not scanned. */
    bool in_body = timestamp->count && timestamp->list[0].kind == SOURCE_JSON &&
                   !message_has(verifier->sender, PIECE_TIMESTAMP);
    if (timestamp->count && !in_body &&
        (*cause = check_timestamp(reading, verifier->tolerance_ms, now_ms)))
        return VERDICT_TIMESTAMP;
    if (!signature_check(reading, verifier->secrets, verifier->secret_count, cause))
        return VERDICT_SIGNATURE;
    if (in_body && (*cause = check_timestamp(reading, verifier->tolerance_ms, now_ms)))
        return VERDICT_TIMESTAMP;
    return VERDICT_AUTHENTIC;
}

enum verdict verify(const struct verifier *verifier, const struct request *request, int64_t now_ms,
                    const char **cause)
{
    struct reading reading;
    reading_start(&reading, verifier->sender, request);
    enum verdict verdict = judge(verifier, &reading, now_ms, cause);
    reading_release(&reading);
    return verdict;
}

int64_t verify_signed_ms(const struct sender *sender, const struct request *request,
                         int64_t otherwise_ms)
{
    struct reading reading;
    int64_t number;
    reading_start(&reading, sender, request);
    bool has_one = !reading_timestamp(&reading, &number);
    reading_release(&reading);
    return has_one ? number * sender->timestamp_unit_ms : otherwise_ms;
}
