/* Reads a section by a table of settings. */
#include "base/memory.h"
#include "base/nearest.h"
#include "config/settings.h"

static const struct setting *find_setting(const struct setting *settings, const char *name)
{
    for (; settings->name; settings++)
        if (strcmp(settings->name, name) == 0)
            return settings;
    return NULL;
}

static const struct {
    const struct setting *settings;
    const char *title;
} homes[SECTION_KINDS] = {
    [SECTION_SERVER] = {server_settings, "[server]"},
    [SECTION_DEFAULTS] = {endpoint_settings, "[endpoint NAME] or [defaults]"},
    [SECTION_ENDPOINT] = {endpoint_settings, "[endpoint NAME] or [defaults]"},
    [SECTION_ALERTS] = {alert_settings, "[alerts]"},
};

static int explain_unknown(const char *name, const struct setting *settings, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        if (homes[i].settings && find_setting(homes[i].settings, name))
            return error_set(err, "unknown setting here; it belongs in %s", homes[i].title);
    struct nearest nearest = {.typed = name};
    for (; settings->name; settings++)
        nearest_consider(&nearest, settings->name);
    return error_set(err, "unknown setting%s", nearest_hint(&nearest).text);
}

static bool are_rivals(const struct setting *a, const struct setting *b)
{
    return a == b || (a->group && b->group && strcmp(a->group, b->group) == 0);
}

static int check_name(const struct section *section, const struct entry *entry, struct error *err)
{
    const struct setting *settings = homes[section->kind].settings;
    const struct setting *setting = find_setting(settings, entry->name);
    if (!setting)
        return explain_unknown(entry->name, settings, err);
    if (setting->not_inherited && section->kind == SECTION_DEFAULTS)
        return error_set(err, "each endpoint must give its own");
    if (setting->shared && section->kind == SECTION_ENDPOINT && section_entry(section, "from"))
        return error_set(err, "an endpoint with from has its source's; set it there");
    for (const struct setting *rival = settings; rival->name && !setting->repeats; rival++) {
        if (!are_rivals(rival, setting))
            continue;
        const struct entry *first = section_entry(section, rival->name);
        if (first && first < entry && rival == setting)
            return error_set(err, "repeated; the first is on line %u", first->place.line);
        if (first && first < entry)
            return error_set(err, "give this or %s on line %u, not both", first->name,
                             first->place.line);
    }
    return 0;
}

void section_check_names(struct loading *loading, const struct section *section)
{
    struct error err;
    for (size_t i = 0; section && i < section->entry_count; i++)
        if (check_name(section, &section->entries[i], &err) < 0)
            entry_fault(loading, section, &section->entries[i], err.message);
}

static int read_entry(struct loading *loading, const struct setting *setting,
                      const struct entry *entry, struct error *err)
{
    char *value = syntax_value(entry->written, setting->syntax, err);
    if (!value)
        return -1;
    loading->place = entry->place;
    int result = *value || setting->may_be_empty ? setting->read(loading, value, err)
                                                 : error_set(err, "the value is empty");
    explicit_bzero(value, strlen(value));
    free(value);
    return result;
}

static void read_setting(struct loading *loading, const struct setting *setting,
                         const struct section *section)
{
    struct error err;
    bool given = false;
    for (size_t i = 0; i < section->entry_count; i++) {
        const struct entry *entry = &section->entries[i];
        if (strcmp(entry->name, setting->name) != 0 || (given && !setting->repeats))
            continue;
        given = true;
        if (read_entry(loading, setting, entry, &err) < 0)
            entry_fault(loading, section, entry, err.message);
    }
}

static bool gives(const struct section *section, const struct setting *settings,
                  const struct setting *setting)
{
    if (!setting->group)
        return section_entry(section, setting->name) != NULL;
    while (settings->name &&
           !(are_rivals(settings, setting) && section_entry(section, settings->name)))
        settings++;
    return settings->name != NULL;
}

void section_read(struct loading *loading, const struct setting *settings,
                  const struct section *section)
{
    bool may_lack_hook =
        (loading->endpoint && loading->endpoint->first_destination) || settings == alert_settings;
    bool is_destination = section_entry(section, "from") != NULL;
    for (const struct setting *setting = settings; setting->name; setting++) {
        if (setting->shared && is_destination)
            continue;
        bool is_spared = setting->delivers && may_lack_hook;
        const struct section *giver = section;
        while (giver && !gives(giver, settings, setting))
            giver = setting->not_inherited || is_spared ? NULL : giver->defaults;

        struct error err;
        loading->setting = setting;
        loading->place = section ? section->place : (struct place){loading->document.files[0], 1};
        if (giver)
            read_setting(loading, setting, giver);
        else if (setting->required && !is_spared && section && section->kind != SECTION_DEFAULTS)
            section_fault(loading, section, NULL, "needs a %s%s", setting->name,
                          setting->delivers ? " or a forward" : "");
        else if (setting->preset && setting->read(loading, setting->preset, &err) < 0)
            abort(); /* a fault in the table */
    }
}
