/* The settings of [server] that need more than a plain value. */
#include "base/memory.h"
#include "base/units.h"
#include "base/words.h"
#include "config/readers/readers.h"
#include <errno.h>
#include <unistd.h>

int read_proxies(struct loading *loading, const char *value, struct error *err)
{
    static const struct {
        const char *name, *networks;
    } aliases[] = {
        {"none", ""},
        {"loopback", "127.0.0.0/8 ::1"},
        {"private", "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7"},
    };
    struct config *config = loading->config;
    int result = 0;
    char **words = words_split(value, BLANKS ",");
    for (char **word = words; *word && result == 0; word++) {
        size_t i = 0;
        while (i < COUNT_OF(aliases) && strcasecmp(*word, aliases[i].name) != 0)
            i++;
        config->trusted_proxies = memory_resize(
            config->trusted_proxies, config->trusted_proxy_count + 1, sizeof(struct network));
        if (i < COUNT_OF(aliases))
            result = read_proxies(loading, aliases[i].networks, err);
        else if (!network_parse(*word, &config->trusted_proxies[config->trusted_proxy_count++]))
            result = error_set(err,
                               "\"%s\" is not an address, a network such as 10.0.0.0/8, "
                               "loopback, private or none",
                               *word);
    }
    words_free(words);
    return result;
}

void check_listeners(struct loading *loading, const struct section *server)
{
    const struct config *config = loading->config;
    char *public = address_text(&config->listen), *admin = address_text(&config->admin_listen);
    bool any_port = config->listen.port && strcmp(config->listen.port, "0") == 0;
    if (*admin && !any_port && strcmp(public, admin) == 0)
        section_fault(loading, server, "admin_listen", "admin_listen must differ from listen");
    free(public);
    free(admin);
}

void check_ca_file(struct loading *loading, const struct section *server)
{
    const struct redis_location *redis = &loading->config->redis;
    if (!redis->ca_file || !(loading->needs & CONFIG_NEEDS_REDIS))
        return;
    if (!redis->tls)
        section_fault(loading, server, "redis_ca_file",
                      "redis_ca_file needs a rediss:// URL; without one nothing is encrypted");
    else if (access(redis->ca_file, R_OK) < 0)
        section_fault(loading, server, "redis_ca_file", "redis_ca_file: cannot read %s: %s",
                      redis->ca_file, strerror(errno));
}

/* A body that max_body allows must fit, so the default grows to hold it. */
void check_upload_memory(struct loading *loading, const struct section *server)
{
    struct config *config = loading->config;
    const struct endpoint *largest = NULL;
    for (size_t i = 0; i < config->endpoint_count && config->upload_bytes; i++)
        if (config->endpoints[i].max_body_bytes > config->upload_bytes) {
            largest = &config->endpoints[i];
            config->upload_bytes = largest->max_body_bytes;
        }
    if (largest && section_entry(server, "upload_memory"))
        section_fault(loading, server, "upload_memory",
                      "upload_memory is below the max_body of endpoint %s (%s)", largest->name,
                      units_size_text(largest->max_body_bytes).text);
}
