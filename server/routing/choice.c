#include "routing/choice.h"
#include "base/memory.h"
#include "event/record_reading.h"
#include <endian.h>

bool choice_takes_kind(const struct endpoint *endpoint, struct reading *reading, const char *type)
{
    return endpoint_has_hook(endpoint) && endpoint_takes_type(endpoint, type) &&
           (endpoint->input != INPUT_FORM || reading_is_form(reading));
}

bool choice_meets_conditions(const struct endpoint *endpoint, struct reading *reading)
{
    for (size_t i = 0; i < endpoint->condition_count; i++)
        if (!condition_holds(&endpoint->conditions[i], reading))
            return false;
    return true;
}

static struct digest read_key(const struct endpoint *endpoint, struct reading *reading)
{
    struct digest key = {0};
    struct value value;
    reading_whole_value(reading, endpoint->key->list, endpoint->key->count, &value);
    if (value.count > 0) {
        char *text = value_unique_text(&value);
        key = identity_digest(slice_of(text));
        free(text);
    }
    memcpy(key.bytes, &(uint32_t){htole32(endpoint->key_mark)}, KEY_MARK_BYTES);
    return key;
}

void choice_set_key(const struct endpoint *endpoint, struct reading *reading, struct record *record,
                    struct digest *room)
{
    if (endpoint->key)
        *room = read_key(endpoint, reading);
    record->key = (struct slice){(const char *)room->bytes, endpoint->key ? DIGEST_BYTES : 0};
}

static void start_stored(struct record_reading *event, const struct endpoint *endpoint,
                         const struct record *record)
{
    record_reading_start(event, endpoint->verifier.sender, endpoint->path_sources, record,
                         endpoint->max_body_bytes);
}

struct digest choice_key_of(const struct endpoint *keyed, const struct record *stored)
{
    struct record_reading event;
    start_stored(&event, keyed, stored);
    struct digest key = read_key(keyed, &event.reading);
    record_reading_release(&event);
    return key;
}

bool choice_takes_stored(const struct endpoint *endpoint, const struct record *stored,
                         struct record *copy, struct digest *key_room)
{
    struct record_reading event;
    start_stored(&event, endpoint, stored);
    char *type = memory_copy_slice(stored->type);
    bool takes = choice_takes_kind(endpoint, &event.reading, type) &&
                 choice_meets_conditions(endpoint, &event.reading);
    if (takes) {
        *copy = *stored;
        copy->ignored = false;
        /* One that chooses by unsigned values also holds guards of events that it has never had. */
        record_move_to(copy, endpoint, stored->guard_ttl_ms && !endpoint->chooses_by_unsigned);
        choice_set_key(endpoint, &event.reading, copy, key_room);
    }
    free(type);
    record_reading_release(&event);
    return takes;
}
