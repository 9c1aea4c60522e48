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

static int explain_unknown(const char *name, bool in_server, struct error *err)
{
    if (find_setting(in_server ? endpoint_settings : server_settings, name))
        return error_set(err, "unknown setting here; it belongs in %s",
                         in_server ? "[endpoint NAME] or [defaults]" : "[server]");
    struct nearest nearest = {.typed = name};
    for (const struct setting *each = in_server ? server_settings : endpoint_settings; each->name;
         each++)
        nearest_consider(&nearest, each->name);
    return error_set(err, "unknown setting%s", nearest_hint(&nearest).text);
}

static int check_name(const struct section *section, const struct entry *entry, struct error *err)
{
    bool in_server = section->kind == SECTION_SERVER;
    const struct setting *settings = in_server ? server_settings : endpoint_settings;
    const struct setting *setting = find_setting(settings, entry->name);
    if (!setting)
        return explain_unknown(entry->name, in_server, err);
    if (setting->not_inherited && section->kind == SECTION_DEFAULTS)
        return error_set(err, "each endpoint must give its own");
    for (const struct setting *rival = settings; rival->name && !setting->repeats; rival++) {
        if (rival != setting &&
            !(rival->group && setting->group && strcmp(rival->group, setting->group) == 0))
            continue;
        const struct entry *first = section_entry(section, rival->name);
        if (first && first < entry && rival == setting)
            return error_set(err, "repeated; the first is on line %u", first->line);
        if (first && first < entry)
            return error_set(err, "give this or %s on line %u, not both", first->name, first->line);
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
    loading->line = entry->line;
    int result = *value || setting->may_be_empty ? setting->read(loading, value, err)
                                                 : error_set(err, "the value is empty");
    explicit_bzero(value, strlen(value));
    free(value);
    return result;
}

/* Returns whether the section gives it. */
static bool read_setting(struct loading *loading, const struct setting *setting,
                         const struct section *section)
{
    struct error err;
    bool given = false;
    for (size_t i = 0; section && i < section->entry_count; i++) {
        const struct entry *entry = &section->entries[i];
        if (strcmp(entry->name, setting->name) != 0 || (given && !setting->repeats))
            continue;
        given = true;
        if (read_entry(loading, setting, entry, &err) < 0)
            entry_fault(loading, section, entry, err.message);
    }
    return given;
}

void section_read(struct loading *loading, const struct setting *settings,
                  const struct section *section, const struct section *defaults)
{
    for (const struct setting *setting = settings; setting->name; setting++) {
        struct error err;
        loading->setting = setting;
        if (read_setting(loading, setting, section) ||
            (!setting->not_inherited && read_setting(loading, setting, defaults)))
            continue;
        if (setting->required && section)
            faults_add(&loading->faults, section->line, "[%s] needs a %s", section->title,
                       setting->name);
        else if (setting->preset && setting->read(loading, setting->preset, &err) < 0)
            abort(); /* a fault in the table */
    }
}
