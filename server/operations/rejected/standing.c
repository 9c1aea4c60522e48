#include "operations/rejected/standing.h"
#include "base/memory.h"
#include "handlers/identify.h"

struct standing standing_of(const struct config *config, const struct recovered *recovered,
                            const struct rejection *rejection)
{
    struct standing standing = {.event = recovered_find(recovered, rejection->id)};
    standing.result = standing.event ? REVERIFY_RECOVERED : reverify(config, rejection);
    if (standing.result == REVERIFY_STALE) {
        const struct verifier *verifier = &config_endpoint(config, rejection->endpoint)->verifier;
        int64_t signed_ms = verify_signed_ms(verifier, &rejection->request, rejection->received_ms);
        standing.clock_error_ms = llabs(signed_ms - rejection->received_ms);
    }
    return standing;
}

int standing_parse(const char *list, unsigned *standings, struct error *err)
{
    struct slice rest = slice_of(list);
    do {
        struct slice name = slice_trim(slice_take_until(&rest, ','));
        enum reverify_result result = 0;
        while (result < REVERIFY_RESULTS && !slice_is_any_case(name, reverify_result_name(result)))
            result++;
        if (result == REVERIFY_RESULTS)
            return error_set(err,
                             "there is no standing \"%.*s\"; there are authentic, stale, refused, "
                             "unknown and recovered",
                             (int)name.bytes, name.data);
        *standings |= 1U << result;
    } while (rest.bytes);
    return 0;
}

/* The notes hold no id, since a sender chooses it and `erase` would have to find it there. */
char *standing_event_id(const struct config *config, const struct rejection *rejection,
                        struct standing standing)
{
    const struct endpoint *endpoint =
        standing.event ? config_endpoint(config, standing.event->endpoint) : NULL;
    if (!endpoint)
        return NULL;
    struct reading reading;
    struct identity identity = {0};
    reading_start(&reading, endpoint->verifier.sender, NULL, &rejection->request,
                  endpoint->max_body_bytes);
    identify(&endpoint->verifier, &reading, &identity);
    char *id = memory_copy_text(identity.id);
    identity_release(&identity);
    reading_release(&reading);
    return id;
}

char *standing_explain(const struct config *config, const struct rejection *rejection,
                       struct standing standing)
{
    return standing.event ? memory_format("It was found authentic, and its event is at %s.",
                                          standing.event->endpoint)
                          : reverify_explain(config, rejection);
}
