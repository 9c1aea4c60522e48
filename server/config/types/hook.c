#include "config/types/hook.h"
#include "base/words.h"
#include <stdlib.h>

const char *hook_variable(const struct hook *hook, const char *name)
{
    size_t bytes = strlen(name);
    for (char **each = hook->environment; each && *each; each++)
        if (strncmp(*each, name, bytes) == 0 && (*each)[bytes] == '=')
            return *each + bytes + 1;
    return NULL;
}

void hook_release(struct hook *hook)
{
    free(hook->command);
    free(hook->program);
    words_free(hook->argv);
    words_free(hook->environment);
    sandbox_release(&hook->sandbox);
    forward_release(&hook->forward);
    for (size_t i = 0; i < hook->pass_count; i++)
        free(hook->passes[i].name);
    free(hook->passes);
    source_set_free(hook->passed_sources);
}
