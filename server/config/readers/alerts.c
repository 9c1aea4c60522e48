/* The settings that only [alerts] has. Its hook is read as an endpoint's is. */
#include "base/units.h"
#include "base/words.h"
#include "config/readers/readers.h"

enum {
    LEAST_REMIND_MS = 1000
};

int read_problem_kinds(struct loading *loading, const char *value, struct error *err)
{
    char **words = words_split(value, " \t,");
    int result = words_count(words) ? 0 : error_set(err, "the value is empty");
    for (char **word = words; result == 0 && word && *word; word++) {
        enum problem_kind kind = problem_kind_named(slice_of(*word));
        if (strcmp(*word, "*") == 0)
            loading->config->alerts.kinds = (1U << ALERTED_KINDS) - 1;
        else if (kind < ALERTED_KINDS)
            loading->config->alerts.kinds |= 1U << kind;
        else
            result = error_set(
                err,
                "\"%s\" is not * or one of: dead stuck paused refused silent full store damaged",
                *word);
    }
    words_free(words);
    return result;
}

int read_remind(struct loading *loading, const char *value, struct error *err)
{
    int64_t *ms = &loading->config->alerts.remind_ms;
    if (!units_parse_duration(value, ms) || (*ms && *ms < LEAST_REMIND_MS))
        return error_set(
            err, "\"%s\" is not a duration of at least 1s, such as 12h, or 0 for never", value);
    return 0;
}

static int set_heartbeat(struct loading *loading, const struct confidential *found,
                         struct error *err)
{
    return forward_set_address(&loading->config->alerts.heartbeat, found, err);
}

int read_heartbeat(struct loading *loading, const char *value, struct error *err)
{
    if (loading->setting->source == FROM_FILE && strstr(value, "://"))
        return error_set(err, "expected the name of a file, and not its content");
    if (loading->setting->source != FROM_TEXT && !(loading->needs & CONFIG_NEEDS_ALERTS))
        return 0;
    return read_confidential(loading, value, false, set_heartbeat, err);
}

void check_alerts(struct loading *loading, const struct section *section)
{
    static const char *const targets[] = {"hook",           "forward",   "forward_env",
                                          "forward_file",   "heartbeat", "heartbeat_env",
                                          "heartbeat_file", NULL};
    const char *const *given = targets;
    while (*given && !section_entry(section, *given))
        given++;
    if (!*given)
        section_fault(loading, section, NULL, "needs a hook, a forward or a heartbeat");
    check_forward(loading, section);
}
