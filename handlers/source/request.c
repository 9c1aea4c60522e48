#include "handlers/source/request.h"
#include "base/buffer.h"

size_t request_header(const struct request *request, const char *name, struct slice *value)
{
    size_t name_bytes = strlen(name);
    size_t count = 0;
    *value = slice_of("");
    for (size_t i = 0; i < request->header_count; i++) {
        const struct header *header = &request->headers[i];
        if (header->name.bytes == name_bytes &&
            strncasecmp(header->name.data, name, name_bytes) == 0 && count++ == 0)
            *value = header->value;
    }
    return count;
}

struct header *request_split_headers(struct slice lines, size_t *count)
{
    struct buffer headers = {0};
    for (*count = 0; lines.bytes; ++*count) {
        struct slice line = slice_take_until(&lines, '\n'), name = slice_take_until(&line, ':');
        buffer_add(&headers, &(struct header){name, slice_trim(line)}, sizeof(struct header));
    }
    return (void *)headers.data;
}
