#include "handlers/source/request.h"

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
