/* Confidential values: from the file itself, the environment or a file of their own. */
#include "base/memory.h"
#include "config/readers/readers.h"
#include <ctype.h>
#include <errno.h>

enum {
    MIN_TOKEN_BYTES = 16
};

struct confidential {
    struct buffer held;
    const char *text; /* trimmed; NULL unless it was found */
    bool absent;      /* not there yet, as opposed to there and unusable */
    char *origin;     /* for messages */
};

static void confidential_release(struct confidential *found)
{
    if (found->held.data)
        explicit_bzero(found->held.data, found->held.bytes);
    buffer_release(&found->held);
    free(found->origin);
}

static int fetch_variable(const char *name, struct confidential *found, struct error *err)
{
    if (name[syntax_variable_name_bytes(name)] || (syntax_looks_secret(name) && !getenv(name)))
        return error_set(err, "expected the name of an environment variable, with no $ before it, "
                              "and not its value");
    found->origin = memory_format("the environment variable %s", name);
    const char *text = getenv(name);
    found->absent = !text;
    if (!text)
        return error_set(err, "%s is not set", found->origin);
    buffer_add_text(&found->held, text);
    return 0;
}

static int fetch_file(char *path, const char *written, struct confidential *found,
                      struct error *err)
{
    found->origin = path;
    if (syntax_read_file(path, &found->held, err) == 0)
        return 0;
    found->absent = errno == ENOENT;
    if (found->absent && syntax_looks_secret(written))
        return error_set(err, "no such file; expected the name of a file, and not its content");
    return -1;
}

static bool reads_as_variable(const char *text)
{
    return *text == '$' &&
           (text[1] == '{' || syntax_is_made_of(text, "$ABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS));
}

static int fetch(const struct loading *loading, const char *value, struct confidential *found,
                 struct error *err)
{
    *found = (struct confidential){0};
    if (loading->setting->source == FROM_VARIABLE && fetch_variable(value, found, err) < 0)
        return -1;
    if (loading->setting->source == FROM_FILE &&
        fetch_file(loading_path(loading, value), value, found, err) < 0)
        return -1;
    if (loading->setting->source == FROM_TEXT) {
        /* Taken as it stands, $NAME would be a secret that anyone can guess. */
        if (reads_as_variable(value))
            return error_set(err, "variables are not expanded; use %s_env = NAME",
                             loading->setting->name);
        found->origin = memory_copy_text("the value");
        buffer_add_text(&found->held, value);
    }

    const char *text = syntax_trim(found->held.data);
    found->absent = !*text;
    if (!*text)
        return error_set(err, "%s is empty", found->origin);
    if (strpbrk(text, "\r\n"))
        return error_set(err, "%s holds more than one line", found->origin);
    found->text = text;
    return 0;
}

static int add_secret(struct verifier *verifier, const struct confidential *found,
                      struct error *err)
{
    const char *expected = NULL;
    struct secret *secret = secret_new(verifier->sender, slice_of(found->text), &expected);
    if (!secret)
        return error_set(err, "%s is not a secret for %s; expected %s", found->origin,
                         sender_name(verifier->sender), expected);
    verifier->secrets =
        memory_resize(verifier->secrets, verifier->secret_count + 1, sizeof(struct secret *));
    verifier->secrets[verifier->secret_count++] = secret;
    return 0;
}

int read_secret(struct loading *loading, const char *value, struct error *err)
{
    if (!(loading->needs & CONFIG_NEEDS_SECRETS))
        return 0;
    struct endpoint *endpoint = loading->endpoint;
    struct confidential found;
    int result = fetch(loading, value, &found, err);
    if (found.absent && endpoint->optional)
        result = 0;
    if (found.text && endpoint->verifier.sender)
        result = add_secret(&endpoint->verifier, &found, err);
    confidential_release(&found);
    return result;
}

void check_secrets(struct loading *loading, const struct section *section)
{
    if (!loading->endpoint->optional && !section_entry(section, "secret") &&
        !section_entry(section, "secret_env") && !section_entry(section, "secret_file"))
        section_fault(loading, section, NULL, "needs a secret, secret_env or secret_file");
}

static int set_token(struct config *config, const struct confidential *found, struct error *err)
{
    for (const char *c = found->text; *c; c++)
        if (!isgraph((unsigned char)*c))
            return error_set(err, "%s must be printable ASCII, with no space", found->origin);
    if (strlen(found->text) < MIN_TOKEN_BYTES)
        return error_set(err,
                         "%s is too short to be safe: a token needs %d characters or more; make "
                         "one with openssl rand -hex 32",
                         found->origin, MIN_TOKEN_BYTES);
    config->admin_token = memory_copy_text(found->text);
    return 0;
}

int read_admin_token(struct loading *loading, const char *value, struct error *err)
{
    struct config *config = loading->config;
    if (!(loading->needs & CONFIG_NEEDS_ADMIN) || !address_is_set(&config->admin_listen) ||
        config->admin_token)
        return 0;
    struct confidential found;
    fetch(loading, value, &found, err);
    int result = found.text ? set_token(config, &found, err) : -1;
    confidential_release(&found);
    return result;
}

int read_redis(struct loading *loading, const char *value, struct error *err)
{
    struct config *config = loading->config;
    if (loading->setting->source != FROM_TEXT && !(loading->needs & CONFIG_NEEDS_REDIS))
        return 0;
    struct confidential found;
    fetch(loading, value, &found, err);
    redis_location_release(&config->redis);
    int result = found.text ? redis_url_parse(found.text, config->folder, &config->redis, err) : -1;
    confidential_release(&found);
    return result;
}
