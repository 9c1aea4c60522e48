#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "config/readers/loading.h"
#include "config/types/redis_url.h"
#include <errno.h>
#include <libgen.h>
#include <stdatomic.h>
#include <unistd.h>

struct counted {
    struct config config; /* first, so that each points to the other */
    struct senders senders;
    atomic_uint references;
};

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

static void check_listeners(struct loading *loading, const struct section *server)
{
    const struct config *config = loading->config;
    char *public = address_text(&config->listen), *admin = address_text(&config->admin_listen);
    bool any_port = config->listen.port && strcmp(config->listen.port, "0") == 0;
    if (*admin && !any_port && strcmp(public, admin) == 0)
        section_fault(loading, server, "admin_listen", "admin_listen must differ from listen");
    free(public);
    free(admin);
}

static void check_ca_file(struct loading *loading, const struct section *server)
{
    const struct redis_location *redis = &loading->config->redis;
    if (!redis->ca_file || !(loading->needs & CONFIG_NEEDS_REDIS))
        return;
    struct error err;
    if (!redis->tls)
        error_set(&err, "redis_ca_file needs a rediss:// URL; without one nothing is encrypted");
    else if (access(redis->ca_file, R_OK) < 0)
        error_errno(&err, "redis_ca_file: cannot read %s", redis->ca_file);
    else
        return;
    section_fault(loading, server, "redis_ca_file", err.message);
}

/* A body that max_body allows must fit: the default grows to hold it. */
static void fit_uploads(struct loading *loading, const struct section *server)
{
    struct config *config = loading->config;
    const struct endpoint *largest = config->endpoints;
    for (size_t i = 0; i < config->endpoint_count; i++)
        if (config->endpoints[i].max_body_bytes > largest->max_body_bytes)
            largest = &config->endpoints[i];
    if (!config->endpoint_count || !config->upload_bytes ||
        largest->max_body_bytes <= config->upload_bytes)
        return;
    config->upload_bytes = largest->max_body_bytes;
    if (!section_entry(server, "upload_memory"))
        return;
    struct error err;
    error_set(&err, "upload_memory is below the max_body of endpoint %s (%s)", largest->name,
              units_size_text(largest->max_body_bytes).text);
    section_fault(loading, server, "upload_memory", err.message);
}

static void read_text(struct loading *loading, char *text)
{
    struct document *document = &loading->document;
    *document = document_parse(text, &loading->faults);
    for (size_t i = 0; i < document->section_count; i++) {
        if (document->sections[i].kind == SECTION_SENDER)
            senders_describe(loading, &document->sections[i]);
        else
            section_check_names(loading, &document->sections[i]);
    }

    const struct section *server = document_section(document, SECTION_SERVER, "");
    section_read(loading, server_settings, server, NULL);
    endpoints_read(loading);
    check_listeners(loading, server);
    check_ca_file(loading, server);
    fit_uploads(loading, server);
    if (loading->config->endpoint_count == 0 && loading->faults.count == 0)
        faults_add(&loading->faults, 1, "there is no [endpoint NAME] section");
    document_release(document);
}

const struct config *config_load(const char *file, unsigned needs, struct buffer *faults)
{
    struct counted *counted = memory_zeroed(sizeof *counted);
    counted->references = 1;
    struct config *config = &counted->config;
    struct loading loading = {.needs = needs, .config = config, .senders = &counted->senders};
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
    ((struct counted *)config)->references++;
    return config;
}

static void destroy(struct counted *counted)
{
    struct config *config = &counted->config;
    for (size_t i = 0; i < config->endpoint_count; i++)
        endpoint_release(&config->endpoints[i]);
    free(config->endpoints);
    senders_release(&counted->senders);
    redis_location_release(&config->redis);
    address_release(&config->listen);
    address_release(&config->admin_listen);
    free(config->trusted_proxies);
    free(config->redis_prefix);
    free(config->state_dir);
    free(config->admin_token);
    free(config->folder);
    free(config->file);
    free(counted);
}

void config_release(const struct config *config)
{
    struct counted *counted = (struct counted *)config;
    if (counted && --counted->references == 0)
        destroy(counted);
}

const struct endpoint *config_endpoint(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->endpoint_count; i++)
        if (strcasecmp(config->endpoints[i].name, name) == 0)
            return &config->endpoints[i];
    return NULL;
}

const struct sender *config_sender(const struct config *config, size_t index)
{
    const struct senders *senders = &((const struct counted *)config)->senders;
    return index < senders->count ? senders->list[index] : NULL;
}
