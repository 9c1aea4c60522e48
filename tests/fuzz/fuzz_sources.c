/* Any source on any body. The input is a line with the source, and then the body, which is also the
 * query string. A set must not change what is found, and a form must be strict JSON. */
#include "base/memory.h"
#include "base/text.h"
#include "handlers/form.h"
#include "handlers/formats/compression.h"
#include "handlers/formats/rfc3339.h"

static bool collect(void *context, struct slice text)
{
    buffer_add_slice(context, text);
    buffer_add_text(context, "\n");
    return false;
}

static struct buffer read_all(const struct sender *sender, const struct source_set *set,
                              const struct sources *sources, struct slice body)
{
    struct request request = {.body = body, .query = body};
    struct reading reading;
    struct buffer found = {0}, form = {0};
    struct value value;
    reading_start(&reading, sender, set, &request, 1 << 16);
    for (size_t i = 0; i < sources->count; i++)
        reading_any(&reading, &sources->list[i], collect, &found);
    reading_whole_value(&reading, sources->list, sources->count, &value);
    char *text = value_unique_text(&value);
    buffer_add_text(&found, text);
    if (!text_is_utf8(slice_of(text)) || !form_write(&reading, &form) ||
        !json_is_valid(buffer_slice(&form)) || !text_is_utf8(buffer_slice(&form)) ||
        strcspn(form.data, "\n") != form.bytes)
        abort();
    free(text);
    buffer_release(&form);
    reading_release(&reading);
    return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    const struct sender_setting settings[] = {{"signature_header", "S"},
                                              {"json_field", "payload"},
                                              {"form_fields", bytes % 2 ? "body" : "json:a.b"},
                                              {"form_name", "json:a.id json:id"},
                                              {"form_meta_prefix", "_"},
                                              {"form_test", "json:test"}};
    struct slice body = {(const char *)data, bytes}, line = slice_take_until(&body, '\n');
    char *written = bytes ? memory_copy_slice(line) : NULL;
    struct sources sources;
    rfc3339_parse(line, &(int64_t){0});
    compression_name(body);
    if (written &&
        sources_parse(written, SOURCES_OF_CONDITION, &sources, &(struct error){0}) == 0) {
        struct sender *sender = sender_new("fuzzed", settings, COUNT_OF(settings), NULL, NULL);
        struct source_set *set = source_set_new(sender);
        source_set_add(set, sources.list, sources.count);
        struct buffer with = read_all(sender, set, &sources, body);
        struct buffer without = read_all(sender, NULL, &sources, body);
        if (!slice_equal(buffer_slice(&with), buffer_slice(&without)))
            abort();
        buffer_release(&with);
        buffer_release(&without);
        source_set_free(set);
        sender_free(sender);
    }
    free(written);
    return 0;
}
