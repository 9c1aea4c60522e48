/* The scanner on any bytes. What it passes must read the same in every other JSON style. */
#include "base/memory.h"
#include "base/text.h"
#include "handlers/explain/restyle.h"
#include "handlers/formats/json.h"

static bool same_text(struct slice a, struct slice b)
{
    char *decoded[2];
    bool same = slice_equal(json_text(a, &decoded[0]), json_text(b, &decoded[1]));
    free(decoded[0]);
    free(decoded[1]);
    return same;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static const struct {
        size_t from;
        const char *step;
    } steps[] = {{0, "id"}, {0, "a"}, {2, "id"}, {2, "a"}, {4, "a"}, {2, "1"}, {6, "id"}};
    struct json_paths paths = {0};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        json_paths_add(&paths, steps[i].from, slice_of(steps[i].step));
    struct slice text = {(const char *)data, bytes};
    struct slice found[COUNT_OF(steps) + 1], again[COUNT_OF(steps) + 1];
    struct buffer styled = {0}, strict = {0};
    if (json_find(text, &paths, found) && restyle(text, bytes % restyle_count, &styled)) {
        json_add_strict(&strict, found[0]);
        if (!json_find(buffer_slice(&styled), &paths, again) ||
            !json_is_valid(buffer_slice(&strict)) || !text_is_utf8(buffer_slice(&strict)))
            abort();
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            if (!same_text(found[i + 1], again[i + 1]) ||
                !slice_equal(found[i + 1], json_get(found[steps[i].from], slice_of(steps[i].step))))
                abort();
    }
    buffer_release(&styled);
    buffer_release(&strict);
    json_paths_release(&paths);
    return 0;
}
