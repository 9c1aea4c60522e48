/* buffer.h: bytes that grow. A zeroed buffer is empty; once added to, data always ends in NUL. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H
#include "base/slice.h"
#include <stdint.h>

struct buffer {
    char *data;
    size_t bytes;
    size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t needed); /* for buffer_reserve */

/* Returns room for that many more bytes; buffer_commit then says how many were written there.
 * These few are inline because each delivery takes about a hundred calls. */
static inline char *buffer_reserve(struct buffer *buffer, size_t bytes)
{
    if (!buffer->data || buffer->bytes + bytes >= buffer->capacity)
        buffer_grow(buffer, buffer->bytes + bytes + 1);
    return buffer->data + buffer->bytes;
}

static inline void buffer_commit(struct buffer *buffer, size_t bytes)
{
    buffer->bytes += bytes;
    buffer->data[buffer->bytes] = '\0';
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t bytes)
{
    char *room = buffer_reserve(buffer, bytes);
    if (bytes)
        memcpy(room, data, bytes);
    buffer_commit(buffer, bytes);
}

static inline void buffer_add_slice(struct buffer *buffer, struct slice slice)
{
    buffer_add(buffer, slice.data, slice.bytes);
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_number(struct buffer *buffer, int64_t number);
void buffer_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void buffer_drop_front(struct buffer *buffer, size_t bytes);
void buffer_clear(struct buffer *buffer);   /* keeps the memory */
void buffer_release(struct buffer *buffer); /* leaves it empty and usable */

enum {
    NUMBER_BYTES = 20
};
struct slice number_text(int64_t number, char room[NUMBER_BYTES]);

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return (struct slice){buffer->data ? buffer->data : "", buffer->bytes};
}
#endif
