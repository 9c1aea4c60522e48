#include "operations/endpoints/names.h"
#include "base/memory.h"
#include "rejected/rejection_files.h"
#include "store/query/counts.h"
#include "store/query/omissions.h"

enum {
    NAMES_SHOWN = 5
};

static int add_once(void *context, const char *name)
{
    char ***names = context;
    for (char **known = *names; *known; known++)
        if (strcmp(*known, name) == 0)
            return 0;
    words_add(names, memory_copy_text(name));
    return 0;
}

void names_add_spooled(char ***names, const struct spooled *spooled)
{
    const struct spooled_part *part;
    for (size_t at = 0; (part = index_next(&spooled->parts, &at));)
        add_once(names, part->endpoint);
}

char **names_known(const struct config *config, struct client *client, struct error *err)
{
    struct omissions omissions = {0}; /* The work that follows reports them. */
    char **names =
        client ? omissions_read_names(&omissions, client, err) : counts_configured_names(config);
    omissions_release(&omissions);
    if (!names)
        return NULL;

    struct spooled spooled;
    bool has_failed = spooled_read(config, SPOOLED_GLANCE, &spooled, err) < 0 ||
                      rejection_folders_each(config->state_dir, add_once, &names, err) < 0;
    names_add_spooled(&names, &spooled);
    spooled_release(&spooled);
    if (has_failed)
        words_free(names);
    return has_failed ? NULL : names;
}

const char *names_find_unmatched(char *const *names, char *const *patterns)
{
    for (char *const *pattern = patterns; pattern && *pattern; pattern++) {
        char *const *name = names;
        while (*name && !words_choose((char *[]){*pattern, NULL}, *name))
            name++;
        if (!*name)
            return *pattern;
    }
    return NULL;
}

bool names_match_path(const struct config *config, char *const *patterns, const char *name)
{
    if (words_choose(patterns, name))
        return true;
    const struct endpoint *endpoint = config_endpoint(config, name);
    for (size_t i = 0; i < config->endpoint_count; i++)
        if (endpoint_shares_path(endpoint, &config->endpoints[i]) &&
            words_choose(patterns, config->endpoints[i].name))
            return true;
    return false;
}

char **names_related(const struct config *config, char *const *patterns)
{
    char **related = memory_zeroed(sizeof *related);
    for (size_t i = 0; i < config->endpoint_count; i++) {
        const char *name = config->endpoints[i].name;
        if (!words_choose(patterns, name) && names_match_path(config, patterns, name))
            words_add(&related, memory_copy_text(name));
    }
    return related;
}

char *names_text(char *const *names)
{
    struct buffer text = {0};
    size_t count = words_count(names), shown = count > NAMES_SHOWN + 1 ? NAMES_SHOWN : count;
    buffer_add_text(&text, "");
    for (size_t i = 0; i < shown; i++)
        buffer_format(&text, "%s%s", i ? ", " : "", names[i]);
    if (shown < count)
        buffer_format(&text, " and %zu more", count - shown);
    return text.data;
}
