/* Endpoints: their paths and event patterns, and the rules that span several settings. */
#include "base/memory.h"
#include "base/units.h"
#include "base/words.h"
#include "config/readers/loading.h"
#include "config/types/retry.h"
#include <fnmatch.h>

void config_clean_path(char *path)
{
    char *out = path;
    for (const char *in = path; *in; in++)
        if (*in != '/' || (in[1] != '/' && (in[1] || out == path)))
            *out++ = *in;
    *out = 0;
}

bool endpoint_serves_path(const struct endpoint *endpoint, const char *clean_path)
{
    return (endpoint->path_in_any_case ? strcasecmp : strcmp)(endpoint->path, clean_path) == 0;
}

bool endpoint_shares_path(const struct endpoint *a, const struct endpoint *b)
{
    return a && b && (endpoint_serves_path(a, b->path) || endpoint_serves_path(b, a->path));
}

bool endpoint_takes_type(const struct endpoint *endpoint, const char *type)
{
    for (char *const *pattern = endpoint->events; *pattern; pattern++)
        if (strcmp(*pattern, "*") == 0 || fnmatch(*pattern, type, 0) == 0)
            return true;
    return false;
}

int read_path(struct loading *loading, const struct setting *setting, const char *value,
              struct error *err)
{
    (void)setting;
    size_t bytes = strcspn(value, "?");
    if (*value != '/')
        return error_set(err, "must start with /, as in /webhooks/pages: the part after the host");
    if (strcspn(value, BLANKS "%#*") < bytes)
        return error_set(err, "is matched as it stands, and cannot hold a space, %%, # or *");
    struct endpoint *endpoint = loading->endpoint;
    free(endpoint->path);
    endpoint->path = memory_checked(strndup(value, bytes));
    endpoint->path_in_any_case = false;
    config_clean_path(endpoint->path);
    return 0;
}

int read_events(struct loading *loading, const struct setting *setting, const char *value,
                struct error *err)
{
    (void)setting;
    char **patterns = loading->endpoint->events = words_split(value, BLANKS ",");
    bool is_list = *value == '[' && value[strlen(value) - 1] == ']';
    if (!*patterns || is_list || strpbrk(value, "\"';|"))
        return error_set(err, "expected patterns with spaces between, as in page.published form.*");
    return 0;
}

static void check_secrets(struct loading *loading, const struct section *section)
{
    for (const struct setting *setting = endpoint_settings; setting->name; setting++)
        if (setting->read == read_secret && section_entry(section, setting->name))
            return;
    if (!loading->endpoint->optional)
        section_fault(loading, section, NULL, "needs a secret, secret_env or secret_file");
}

/* A request can be sent again for as long as its timestamp passes, so its id must outlast that. */
static void check_dedup_ttl(struct loading *loading, const struct section *section)
{
    const struct endpoint *endpoint = loading->endpoint;
    int64_t least_ms = 2 * endpoint->verifier.tolerance_ms;
    if (!endpoint->verifier.sender || endpoint->dedup_ttl_ms >= least_ms)
        return;
    struct error err;
    error_set(&err,
              "dedup_ttl is %s, but must be at least twice tolerance (%s), or a replay "
              "could run again",
              units_duration_text(endpoint->dedup_ttl_ms).text, units_duration_text(least_ms).text);
    section_fault(loading, section, section_entry(section, "dedup_ttl") ? "dedup_ttl" : "tolerance",
                  err.message);
}

static int check_path(const struct config *config, const struct endpoint *endpoint,
                      struct error *err)
{
    if (endpoint_serves_path(endpoint, "/healthz"))
        return error_set(err, "path /healthz is the health check's; give another");
    for (const struct endpoint *other = config->endpoints; other < endpoint; other++) {
        const struct sender *ours = endpoint->verifier.sender, *theirs = other->verifier.sender;
        if (endpoint_shares_path(endpoint, other) && ours && theirs && ours != theirs)
            return error_set(err,
                             "path %s is also that of endpoint %s, whose sender is %s; endpoints "
                             "that share a path need the same sender",
                             endpoint->path, other->name, sender_name(theirs));
    }
    return 0;
}

static void read_endpoint(struct loading *loading, struct endpoint *endpoint,
                          const struct section *section, const struct section *defaults)
{
    const char *name = section ? section->name : "";
    *endpoint = (struct endpoint){
        .name = memory_copy_text(name),
        .path = memory_format("/%s", name),
        .path_in_any_case = true,
    };
    hook_inherit_environment(&endpoint->hook);
    loading->endpoint = endpoint;
    section_read(loading, endpoint_settings, section, defaults);
}

/* So that a fault in [defaults] shows even where every endpoint gives its own value. */
static void check_defaults(struct loading *loading, const struct section *defaults)
{
    unsigned needs = loading->needs;
    struct endpoint unused;
    loading->needs = 0;
    read_endpoint(loading, &unused, NULL, defaults);
    endpoint_release(&unused);
    loading->needs = needs;
    loading->endpoint = NULL;
}

void endpoints_read(struct loading *loading)
{
    struct config *config = loading->config;
    const struct document *document = &loading->document;
    const struct section *defaults = document_section(document, SECTION_DEFAULTS, "");
    check_defaults(loading, defaults);

    config->endpoints = memory_resize(NULL, document->section_count, sizeof *config->endpoints);
    for (size_t i = 0; i < document->section_count; i++) {
        const struct section *section = &document->sections[i];
        if (section->kind != SECTION_ENDPOINT)
            continue;
        struct endpoint *endpoint = &config->endpoints[config->endpoint_count++];
        struct error err;
        read_endpoint(loading, endpoint, section, defaults);
        check_secrets(loading, section);
        check_dedup_ttl(loading, section);
        if (check_path(config, endpoint, &err) < 0)
            section_fault(loading, section, "path", err.message);
    }
    loading->endpoint = NULL;
}

void endpoint_release(struct endpoint *endpoint)
{
    for (size_t i = 0; i < endpoint->verifier.secret_count; i++)
        secret_free(endpoint->verifier.secrets[i]);
    free(endpoint->verifier.secrets);
    free(endpoint->name);
    free(endpoint->path);
    words_free(endpoint->events);
    hook_release(&endpoint->hook);
    retry_free(endpoint->retry);
}
