/* Which of a path's events an endpoint takes, and what it reads from them. */
#include "base/memory.h"
#include "base/words.h"
#include "config/readers/readers.h"
#include <sys/param.h>
#include <xxhash.h>

/* NULL while [defaults] are read alone, since each endpoint may have another. */
static const struct sender *sender_of(const struct loading *loading)
{
    return *loading->endpoint->name ? loading->endpoint->verifier.sender : NULL;
}

int read_events(struct loading *loading, const char *value, struct error *err)
{
    char **patterns = loading->endpoint->events = words_split(value, BLANKS ",");
    bool is_list = *value == '[' && value[strlen(value) - 1] == ']';
    if (!*patterns || is_list || strpbrk(value, "\"';|"))
        return error_set(err, "expected patterns with spaces between, as in page.published form.*");
    const struct sender *sender = sender_of(loading);
    for (; sender && *patterns; patterns++)
        if (strcmp(*patterns, "*") != 0 && !sender_may_send(sender, *patterns))
            faults_add(&loading->warnings, loading->place,
                       "warning: events: %s matches no type that %s is known to have: %s",
                       *patterns, sender_name(sender), sender_types(sender));
    return 0;
}

int read_condition(struct loading *loading, const char *value, struct error *err)
{
    struct endpoint *endpoint = loading->endpoint;
    struct condition condition;
    if (condition_parse(value, &condition, err) < 0)
        return -1;
    endpoint->conditions =
        memory_resize(endpoint->conditions, endpoint->condition_count + 1, sizeof condition);
    endpoint->conditions[endpoint->condition_count++] = condition;
    return sender_of(loading) ? sender_check_source(sender_of(loading), &condition.source, err) : 0;
}

int read_key(struct loading *loading, const char *value, struct error *err)
{
    if (strcasecmp(value, "none") == 0)
        return 0;
    struct sources *key = loading->endpoint->key = memory_zeroed(sizeof *key);
    loading->endpoint->key_mark = MAX((uint32_t)XXH3_64bits(value, strlen(value)), 1);
    int result = sources_parse(value, SOURCES_OF_ENDPOINT, key, err);
    for (size_t i = 0; result == 0 && sender_of(loading) && i < key->count; i++)
        result = sender_check_source(sender_of(loading), &key->list[i], err);
    return result;
}

int read_input(struct loading *loading, const char *value, struct error *err)
{
    if (read_choice(loading, value, err) < 0)
        return -1;
    const struct sender *sender = sender_of(loading);
    if (loading->endpoint->input == INPUT_FORM && sender && !sender_has_forms(sender))
        return error_set(err, "sender %s has no form submissions", sender_name(sender));
    return 0;
}

void check_choice(struct loading *loading, const struct section *section)
{
    static const char *const settings[] = {"events", "when", "key", "input"};
    for (size_t i = 0; i < COUNT_OF(settings) && !endpoint_has_hook(loading->endpoint); i++) {
        const struct entry *entry = section_entry(section, settings[i]);
        if (entry)
            faults_add(&loading->warnings, entry->place,
                       "warning: [%s] has no hook, so its %s does nothing; give it to the "
                       "endpoints that take from it",
                       section->title, entry->name);
    }
}

/* The endpoints at a path share one set, so that one pass over a body serves them all. */
void choice_add_sources(struct loading *loading)
{
    struct endpoint *endpoint = loading->endpoint;
    const struct sender *sender = endpoint->verifier.sender;
    if (!sender || (!endpoint->key && endpoint->condition_count == 0))
        return;
    struct endpoint *first = config_first_on_path(loading->config, endpoint);
    if (!first->path_sources)
        first->path_sources = source_set_new(sender);
    for (size_t i = 0; i < endpoint->condition_count; i++)
        source_set_add(first->path_sources, &endpoint->conditions[i].source, 1);
    if (endpoint->key)
        source_set_add(first->path_sources, endpoint->key->list, endpoint->key->count);
}
