#include "store/query/omissions.h"
#include "base/memory.h"
#include "store/query/counts.h"

enum {
    MOST_CAUSES = 10
};

void omissions_release(struct omissions *omissions)
{
    words_free(omissions->causes);
    *omissions = (struct omissions){0};
}

int omissions_add(struct omissions *omissions, const struct error *err)
{
    if (!omissions)
        return -1;
    for (char **cause = omissions->causes; cause && *cause; cause++)
        if (strcmp(*cause, err->message) == 0)
            return 0;
    if (omissions->count++ < MOST_CAUSES)
        words_add(&omissions->causes, memory_copy_text(err->message));
    return 0;
}

int omissions_add_endpoint(struct omissions *omissions, struct client *client, const char *endpoint,
                           struct error *err)
{
    struct counts counts;
    if (!client_is_connected(client) ||
        counts_read(client, endpoint, &counts, &(struct error){0}) < 0 ||
        !counts_are_partial(&counts))
        return -1;
    *err = counts.fault;
    return omissions_add(omissions, err);
}

char **omissions_read_names(struct omissions *omissions, struct client *client, struct error *err)
{
    const struct config *config = client_config(client);
    char **names = counts_names(client, err);
    if (names || !strstr(err->message, "WRONGTYPE"))
        return names;
    error_set(err,
              "another program has written over the key %s:endpoints in Redis, so only the "
              "configured endpoints are known. Delete that key.",
              config->redis_prefix);
    return omissions_add(omissions, err) < 0 ? NULL : counts_configured_names(config);
}
