#include "config/types/retry.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/words.h"
#include <string.h>

enum {
    MAX_REPEATS = 1000000
};

struct step {
    int64_t wait_ms, repeats;
};

struct retry {
    size_t count;
    struct step steps[];
};

static int parse_step(char *word, struct step *step, struct error *err)
{
    char *repeats = word;
    const char *wait = strsep(&repeats, "*");
    if (!units_parse_duration(wait, &step->wait_ms))
        return error_set(err, "\"%s\" is not a duration; write waits as 10s 1m 1h*24, or none",
                         wait);
    step->repeats = 1;
    if (repeats && (!units_parse_count(repeats, &step->repeats) || step->repeats < 1 ||
                    step->repeats > MAX_REPEATS))
        return error_set(err, "%s* needs a count from 1 to %d right after it", wait, MAX_REPEATS);
    return 0;
}

struct retry *retry_new(const char *text, struct error *err)
{
    char **words = words_split(text, " \t,");
    size_t count = words_count(words);
    struct retry *retry = memory_zeroed(sizeof *retry + count * sizeof(struct step));
    retry->count = count == 1 && strcasecmp(words[0], "none") == 0 ? 0 : count;
    int result = count ? 0 : error_set(err, "expected waits such as 10s 1m 1h*24, or none");
    for (size_t i = 0; i < retry->count && result == 0; i++)
        result = parse_step(words[i], &retry->steps[i], err);
    words_free(words);
    if (result == 0)
        return retry;
    free(retry);
    return NULL;
}

int64_t retry_wait_ms(const struct retry *retry, int64_t attempt, uint32_t random_bits)
{
    for (const struct step *step = retry->steps; step < retry->steps + retry->count; step++) {
        if (attempt <= step->repeats)
            return step->wait_ms + random_bits % (step->wait_ms / 10 + 1);
        attempt -= step->repeats;
    }
    return -1;
}
