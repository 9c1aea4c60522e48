#include "config/types/forward.h"
#include "base/words.h"
#include <stdlib.h>

bool forward_has_header(const struct forward *forward, const char *name)
{
    size_t bytes = strlen(name);
    for (char **line = forward->headers; line && *line; line++)
        if (strncasecmp(*line, name, bytes) == 0 && (*line)[bytes] == ':')
            return true;
    return false;
}

void forward_release(struct forward *forward)
{
    for (size_t i = 0; i < forward->secret_count; i++)
        secret_free(forward->secrets[i]);
    free(forward->secrets);
    words_free(forward->headers);
    free(forward->url);
    free(forward->host);
    free(forward->path);
    free(forward->query);
    free(forward->ca_file);
}
