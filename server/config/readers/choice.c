/* Which of a path's events an endpoint takes, and what it reads from them. */
#include "base/memory.h"
#include "base/words.h"
#include "config/readers/readers.h"
#include "handlers/identify.h"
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

static bool chooses_by_unsigned(const struct endpoint *endpoint)
{
    const struct sender *sender = endpoint->verifier.sender;
    for (size_t i = 0; i < endpoint->condition_count; i++)
        if (identify_replay_can_change(sender, &endpoint->conditions[i].source, 1))
            return true;
    bool reads_type = endpoint->input == INPUT_FORM || !endpoint_takes_type(endpoint, "");
    return reads_type && identify_replay_can_change_type(sender);
}

/* The endpoints at a path share one set, so that one pass over a body serves them all. */
static struct endpoint *owner_of_sources(const struct config *config,
                                         const struct endpoint *endpoint)
{
    const struct endpoint *first = index_get(&config->by_path, endpoint->path);
    while (first->verifier.sender != endpoint->verifier.sender)
        first = first->next_on_path;
    return index_get(&config->by_name, first->name);
}

static void add_sources(const struct config *config, const struct endpoint *endpoint)
{
    if (!endpoint->key && endpoint->condition_count == 0 && endpoint->input == INPUT_BODY)
        return;
    struct endpoint *owner = owner_of_sources(config, endpoint);
    if (!owner->owns_path_sources)
        owner->path_sources = source_set_new(endpoint->verifier.sender);
    owner->owns_path_sources = true;
    for (size_t i = 0; i < endpoint->condition_count; i++)
        source_set_add(owner->path_sources, &endpoint->conditions[i].source, 1);
    if (endpoint->key)
        source_set_add(owner->path_sources, endpoint->key->list, endpoint->key->count);
    if (endpoint->input == INPUT_FORM)
        source_set_add(owner->path_sources, &(struct source){.kind = SOURCE_FORM}, 1);
}

void choice_prepare(struct config *config)
{
    struct endpoint *end = config->endpoints + config->endpoint_count;
    for (struct endpoint *endpoint = config->endpoints; endpoint < end; endpoint++) {
        endpoint->chooses_by_unsigned = chooses_by_unsigned(endpoint);
        add_sources(config, endpoint);
    }
    for (struct endpoint *endpoint = config->endpoints; endpoint < end; endpoint++)
        endpoint->path_sources = owner_of_sources(config, endpoint)->path_sources;
}
