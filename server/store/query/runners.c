#include "store/query/runners.h"
#include "base/words.h"
#include "os/state_dir.h"

char **runners_endpoints(struct client *client, struct error *err)
{
    const struct config *config = client_config(client);
    if (config_has_private_redis(config) && !state_dir_is_served(config->state_dir))
        return words_split("", " ");
    redisReply *reply = client_call(client, client_script(client, "runners", ""), err);
    char **names = reply ? words_split(reply->str, " ") : NULL;
    freeReplyObject(reply);
    return names;
}
