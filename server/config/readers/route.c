/* Which deliveries reach an endpoint: its path and its event patterns. */
#include "base/memory.h"
#include "base/words.h"
#include "config/readers/readers.h"

int read_path(struct loading *loading, const char *value, struct error *err)
{
    size_t bytes = strcspn(value, "?");
    if (*value != '/')
        return error_set(err, "must start with /, as in /webhooks/pages: the part after the host");
    if (strcspn(value, BLANKS "%#*") < bytes)
        return error_set(err, "is matched as it stands, and cannot hold a space, %%, # or *");
    struct endpoint *endpoint = loading->endpoint;
    free(endpoint->path);
    endpoint->path = memory_checked(strndup(value, bytes));
    endpoint->path_in_any_case = false;
    config_clean_path(endpoint->path);
    return 0;
}

int read_events(struct loading *loading, const char *value, struct error *err)
{
    char **patterns = loading->endpoint->events = words_split(value, BLANKS ",");
    bool is_list = *value == '[' && value[strlen(value) - 1] == ']';
    if (!*patterns || is_list || strpbrk(value, "\"';|"))
        return error_set(err, "expected patterns with spaces between, as in page.published form.*");
    return 0;
}

void check_route(struct loading *loading, const struct section *section)
{
    const struct endpoint *endpoint = loading->endpoint;
    const struct endpoint *other = index_get(&loading->config->by_path, endpoint->path);
    const struct sender *ours = endpoint->verifier.sender;
    while (other != endpoint && (!other->verifier.sender || other->verifier.sender == ours ||
                                 !endpoint_shares_path(endpoint, other)))
        other = other->next_on_path;
    if (endpoint_serves_path(endpoint, "/healthz"))
        section_fault(loading, section, "path",
                      "path /healthz is the health check's; give another");
    else if (ours && other != endpoint)
        section_fault(loading, section, "path",
                      "path %s is also that of endpoint %s, whose sender is %s; endpoints "
                      "that share a path need the same sender",
                      endpoint->path, other->name, sender_name(other->verifier.sender));
}
