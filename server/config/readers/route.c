/* The path at which deliveries reach an endpoint. */
#include "base/memory.h"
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

int read_from(struct loading *loading, const char *value, struct error *err)
{
    (void)value, (void)err; /* the source was looked up before any endpoint was read */
    struct endpoint *endpoint = loading->endpoint;
    const struct endpoint *source = endpoint->from;
    if (!source)
        return 0;
    free(endpoint->path);
    endpoint->path = memory_copy_text(source->path);
    endpoint->path_in_any_case = source->path_in_any_case;
    endpoint->verifier = source->verifier;
    endpoint->optional = source->optional;
    endpoint->dedup_ttl_ms = source->dedup_ttl_ms;
    endpoint->max_body_bytes = source->max_body_bytes;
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
