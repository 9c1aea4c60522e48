#include "store/queue/erasure.h"

int erasure_mark(struct client *client, const char *endpoint, int64_t id, bool is_running,
                 struct error *err)
{
    struct command command = client_script(client, "erasure", endpoint);
    command_add_number(&command, id);
    command_add_number(&command, is_running);
    return client_run(client, command, err);
}
