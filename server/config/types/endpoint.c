#include "config/types/endpoint.h"
#include "base/memory.h"
#include "base/words.h"
#include <fnmatch.h>

void config_clean_path(char *path)
{
    char *out = path;
    for (const char *in = path; *in; in++)
        if (*in != '/' || (in[1] != '/' && (in[1] || out == path)))
            *out++ = *in;
    *out = 0;
}

bool endpoint_serves_path(const struct endpoint *endpoint, const char *clean_path)
{
    return (endpoint->path_in_any_case ? strcasecmp : strcmp)(endpoint->path, clean_path) == 0;
}

bool endpoint_shares_path(const struct endpoint *a, const struct endpoint *b)
{
    return a && b && (endpoint_serves_path(a, b->path) || endpoint_serves_path(b, a->path));
}

bool endpoint_takes_type(const struct endpoint *endpoint, const char *type)
{
    for (char *const *pattern = endpoint->events; *pattern; pattern++)
        if (strcmp(*pattern, "*") == 0 || fnmatch(*pattern, type, 0) == 0)
            return true;
    return false;
}

static void release_verifier(struct verifier *verifier)
{
    for (size_t i = 0; i < verifier->secret_count; i++)
        secret_free(verifier->secrets[i]);
    free(verifier->secrets);
    free((char *)verifier->public_url);
    free((char *)verifier->verify_token);
}

void endpoint_release(struct endpoint *endpoint)
{
    if (!endpoint->from)
        release_verifier(&endpoint->verifier);
    for (size_t i = 0; i < endpoint->condition_count; i++)
        condition_release(&endpoint->conditions[i]);
    free(endpoint->conditions);
    free(endpoint->key);
    if (endpoint->owns_path_sources)
        source_set_free(endpoint->path_sources);
    free(endpoint->folder);
    free(endpoint->name);
    free(endpoint->path);
    words_free(endpoint->events);
    hook_release(&endpoint->hook);
    free(endpoint->retry);
}
