#include "config/off_list.h"
#include "base/memory.h"
#include "base/words.h"
#include "os/file.h"
#include <unistd.h>

static char *path_of(const struct config *config)
{
    return memory_format("%s/off", config->state_dir);
}

void off_list_write(const struct config *config)
{
    struct buffer names = {0};
    for (size_t i = 0; i < config->endpoint_count; i++)
        if (!endpoint_is_on(&config->endpoints[i]))
            buffer_format(&names, "%s\n", config->endpoints[i].name);
    char *path = path_of(config);
    struct error err;
    if (names.bytes == 0)
        unlink(path);
    else if (file_replace(path, buffer_slice(&names), &err) < 0)
        log_warn("endpoint.off_unrecorded", LOG_TEXT("cause", err.message));
    free(path);
    buffer_release(&names);
}

char **off_list_read(const struct config *config)
{
    struct buffer text = {0};
    char *path = path_of(config);
    file_read(path, &text, SIZE_MAX / 2, &(struct error){0});
    char **names = words_split(buffer_slice(&text).data, "\n");
    free(path);
    buffer_release(&text);
    return names;
}
