/* `pass`: values of an event that its hook is given by name. Whoever sends the event chooses them,
 * so they must not stand where they would steer a program. */
#include "base/memory.h"
#include "base/words.h"
#include "config/readers/readers.h"
#include "handlers/token.h"

/* Shell patterns. Some programs read their variables in either letter case, so these match both. */
static const char steering_variables[] =
    "PATH HOME SHELL ENV IFS CDPATH FPATH GLOBIGNORE SHELLOPTS BASHOPTS BASH_* PS[0-4] "
    "PROMPT_COMMAND POSIXLY_CORRECT ZDOTDIR PWD OLDPWD TMPDIR TZ TZDIR LANG LC_* LOCPATH NLSPATH "
    "LD_* GCONV_PATH GLIBC_TUNABLES MALLOC_* HOSTALIASES LOCALDOMAIN RES_OPTIONS TERMINFO XDG_* "
    "PAGER EDITOR VISUAL PYTHON* PERL5* PERLLIB PERLIO* RUBYOPT RUBYLIB GEM_HOME GEM_PATH "
    "BUNDLE_GEMFILE NODE_OPTIONS NODE_PATH NODE_EXTRA_CA_CERTS NODE_TLS_* NPM_CONFIG_* PHPRC "
    "PHP_INI_* LUA_INIT* LUA_*PATH* CLASSPATH *JAVA_OPTIONS JAVA_TOOL_OPTIONS AWKPATH AWKLIBPATH "
    "MAKEFLAGS MAKEFILES TAR_OPTIONS RSYNC_RSH GIT_SSH* GIT_CONFIG* GIT_DIR GIT_WORK_TREE "
    "GIT_EXEC_PATH GIT_EXTERNAL_DIFF GIT_PAGER GIT_*EDITOR GIT_PROXY_COMMAND GIT_TEMPLATE_DIR "
    "GIT_SSL_* *ASKPASS SSH_AUTH_SOCK DOCKER_HOST DOCKER_CONFIG KUBECONFIG *_PROXY SSL_CERT_* "
    "SSLKEYLOGFILE OPENSSL_* CURL_* *_CA_BUNDLE WGETRC";

static const char steering_headers[] =
    "Host Authorization Cookie Content-* Proxy Proxy-* Forwarded X-Forwarded-* X-Real-IP "
    "X-HTTP-Method* X-Method-Override X-Original-URL X-Rewrite-URL User-Agent Accept";

static int check_name(const struct hook *hook, const char *name, struct error *err)
{
    bool forwards = hook->mode == HOOK_MODE_FORWARD;
    if (!syntax_is_made_of(name, LETTERS DIGITS "_-") || !syntax_variable_name_bytes(name))
        return error_set(err, "expected a name and then its source, such as PAGE json:data.id");
    if (hook->command && hook->mode == HOOK_MODE_EXEC && strchr(name, '-'))
        return error_set(err, "%s cannot be the name of a variable; write _ for -", name);
    if (words_match("WEBHOOK[-_]*", name) || (forwards && forward_sets_header(name)))
        return error_set(err, "%s is the receiver's own; choose another name", name);
    if (words_match(steering_variables, name) || (forwards && words_match(steering_headers, name)))
        return error_set(err, "%s steers programs, so no sender may set it; choose another name",
                         name);
    if (forwards ? forward_has_header(&hook->forward, name) : hook_variable(hook, name) != NULL)
        return error_set(err, "%s is set by %s too", name, forwards ? "forward_header" : "env");
    for (size_t i = 0; i < hook->pass_count; i++)
        if ((forwards ? strcasecmp : strcmp)(hook->passes[i].name, name) == 0)
            return error_set(err, "%s is passed twice", name);
    return 0;
}

static int check_source(const struct sender *sender, const struct source *source, struct error *err)
{
    if (source->kind == SOURCE_HEADER && token_is_secret_header(sender, slice_of(source->name)))
        return error_set(err, "the header %s is never stored, so it cannot be passed",
                         source->name);
    if (source->kind == SOURCE_QUERY && token_is_parameter(sender, source->name))
        return error_set(err, "the parameter %s is never stored, so it cannot be passed",
                         source->name);
    return sender_check_source(sender, source, err);
}

static int parse_sources(const struct sender *sender, const char *text, struct sources *sources,
                         struct error *err)
{
    if (sources_parse(text, SOURCES_OF_ENDPOINT, sources, err) < 0)
        return -1;
    if (sources->count == 0)
        return error_set(err, "expected a source after the name, such as json:data.id");
    for (size_t i = 0; sender && i < sources->count; i++)
        if (check_source(sender, &sources->list[i], err) < 0)
            return -1;
    return 0;
}

int read_pass(struct loading *loading, const char *value, struct error *err)
{
    struct hook *hook = &loading->endpoint->hook;
    const struct sender *sender = loading->endpoint->verifier.sender;
    size_t name_bytes = strcspn(value, BLANKS);
    const char *sources = value + name_bytes + strspn(value + name_bytes, BLANKS);
    struct pass_rule pass = {.name = memory_copy_slice((struct slice){value, name_bytes})};
    if (check_name(hook, pass.name, err) < 0 ||
        parse_sources(sender, sources, &pass.sources, err) < 0) {
        free(pass.name);
        return -1;
    }
    hook->passes = memory_resize(hook->passes, hook->pass_count + 1, sizeof pass);
    hook->passes[hook->pass_count++] = pass;
    if (sender && !hook->passed_sources)
        hook->passed_sources = source_set_new(sender);
    if (sender)
        source_set_add(hook->passed_sources, pass.sources.list, pass.sources.count);
    return 0;
}
