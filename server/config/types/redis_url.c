#include "config/types/redis_url.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/words.h"
#include "config/syntax/syntax.h"
#include "handlers/formats/codec.h"

static const struct scheme {
    const char *start, *port;
    bool tls, sentinel;
} schemes[] = {
    {"redis://", "6379", false, false},
    {"rediss://", "6379", true, false},
    {"redis+sentinel://", "26379", false, true},
};

/* Leaves *out NULL for empty text. */
static int percent_decode(const char *text, char **out, struct error *err)
{
    if (!text || !*text)
        return 0;
    char *next = *out = memory_zeroed(strlen(text) + 1);
    for (; *text; text++) {
        int high = *text == '%' ? hex_digit(text[1]) : 0;
        int low = *text == '%' && high >= 0 ? hex_digit(text[2]) : 0;
        if (*text == '%' && (high < 0 || low < 0 || high + low == 0))
            return error_set(err, "a %% in the URL must start an escape; write %%25 for itself");
        *next++ = (char)(*text == '%' ? high * 16 + low : *text);
        text += *text == '%' ? 2 : 0;
    }
    return 0;
}

/* Takes [[user:]password@] off the front. The last @ ends it, so a password may hold any. */
static int take_credentials(char **rest, struct redis_location *location, struct error *err)
{
    char *at = strrchr(*rest, '@'), *password = *rest;
    if (!at)
        return 0;
    *at = 0;
    *rest = at + 1;
    const char *user = strchr(password, ':') ? strsep(&password, ":") : NULL;
    if (percent_decode(user, &location->user, err) < 0 ||
        percent_decode(password, &location->password, err) < 0)
        return -1;
    return location->user && !location->password ? error_set(err, "the password is empty") : 0;
}

static int read_database(const char *text, struct redis_location *location, struct error *err)
{
    if (text && *text &&
        (!units_parse_count(text, &location->database) || location->database > INT32_MAX))
        return error_set(err, "the URL may end in a database number, and nothing else");
    return 0;
}

static int read_hosts(const char *text, const struct scheme *scheme,
                      struct redis_location *location, struct error *err)
{
    char **hosts = words_split(text, BLANKS ",");
    size_t count = words_count(hosts);
    int result = 0;
    if (count == 0)
        result = error_set(err, "the URL names no host");
    else if (count > 1 && !scheme->sentinel)
        result = error_set(err, "only a redis+sentinel:// URL may name several hosts");
    location->addresses = memory_resize(NULL, count, sizeof *location->addresses);
    for (size_t i = 0; i < count && result == 0; i++) {
        const char *colon = strrchr(hosts[i], ':');
        bool has_port = colon && !strchr(colon, ']');
        char *both =
            has_port ? memory_copy_text(hosts[i]) : memory_format("%s:%s", hosts[i], scheme->port);
        if (address_parse_host(both, &location->addresses[location->address_count++], err) < 0)
            result = error_set(err, "the URL's host is not host, host:port or [v6]:port");
        free(both);
    }
    words_free(hosts);
    return result;
}

static int read_network(char *rest, const struct scheme *scheme, struct redis_location *location,
                        struct error *err)
{
    location->tls = scheme->tls;
    if (take_credentials(&rest, location, err) < 0 ||
        read_hosts(strsep(&rest, "/"), scheme, location, err) < 0)
        return -1;
    if (scheme->sentinel && percent_decode(strsep(&rest, "/"), &location->sentinel_master, err) < 0)
        return -1;
    if (scheme->sentinel && !location->sentinel_master)
        return error_set(err, "name the primary after the sentinels, as in .../mymaster");
    return read_database(rest, location, err);
}

/* unix:PATH, or unix://[[user:]password@]/PATH; either may end in ?db=N. */
static int read_unix(char *rest, const char *folder, struct redis_location *location,
                     struct error *err)
{
    if (strncmp(rest, "//", 2) == 0) {
        rest += 2;
        if (take_credentials(&rest, location, err) < 0)
            return -1;
    }
    const char *path = strsep(&rest, "?");
    if (rest && strncmp(rest, "db=", strlen("db=")) != 0)
        return error_set(err, "only ?db=N may follow the socket's path");
    location->addresses = memory_zeroed(sizeof *location->addresses);
    location->address_count = 1;
    if (address_parse_unix(path, folder, location->addresses, err) < 0)
        return error_set(err, "the socket's path is empty, or longer than the system allows");
    return read_database(rest ? rest + strlen("db=") : NULL, location, err);
}

int redis_url_parse(const char *url, const char *folder, struct redis_location *location,
                    struct error *err)
{
    char *copy = memory_copy_text(url);
    int result = error_set(err, "expected redis://[user:password@]host[:port][/db], rediss://..., "
                                "unix:PATH or redis+sentinel://host:port,host:port/master");
    if (strncasecmp(url, "unix:", strlen("unix:")) == 0)
        result = read_unix(copy + strlen("unix:"), folder, location, err);
    for (const struct scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++)
        if (strncasecmp(url, scheme->start, strlen(scheme->start)) == 0)
            result = read_network(copy + strlen(scheme->start), scheme, location, err);
    explicit_bzero(copy, strlen(url));
    free(copy);
    return result;
}

void redis_location_release(struct redis_location *location)
{
    for (size_t i = 0; i < location->address_count; i++)
        address_release(&location->addresses[i]);
    free(location->addresses);
    free(location->sentinel_master);
    free(location->user);
    free(location->password);
    free(location->ca_file);
    *location = (struct redis_location){0};
}
