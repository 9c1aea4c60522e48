/* The scanner on any bytes. What it passes must read the same in every other JSON style. */
#include "base/memory.h"
#include "handlers/explain/restyle.h"
#include "handlers/formats/json.h"

static const char *const paths[] = {"id", "a.id", "a.a.a", "a"};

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
    struct slice text = {(const char *)data, bytes}, found[COUNT_OF(paths)], again[COUNT_OF(paths)];
    struct buffer styled = {0};
    if (json_find(text, paths, COUNT_OF(paths), found) &&
        restyle(text, bytes % restyle_count, &styled)) {
        if (!json_find(buffer_slice(&styled), paths, COUNT_OF(paths), again))
            abort();
        for (size_t i = 0; i < COUNT_OF(paths); i++)
            if (!same_text(found[i], again[i]))
                abort();
    }
    buffer_release(&styled);
    return 0;
}
