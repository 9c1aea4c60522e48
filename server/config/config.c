#include "config/config.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/words.h"
#include "config/endpoints.h"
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

static void read_document(struct loading *loading)
{
    const struct document *document = &loading->document;
    const struct section *server = document_section(document, SECTION_SERVER, "");
    include_is_new(loading, loading->config->file);
    section_read(loading, server_settings, server); /* adds the included files' sections */
    for (size_t i = 0; i < document->section_count; i++)
        if (document->sections[i]->kind == SECTION_SENDER)
            senders_describe(loading, document->sections[i]);
        else
            section_check_names(loading, document->sections[i]);

    endpoints_read(loading);
    endpoints_read_alerts(loading);
    check_sandboxes(loading);
    check_listeners(loading, server);
    check_ca_file(loading, server);
    check_upload_memory(loading, server);
    fit_memory(loading->config, server);
    if (loading->config->endpoint_count == 0 && loading->faults.count == 0 &&
        !section_entry(server, "include"))
        faults_add(&loading->faults, (struct place){document->files[0], 1},
                   "there is no [endpoint NAME] section");
}

static void loading_release(struct loading *loading)
{
    index_release(&loading->senders);
    index_release(&loading->files_read);
    words_free(loading->file_identities);
    document_release(&loading->document);
}

static const struct config *load(const char *file, struct loading loading, struct buffer *faults)
{
    struct config *config = memory_zeroed(sizeof *config);
    config->references = 1;
    loading.config = config;
    struct error err;

    file = file ? file : find_file(&err);
    bool sound = file && locate(config, file, &err) == 0 &&
                 document_read(&loading.document, config->file, file, &loading.faults, &err) == 0;
    if (sound) {
        read_document(&loading);
        sound = loading.faults.count == 0;
        faults_report(&loading.faults, faults);
        faults_report(&loading.warnings, &config->warnings);
    } else {
        text_add_visible(faults, slice_of(err.message), "");
        buffer_add_text(faults, "\n");
    }
    loading_release(&loading);
    if (sound)
        return config;
    config_release(config);
    return NULL;
}

const struct config *config_load(const char *file, unsigned needs, struct buffer *faults)
{
    return load(file, (struct loading){.needs = needs}, faults);
}

const struct config *config_load_hook(const char *file, const char *endpoint, const char *command,
                                      struct buffer *faults)
{
    return load(file, (struct loading){.needed_hook = endpoint, .other_command = command}, faults);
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
    endpoint_release(&config->alerts.target);
    forward_release(&config->alerts.heartbeat);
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
    protections_release(&config->hidden);
    words_free(config->included);
    buffer_release(&config->warnings);
    free(config->folder);
    free(config->file);
    free(config);
}

const struct endpoint *config_endpoint(const struct config *config, const char *name)
{
    return index_get(&config->by_name, name);
}
