#include "config/config.h"
#include "base/memory.h"
#include "base/text.h"
#include "config/settings.h"
#include "os/cgroup.h"
#include <errno.h>
#include <libgen.h>
#include <sys/param.h>
#include <unistd.h>

static const char *find_file(struct error *err)
{
    static const char *const usual[] = {"receiver.conf", "/etc/webhook-receiver/receiver.conf"};
    const char *named = getenv("WEBHOOK_RECEIVER_CONFIG");
    if (named && *named)
        return named;
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (access(usual[i], F_OK) == 0 || errno != ENOENT)
            return usual[i];
    error_set(err, "no configuration: found neither ./%s nor %s; name one with -c FILE", usual[0],
              usual[1]);
    return NULL;
}

/* Links are not resolved: a reload must follow one that now leads to a new release. */
static int locate(struct config *config, const char *file, struct error *err)
{
    char *here = *file == '/' ? memory_copy_text("/") : getcwd(NULL, 0);
    if (!here)
        return error_errno(err, "cannot find %s", file);
    config->file = path_within(here, file);
    free(here);
    char *copy = memory_copy_text(config->file);
    config->folder = memory_copy_text(dirname(copy));
    free(copy);
    return 0;
}

static void read_endpoint(struct loading *loading, struct endpoint *endpoint,
                          const struct section *section, const struct section *defaults)
{
    const char *name = section ? section->name : "";
    *endpoint = (struct endpoint){.name = memory_copy_text(name),
                                  .path = memory_format("/%s", name),
                                  .path_in_any_case = true};
    hook_inherit_environment(&endpoint->hook);
    loading->endpoint = endpoint;
    section_read(loading, endpoint_settings, section, defaults);
    loading->endpoint = NULL;
}

/* A fault in [defaults] must show even where every endpoint gives its own value. */
static void check_defaults(struct loading *loading, const struct section *defaults)
{
    unsigned needs = loading->needs;
    struct endpoint unused;
    loading->needs = 0;
    read_endpoint(loading, &unused, NULL, defaults);
    endpoint_release(&unused);
    loading->needs = needs;
}

static void read_endpoints(struct loading *loading, const struct document *document)
{
    struct config *config = loading->config;
    const struct section *defaults = document_section(document, SECTION_DEFAULTS, "");
    check_defaults(loading, defaults);
    config->endpoints = memory_resize(NULL, document->section_count, sizeof *config->endpoints);
    for (size_t i = 0; i < document->section_count; i++)
        if (document->sections[i]->kind == SECTION_ENDPOINT)
            read_endpoint(loading, &config->endpoints[config->endpoint_count++],
                          document->sections[i], defaults);
    /* Going backwards leaves the endpoints of each path in the order of the file. */
    for (size_t i = config->endpoint_count; i-- > 0;) {
        struct endpoint *endpoint = &config->endpoints[i];
        index_put(&config->by_name, endpoint->name, endpoint);
        endpoint->next_on_path = index_put(&config->by_path, endpoint->path, endpoint);
    }
    for (size_t i = 0; i < config->endpoint_count; i++) {
        loading->endpoint = &config->endpoints[i];
        const struct section *section =
            document_section(document, SECTION_ENDPOINT, loading->endpoint->name);
        check_secrets(loading, section);
        check_dedup_ttl(loading, section);
        check_public_url(loading, section);
        check_route(loading, section);
    }
    loading->endpoint = NULL;
}

/* A rewrite can briefly double what Redis takes, and uploads and hooks need room beside it. */
static void fit_memory(struct config *config, const struct section *server)
{
    int64_t limit = config_has_private_redis(config) ? cgroup_memory_limit() : INT64_MAX;
    int64_t most = MAX(MIN(limit / 2, (limit - config->upload_bytes) / 3 * 2), limit / 4);
    if (config->memory_bytes <= most)
        return;
    config->memory_asked_bytes = section_entry(server, "memory") ? config->memory_bytes : 0;
    config->memory_bytes = most;
}

static void read_text(struct loading *loading, char *text)
{
    struct document *document = &loading->document;
    *document = document_parse(text, &loading->faults);
    for (size_t i = 0; i < document->section_count; i++)
        if (document->sections[i]->kind == SECTION_SENDER)
            senders_describe(loading, document->sections[i]);
        else
            section_check_names(loading, document->sections[i]);

    const struct section *server = document_section(document, SECTION_SERVER, "");
    section_read(loading, server_settings, server, NULL);
    read_endpoints(loading, document);
    check_listeners(loading, server);
    check_ca_file(loading, server);
    check_upload_memory(loading, server);
    fit_memory(loading->config, server);
    if (loading->config->endpoint_count == 0 && loading->faults.count == 0)
        faults_add(&loading->faults, 1, "there is no [endpoint NAME] section");
    index_release(&loading->senders);
    document_release(document);
}

const struct config *config_load(const char *file, unsigned needs, struct buffer *faults)
{
    struct config *config = memory_zeroed(sizeof *config);
    config->references = 1;
    struct loading loading = {.needs = needs, .config = config};
    struct buffer text = {0};
    struct error err;

    file = file ? file : find_file(&err);
    bool sound =
        file && locate(config, file, &err) == 0 && syntax_read_file(file, &text, &err) == 0;
    if (sound) {
        read_text(&loading, text.data);
        explicit_bzero(text.data, text.bytes);
        sound = loading.faults.count == 0;
        faults_report(&loading.faults, file, faults);
    } else {
        text_add_visible(faults, slice_of(err.message), "");
        buffer_add_text(faults, "\n");
    }
    buffer_release(&text);
    if (sound)
        return config;
    config_release(config);
    return NULL;
}

const struct config *config_retain(const struct config *config)
{
    ((struct config *)config)->references++;
    return config;
}

void config_release(const struct config *retained)
{
    struct config *config = (struct config *)retained;
    if (!config || --config->references > 0)
        return;
    for (size_t i = 0; i < config->endpoint_count; i++)
        endpoint_release(&config->endpoints[i]);
    for (size_t i = 0; i < config->sender_count; i++)
        sender_free(config->senders[i]);
    index_release(&config->by_name);
    index_release(&config->by_path);
    redis_location_release(&config->redis);
    address_release(&config->listen);
    address_release(&config->admin_listen);
    free(config->endpoints);
    free(config->senders);
    free(config->trusted_proxies);
    free(config->redis_prefix);
    free(config->state_dir);
    free(config->admin_token);
    free(config->folder);
    free(config->file);
    free(config);
}

const struct endpoint *config_endpoint(const struct config *config, const char *name)
{
    return index_get(&config->by_name, name);
}
