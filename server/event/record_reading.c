#include "event/record_reading.h"
#include "base/memory.h"

void record_reading_start(struct record_reading *event, const struct sender *sender,
                          const struct source_set *set, const struct record *record,
                          int64_t max_body_bytes)
{
    struct request *request = &event->request;
    *request = (struct request){.body = record->body, .query = record->query};
    request->headers = request_split_headers(record->headers, &request->header_count);
    reading_start(&event->reading, sender, set, request, max_body_bytes);
}

void record_reading_release(struct record_reading *event)
{
    reading_release(&event->reading);
    free((void *)event->request.headers);
}

const struct sender *record_sender(const struct record *record, const struct config *config,
                                   const struct endpoint *endpoint, struct sender **made)
{
    if (endpoint && slice_is(record->sender, sender_name(endpoint->verifier.sender)))
        return endpoint->verifier.sender;
    for (size_t i = 0; i < config->sender_count; i++)
        if (slice_is(record->sender, sender_name(config->senders[i])))
            return config->senders[i];
    if (!*made || !slice_is(record->sender, sender_name(*made))) {
        char *name = memory_copy_slice(record->sender);
        sender_free(*made);
        *made = sender_new_builtin(name);
        free(name);
    }
    return *made;
}
