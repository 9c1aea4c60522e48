/* A worker words its own errors, and may quote the event. Its endpoint may have another mode by
 * now, so only errors in the forms that we write ourselves are repeated. */
#include "problems/last_error.h"
#include "base/memory.h"
#include <fnmatch.h>

static bool has_fixed_form(const char *detail)
{
    static const char *const forms[] = {
        "exit ?([12])?([0-9])[0-9]",
        "signal SIG@(KILL|SEGV|ABRT|TERM|BUS)",
        "timeout",
        "lease lost",
        "it is no form submission, and the endpoint has input = form",
    };
    size_t at = 0;
    while (at < COUNT_OF(forms) && fnmatch(forms[at], detail, FNM_EXTMATCH) != 0)
        at++;
    return at < COUNT_OF(forms);
}

/* These name its program or its host, and may go on in the system's words. */
static bool names_target(const struct hook *hook, const char *detail)
{
    if (hook->mode == HOOK_MODE_EXEC)
        return fnmatch("cannot start *", detail, 0) == 0;
    const char *host = hook->forward.host;
    return host && fnmatch("@([1-5][0-9][0-9]|no reply) from *", detail, FNM_EXTMATCH) == 0 &&
           strncmp(strstr(detail, " from ") + strlen(" from "), host, strlen(host)) == 0;
}

struct error last_error_sentence(const struct endpoint *endpoint, const char *detail)
{
    struct error sentence = {""};
    if (detail && (has_fixed_form(detail) || (endpoint && names_target(&endpoint->hook, detail))))
        error_set(&sentence, " The last failure was: %.300s.", detail);
    return sentence;
}
