/* A worker words its own errors, and may quote the event. Its endpoint may have had another mode
 * by now, so only errors in the forms that we write ourselves are repeated. */
#include "problems/last_error.h"
#include "base/memory.h"
#include <fnmatch.h>

static const char *const closed_forms[] = {
    "exit [0-9]", "exit [0-9][0-9]", "exit [12][0-9][0-9]", "signal SIG@(KILL|SEGV|ABRT|TERM|BUS)",
    "timeout",    "lease lost",
};

/* These go on with a host, a file or the system's words. */
static const char *const open_forms[] = {
    "[1-5][0-9][0-9] from *",
    "no reply from *",
    "cannot start *",
    "it is no form submission*",
};

static bool has_form(const char *detail, const char *const *forms, size_t count)
{
    while (count > 0 && fnmatch(forms[count - 1], detail, FNM_EXTMATCH) != 0)
        count--;
    return count > 0;
}

struct error last_error_sentence(const struct endpoint *endpoint, const char *detail)
{
    struct error sentence = {""};
    bool has_worker = !endpoint || endpoint->hook.mode == HOOK_MODE_WORKER;
    if (detail && (has_form(detail, closed_forms, COUNT_OF(closed_forms)) ||
                   (!has_worker && has_form(detail, open_forms, COUNT_OF(open_forms)))))
        error_set(&sentence, " The last failure was: %.300s.", detail);
    return sentence;
}
