/* The settings of `forward`. An address or a header may hold a token, so no fault repeats one. */
#include "base/memory.h"
#include "base/words.h"
#include "config/readers/readers.h"
#include "config/syntax/placeholder.h"
#include <ctype.h>
#include <curl/curl.h>
#include <openssl/err.h>
#include <openssl/x509_vfy.h>
#include <unistd.h>

#define SECRET_PREFIX "whsec_"

static const char own_headers[] =
    "webhook-id webhook-timestamp webhook-signature webhook-endpoint webhook-sender "
    "webhook-event-type webhook-attempt idempotency-key content-length content-encoding "
    "transfer-encoding connection keep-alive expect upgrade te trailer";

static struct forward *forward_of(const struct loading *loading)
{
    return &loading->endpoint->hook.forward;
}

/* A file that [defaults] names for forwards is no concern of an endpoint with a hook. */
static bool needs_files(const struct loading *loading)
{
    return loading->needs & CONFIG_NEEDS_HOOKS && !loading->other_command &&
           loading->endpoint->hook.mode == HOOK_MODE_FORWARD;
}

/* giveaway marks the value itself, where the name of its file was expected. */
static int read_private(struct loading *loading, const char *value, const char *giveaway,
                        confidential_fn *use, struct error *err)
{
    if (loading->setting->source == FROM_FILE && strstr(value, giveaway))
        return error_set(err, "expected the name of a file, and not its content");
    if (loading->setting->source != FROM_TEXT && !needs_files(loading))
        return 0;
    return read_confidential(loading, value, false, use, err);
}

static char *copy_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;
    curl_url_get(url, part, &text, 0);
    char *copy = text ? memory_copy_text(text) : NULL;
    curl_free(text);
    return copy;
}

static const char *address_fault(const char *text)
{
    const char *host = strncasecmp(text, "https://", strlen("https://")) == 0 ||
                               strncasecmp(text, "http://", strlen("http://")) == 0
                           ? strchr(text, '/') + 2
                           : NULL;
    if (!host || strchr("/?#", *host))
        return "must start with https:// or http:// and a host";
    if (strstr(text, "${"))
        return "has a variable in it, which is not expanded; use the setting that ends in _env";
    for (const char *c = text; *c; c++)
        if (!isgraph((unsigned char)*c))
            return "must be ASCII with no space; write a host as xn--..., and the rest with %";
    return NULL;
}

int forward_set_address(struct forward *forward, const struct confidential *found,
                        struct error *err)
{
    const char *fault = address_fault(found->text);
    if (fault)
        return error_set(err, "%s %s", found->origin, fault);
    CURLU *url = memory_checked(curl_url());
    CURLUcode code = curl_url_set(url, CURLUPART_URL, found->text, 0);
    if (code == CURLUE_OK && !forward->url) {
        forward->url = memory_copy_text(found->text);
        forward->host = copy_part(url, CURLUPART_HOST);
        forward->path = copy_part(url, CURLUPART_PATH);
        forward->query = copy_part(url, CURLUPART_QUERY);
        forward->is_tls = found->text[strlen("http")] != ':';
    }
    curl_url_cleanup(url);
    return code ? error_set(err, "%s is not an address: %s", found->origin, curl_url_strerror(code))
                : 0;
}

static int set_address(struct loading *loading, const struct confidential *found, struct error *err)
{
    return forward_set_address(forward_of(loading), found, err);
}

int read_forward(struct loading *loading, const char *value, struct error *err)
{
    loading->endpoint->hook.mode = HOOK_MODE_FORWARD;
    return read_private(loading, value, "://", set_address, err);
}

static int add_secret(struct loading *loading, const struct confidential *found, struct error *err)
{
    struct sender *standard = sender_new_builtin("standard-webhooks");
    const char *expected;
    struct secret *secret = strncmp(found->text, SECRET_PREFIX, strlen(SECRET_PREFIX)) == 0
                                ? secret_new(standard, slice_of(found->text), &expected)
                                : NULL;
    sender_free(standard);
    if (!secret)
        return error_set(err,
                         "%s must be " SECRET_PREFIX
                         " and then base64; make one with echo " SECRET_PREFIX
                         "$(openssl rand -base64 32)",
                         found->origin);
    struct forward *forward = forward_of(loading);
    forward->secrets =
        memory_resize(forward->secrets, forward->secret_count + 1, sizeof(struct secret *));
    forward->secrets[forward->secret_count++] = secret;
    return 0;
}

int read_forward_secret(struct loading *loading, const char *value, struct error *err)
{
    return read_private(loading, value, SECRET_PREFIX, add_secret, err);
}

bool forward_sets_header(const char *name)
{
    return words_match(own_headers, name);
}

/* It may follow a word such as Bearer. */
static bool has_placeholder(struct slice value)
{
    char *text = memory_copy_slice(value);
    bool found = strstr(text, "${") || placeholder_is_in(text) ||
                 placeholder_is_in(text + strcspn(text, " ") + (strchr(text, ' ') != NULL));
    free(text);
    return found;
}

static int check_header(const char *name, struct slice value, struct error *err)
{
    if (!source_is_header_name(name) || !value.bytes)
        return error_set(err, "expected Name: value");
    if (forward_sets_header(name))
        return error_set(err, "the receiver decides %s itself", name);
    if (has_placeholder(value))
        return error_set(err, "variables are not expanded; use forward_header_file");
    for (size_t i = 0; i < value.bytes; i++)
        if (iscntrl((unsigned char)value.data[i]))
            return error_set(err, "the value of %s has a control character in it", name);
    return 0;
}

int read_forward_header(struct loading *loading, const char *value, struct error *err)
{
    struct slice rest = slice_of(value);
    char *name = memory_copy_slice(slice_trim(slice_take_until(&rest, ':')));
    rest = slice_trim(rest);
    int result = check_header(name, rest, err);
    if (result == 0)
        words_add(&forward_of(loading)->headers,
                  memory_format("%s: %.*s", name, (int)rest.bytes, rest.data));
    free(name);
    return result;
}

static int read_header_lines(struct loading *loading, const char *file, struct error *err)
{
    char *path = loading_path(loading, file);
    struct buffer text = {0};
    int result = syntax_read_file(path, &text, err);
    char *rest = result == 0 ? text.data : "", *line = NULL;
    for (unsigned number = 1; (line = syntax_take_line(&rest)); number++)
        if (*line && read_forward_header(loading, line, err) < 0)
            file_line_fault(loading, path, number, err->message);
    buffer_release(&text);
    free(path);
    return result;
}

int read_forward_header_file(struct loading *loading, const char *value, struct error *err)
{
    if (strstr(value, ": "))
        return error_set(err, "expected the name of a file, and not its content");
    if (!needs_files(loading))
        return 0;
    size_t before = words_count(forward_of(loading)->headers), faults = loading->faults.count;
    if (read_header_lines(loading, value, err) < 0)
        return -1;
    if (words_count(forward_of(loading)->headers) == before && loading->faults.count == faults)
        return error_set(err, "%s holds no header", value);
    return 0;
}

int read_forward_ca_file(struct loading *loading, const char *value, struct error *err)
{
    int result = read_file_name(loading, value, err);
    if (result < 0 || !needs_files(loading))
        return result;
    const char *path = forward_of(loading)->ca_file;
    X509_STORE *store = memory_checked(X509_STORE_new());
    if (access(path, R_OK) < 0)
        result = error_errno(err, "cannot read %s", path);
    else if (!X509_STORE_load_file(store, path))
        result = error_set(err, "%s holds no certificate in PEM form", path);
    ERR_clear_error();
    X509_STORE_free(store);
    return result;
}

void check_forward(struct loading *loading, const struct section *section)
{
    const struct hook *hook = &loading->endpoint->hook;
    bool forwards = hook->mode == HOOK_MODE_FORWARD;
    for (size_t i = 0; i < section->entry_count; i++) {
        const struct entry *entry = &section->entries[i];
        const char *fault = NULL;
        if (!forwards && strncmp(entry->name, "forward_", strlen("forward_")) == 0)
            fault = "this goes with forward, which is not set";
        else if (forwards && strcmp(entry->name, "hook_mode") == 0)
            fault = "this goes with hook, and not with forward";
        else if (hook->forward.url && !hook->forward.is_tls &&
                 strcmp(entry->name, "forward_ca_file") == 0)
            fault = "the address does not start with https://, so nothing would be checked";
        if (fault)
            entry_fault(loading, section, entry, fault);
    }
}
