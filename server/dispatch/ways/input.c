#include "dispatch/ways/input.h"
#include "base/memory.h"
#include "event/record_reading.h"
#include "handlers/form.h"
#include <ctype.h>

/* A value that went past these would make each attempt fail. */
enum {
    HEADER_BYTES = 2048,
    ALL_HEADERS_BYTES = 4096,      /* some servers take only 8 KB of headers */
    ALL_VARIABLES_BYTES = 1 << 20, /* Linux usually gives a new program 2 MB */
    STAND_IN_BYTES = 256,          /* a shorter value would gain nothing by one */
};

bool input_is_needed(const struct endpoint *endpoint)
{
    return endpoint->input == INPUT_FORM || endpoint->hook.pass_count > 0;
}

bool input_fits_header(struct slice value)
{
    if (value.bytes > HEADER_BYTES || slice_trim(value).bytes != value.bytes)
        return false;
    for (size_t i = 0; i < value.bytes; i++)
        if (iscntrl((unsigned char)value.data[i]))
            return false;
    return true;
}

static void read_values(struct hook_input *input, const struct hook *hook, struct reading *reading)
{
    static const int64_t rooms[] = {[HOOK_MODE_EXEC] = ALL_VARIABLES_BYTES,
                                    [HOOK_MODE_WORKER] = INT64_MAX,
                                    [HOOK_MODE_FORWARD] = ALL_HEADERS_BYTES};
    int64_t room = rooms[hook->mode];
    for (size_t i = 0; i < hook->pass_count; i++) {
        const struct pass_rule *pass = &hook->passes[i];
        struct value value;
        reading_whole_value(reading, pass->sources.list, pass->sources.count, &value);
        char *text = value_text(&value);
        int64_t bytes = (int64_t)strlen(text);
        if ((bytes > room && bytes > STAND_IN_BYTES) ||
            (hook->mode == HOOK_MODE_FORWARD && !input_fits_header(slice_of(text)))) {
            free(text);
            text = value_stand_in(&value);
        }
        room -= (int64_t)strlen(text);
        input->values[input->value_count++] = (struct passed_value){pass->name, text};
    }
}

struct hook_input *input_new(const struct config *config, const struct endpoint *endpoint,
                             const struct record *record)
{
    const struct hook *hook = &endpoint->hook;
    struct sender *made = NULL;
    const struct sender *today = endpoint->verifier.sender;
    const struct sender *sender = record_sender(record, config, endpoint, &made);
    struct record_reading event;
    record_reading_start(&event, sender ? sender : today,
                         sender == today ? hook->passed_sources : NULL, record,
                         endpoint->max_body_bytes);

    struct hook_input *input =
        memory_zeroed(sizeof *input + hook->pass_count * sizeof *input->values);
    input->record = *record;
    read_values(input, hook, &event.reading);
    if (endpoint->input == INPUT_FORM && form_write(&event.reading, &input->form)) {
        input->record.body = buffer_slice(&input->form);
        input->record.content_type = slice_of("application/json");
    } else if (endpoint->input == INPUT_FORM) {
        input_free(input);
        input = NULL;
    }
    record_reading_release(&event);
    sender_free(made);
    return input;
}

void input_free(struct hook_input *input)
{
    if (!input)
        return;
    for (size_t i = 0; i < input->value_count; i++)
        free(input->values[i].text);
    buffer_release(&input->form);
    free(input);
}
