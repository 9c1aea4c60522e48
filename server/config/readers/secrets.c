/* Confidential values: from the file itself, the environment or a file of their own. */
#include "base/memory.h"
#include "config/readers/readers.h"
#include "config/syntax/placeholder.h"
#include <ctype.h>
#include <errno.h>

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

static int fetch_text(const char *setting, const char *value, struct confidential *found,
                      struct error *err)
{
    /* Taken as it stands, $NAME would be a secret that anyone can guess. */
    if (placeholder_is_in(value) ||
        (*value == '$' &&
         (value[1] == '{' || syntax_is_made_of(value, "$ABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS))))
        return error_set(err, "variables are not expanded, nor are templates; use %s_env = NAME",
                         setting);
    found->origin = memory_copy_text("the value");
    buffer_add_text(&found->held, value);
    return 0;
}

static int take_line(struct confidential *found, struct error *err)
{
    found->text = syntax_trim(found->held.data);
    found->absent = !*found->text;
    if (found->absent)
        return error_set(err, "%s is empty", found->origin);
    if (strpbrk(found->text, "\r\n") && !secret_is_pem(slice_of(found->text)))
        return error_set(err, "%s holds more than one line", found->origin);
    if (placeholder_is_in(found->text))
        return error_set(err, "%s holds a variable or a template that was never filled in",
                         found->origin);
    return 0;
}

int read_confidential(struct loading *loading, const char *value, bool optional,
                      confidential_fn *use, struct error *err)
{
    struct confidential found = {0};
    enum value_source source = loading->setting->source;
    int result = source == FROM_VARIABLE ? fetch_variable(value, &found, err)
                 : source == FROM_FILE
                     ? fetch_file(loading_path(loading, value), value, &found, err)
                     : fetch_text(loading->setting->name, value, &found, err);
    result = result < 0 || take_line(&found, err) < 0 ? -1 : use(loading, &found, err);
    if (found.held.data)
        explicit_bzero(found.held.data, found.held.bytes);
    buffer_release(&found.held);
    free(found.origin);
    return found.absent && optional ? 0 : result;
}

static int add_secret(struct loading *loading, const struct confidential *found, struct error *err)
{
    struct verifier *verifier = &loading->endpoint->verifier;
    if (!verifier->sender)
        return 0;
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
    return read_confidential(loading, value, loading->endpoint->optional, add_secret, err);
}

void check_secrets(struct loading *loading, const struct section *section)
{
    if (!loading->endpoint->optional && !section_entry(section, "secret") &&
        !section_entry(section, "secret_env") && !section_entry(section, "secret_file"))
        section_fault(loading, section, NULL, "needs a secret, secret_env or secret_file");
}

static int check_token(const struct confidential *found, struct error *err)
{
    for (const char *c = found->text; *c; c++)
        if (!isgraph((unsigned char)*c))
            return error_set(err, "%s must be printable ASCII, with no space", found->origin);
    if (strlen(found->text) < TOKEN_MIN_BYTES)
        return error_set(err,
                         "%s is too short to be safe: a token needs %d characters or more; make "
                         "one with openssl rand -hex 32",
                         found->origin, TOKEN_MIN_BYTES);
    return 0;
}

static int set_token(struct loading *loading, const struct confidential *found, struct error *err)
{
    loading->config->admin_token = memory_copy_text(found->text);
    return check_token(found, err);
}

static int set_verify_token(struct loading *loading, const struct confidential *found,
                            struct error *err)
{
    loading->endpoint->verifier.verify_token = memory_copy_text(found->text);
    return check_token(found, err);
}

int read_verify_token(struct loading *loading, const char *value, struct error *err)
{
    const struct verifier *verifier = &loading->endpoint->verifier;
    if (verifier->sender && !sender_needs_verify_token(verifier->sender))
        return error_set(err, "sender %s has no handshake that asks for one",
                         sender_name(verifier->sender));
    if (!(loading->needs & CONFIG_NEEDS_SECRETS) || verifier->verify_token)
        return 0;
    return read_confidential(loading, value, loading->endpoint->optional, set_verify_token, err);
}

int read_admin_token(struct loading *loading, const char *value, struct error *err)
{
    const struct config *config = loading->config;
    if (!(loading->needs & CONFIG_NEEDS_ADMIN) || !address_is_set(&config->admin_listen) ||
        config->admin_token)
        return 0;
    return read_confidential(loading, value, false, set_token, err);
}

static int set_redis(struct loading *loading, const struct confidential *found, struct error *err)
{
    return redis_url_parse(found->text, loading->config->folder, &loading->config->redis, err);
}

int read_redis(struct loading *loading, const char *value, struct error *err)
{
    if (loading->setting->source != FROM_TEXT && !(loading->needs & CONFIG_NEEDS_REDIS))
        return 0;
    redis_location_release(&loading->config->redis);
    return read_confidential(loading, value, false, set_redis, err);
}
