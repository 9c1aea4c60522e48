/* Any "name=value" lines as a [sender] section: either it is refused with a fault, or it can make,
 * sign, judge and explain a delivery. */
#include "base/memory.h"
#include "handlers/explain/explain.h"
#include "handlers/handshake.h"
#include "handlers/identify.h"
#include "handlers/sample/sample.h"
#include "tests/unit/secret_for.h"

static void count_fault(void *context, const char *setting, const char *message)
{
    (void)setting;
    *(size_t *)context += *message != '\0';
}

static void exercise(const struct sender *sender, struct secret *secret)
{
    const int64_t now_ms = 1700000000000;
    struct sample sample;
    struct signed_request sent;
    struct identity identity;
    sample_make(sender, "a.b.c", now_ms, (unsigned char[SAMPLE_RANDOM_BYTES]){1}, &sample);
    struct verifier verifier = verifier_for(sender, &secret);
    sign(&verifier, buffer_slice(&sample.body), &sample.facts, &sent);
    free(explain(&verifier, NULL, 0, &sent.request, now_ms));
    struct reading reading;
    struct handshake handshake;
    reading_start(&reading, sender, NULL, &sent.request, verifier.max_body_bytes);
    identify(&verifier, &reading, &identity);
    if (handshake_answer(&verifier, &reading, VERDICT_AUTHENTIC, &handshake))
        free(handshake.reply);
    reading_release(&reading);
    identity_release(&identity);
    signed_request_release(&sent);
    sample_release(&sample);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = memory_format("%.*s", (int)bytes, bytes ? (const char *)data : ""), *rest = text;
    struct sender_setting settings[32];
    size_t count = 0, faults = 0;
    for (char *line; count < COUNT_OF(settings) && (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, "=");
        if (line && !strcasestr(name, "pattern")) /* those would only fuzz the C library */
            settings[count++] = (struct sender_setting){name, line};
    }
    struct sender *sender = sender_new("fuzzed", settings, count, count_fault, &faults);
    free(text);
    if ((sender == NULL) != (faults > 0))
        abort();
    if (sender) {
        struct secret *secret = secret_for(sender);
        exercise(sender, secret);
        secret_free(secret);
    }
    sender_free(sender);
    return 0;
}
