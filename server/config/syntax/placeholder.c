/* A generated secret may hold any punctuation, so only a whole placeholder counts. */
#include "config/syntax/placeholder.h"
#include "base/memory.h"
#include <pthread.h>
#include <regex.h>

#define NAME "[A-Za-z_][A-Za-z_.-]+[A-Z0-9_]*"
#define CAPITALS "[A-Z][A-Z0-9_]+"
#define WORDS "[A-Za-z][A-Za-z_. -]+"

static const char pattern[] =
    /* Anywhere: templates, and variables of shells, Compose and Kubernetes. */
    "[{][{] *[.]?" NAME "( .*)?[}][}]|[$][{]" NAME "([:?-].*)?[}]|[$][(]" NAME "( .*)?[)]"
    /* As the whole value: the same with anything inside, and those of ERB and Ruby, */
    "|^([$]?[{][{].*[}][}]|[$#][{].*[}]|[$][(].*[)]|[{]%.*%[}]|<%.*%>"
    /* of shells, PowerShell and cmd, */
    "|`" NAME "( .*)?`|[$]([A-Z_]+|[a-z_]+)|[$][Ee]nv:" NAME "|%" NAME "%"
    /* of Caddy, Python, Symfony, YAML and build scripts, */
    "|[{][$]?" NAME "[}]|%[(]" NAME "[)]s|%env[(].*[)]%|!(secret|env|ENV|vault) .*"
    "|@+" CAPITALS "@+|__" CAPITALS "__"
    /* code, and references to a store of secrets, */
    "|(process[.]env|os[.]environ|os[.]getenv|getenv|ENV|ENC)[[(].*[])]|process[.]env[.]" NAME
    "|env:" CAPITALS "|(op|vault)://.*|arn:aws:.*"
    /* and what manuals write. */
    "|[a-z_]*<" WORDS ">|[[]" WORDS "[]])$";

static regex_t compiled;

static void compile(void)
{
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        memory_checked(NULL);
}

bool placeholder_is_in(const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile);
    return regexec(&compiled, text, 0, NULL, 0) == 0;
}
