#include "config/endpoints.h"
#include "base/memory.h"
#include "base/nearest.h"
#include "config/settings.h"

/* The section that `from` names, if that is one to take from. */
static const struct section *find_source(const struct document *document,
                                         const struct section *section, const char *name,
                                         struct error *err)
{
    const struct section *source = document_section(document, SECTION_ENDPOINT, name);
    if (source == section) {
        error_set(err, "an endpoint cannot take from itself");
    } else if (source && section_entry(source, "from")) {
        error_set(err, "%s takes from another itself; name the endpoint that has the path",
                  source->name);
    } else if (source) {
        return source;
    } else {
        struct nearest nearest = {.typed = name};
        for (size_t i = 0; i < document->section_count; i++)
            if (document->sections[i]->kind == SECTION_ENDPOINT && document->sections[i] != section)
                nearest_consider(&nearest, document->sections[i]->name);
        error_set(err, "there is no endpoint \"%s\"%s", name, nearest_hint(&nearest).text);
    }
    return NULL;
}

/* Whether an endpoint is a source decides what it inherits, so this comes before all reading. */
static void link_to_source(struct loading *loading, struct endpoint *endpoint,
                           const struct section *section)
{
    const struct entry *entry = section_entry(section, "from");
    if (!entry)
        return;
    struct error err;
    char *name = syntax_value(entry->written, SYNTAX_PLAIN, &err);
    const struct section *found =
        name && *name ? find_source(&loading->document, section, name, &err) : NULL;
    if (found) {
        struct endpoint *source = index_get(&loading->config->by_name, found->name);
        endpoint->from = source;
        endpoint->next_destination = source->first_destination;
        source->first_destination = endpoint;
    } else if (name && *name) {
        entry_fault(loading, section, entry, err.message);
    }
    free(name);
}

static struct endpoint endpoint_named(const char *name, const struct section *section)
{
    return (struct endpoint){.name = memory_copy_text(name),
                             .folder = memory_copy_text(section->place.file->folder),
                             .path = memory_format("/%s", name),
                             .path_in_any_case = true};
}

static void read_endpoint(struct loading *loading, const struct section *section)
{
    hook_inherit_environment(&loading->endpoint->hook);
    section_read(loading, endpoint_settings, section);
}

/* A fault in [defaults] must show even where every endpoint gives its own value. */
static void check_defaults(struct loading *loading, const struct section *defaults)
{
    unsigned needs = loading->needs;
    struct endpoint unused = endpoint_named("", defaults);
    loading->needs = 0;
    loading->endpoint = &unused;
    read_endpoint(loading, defaults);
    loading->endpoint = NULL;
    loading->needs = needs;
    endpoint_release(&unused);
}

static void read_own_path(struct loading *loading, const struct section *section)
{
    if (section_entry(section, "from"))
        return;
    read_endpoint(loading, section);
    check_secrets(loading, section);
    check_dedup_ttl(loading, section);
    check_public_url(loading, section);
}

static void read_destination(struct loading *loading, const struct section *section)
{
    if (section_entry(section, "from"))
        read_endpoint(loading, section);
}

static void check_endpoint(struct loading *loading, const struct section *section)
{
    if (!section_entry(section, "from"))
        check_route(loading, section);
    check_choice(loading, section);
    check_forward(loading, section);
}

static const struct section *section_of(const struct loading *loading,
                                        const struct endpoint *endpoint)
{
    return document_section(&loading->document, SECTION_ENDPOINT, endpoint->name);
}

static void for_each_endpoint(struct loading *loading, check_fn *step)
{
    unsigned needs = loading->needs;
    for (size_t i = 0; i < loading->config->endpoint_count; i++) {
        loading->endpoint = &loading->config->endpoints[i];
        if (loading->needed_hook && strcasecmp(loading->needed_hook, loading->endpoint->name) == 0)
            loading->needs |= CONFIG_NEEDS_HOOKS;
        step(loading, section_of(loading, loading->endpoint));
        loading->needs = needs;
    }
    loading->endpoint = NULL;
}

/* Both lists are built backwards, which leaves them in the order of the file. */
void endpoints_read(struct loading *loading)
{
    struct config *config = loading->config;
    const struct document *document = &loading->document;
    config->endpoints = memory_resize(NULL, document->section_count, sizeof *config->endpoints);
    for (size_t i = 0; i < document->section_count; i++) {
        const struct section *section = document->sections[i];
        if (section->kind == SECTION_DEFAULTS)
            check_defaults(loading, section);
        if (section->kind != SECTION_ENDPOINT)
            continue;
        struct endpoint *endpoint = &config->endpoints[config->endpoint_count++];
        *endpoint = endpoint_named(section->name, section);
        index_put(&config->by_name, endpoint->name, endpoint);
    }
    for (size_t i = config->endpoint_count; i-- > 0;)
        link_to_source(loading, &config->endpoints[i], section_of(loading, &config->endpoints[i]));
    for_each_endpoint(loading, read_own_path);
    for_each_endpoint(loading, read_destination);
    for (size_t i = config->endpoint_count; i-- > 0;) {
        struct endpoint *endpoint = &config->endpoints[i];
        if (!endpoint->from)
            endpoint->next_on_path = index_put(&config->by_path, endpoint->path, endpoint);
    }
    for_each_endpoint(loading, check_endpoint);
    if (loading->other_command)
        for_each_endpoint(loading, hook_replace);
    if (loading->faults.count == 0)
        choice_prepare(config);
}

void endpoints_read_alerts(struct loading *loading)
{
    const struct section *section = document_section(&loading->document, SECTION_ALERTS, "");
    if (!section)
        return;
    unsigned needs = loading->needs;
    const char *other_command = loading->other_command;
    loading->needs = needs & CONFIG_NEEDS_ALERTS ? CONFIG_NEEDS_ALERTS | CONFIG_NEEDS_HOOKS : 0;
    loading->other_command = NULL;
    loading->endpoint = &loading->config->alerts.target;
    *loading->endpoint = endpoint_named("alerts", section);
    loading->endpoint->concurrency = 1;
    hook_inherit_environment(&loading->endpoint->hook);
    section_read(loading, alert_settings, section);
    check_alerts(loading, section);
    loading->endpoint = NULL;
    loading->other_command = other_command;
    loading->needs = needs;
}
