/* memory.h: allocation that does not fail. Out of memory, we abort: a crash loses nothing that was
 * acknowledged, and what strangers can make us allocate is capped. Release with free. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H
#include "base/slice.h"
#include <stdarg.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns what a library just allocated, or aborts if it could not. */
void *memory_checked(void *allocated) __attribute__((returns_nonnull));

void *memory_zeroed(size_t bytes) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t each_bytes) __attribute__((returns_nonnull));
char *memory_copy_text(const char *text) __attribute__((returns_nonnull));
char *memory_copy_slice(struct slice text) __attribute__((returns_nonnull)); /* up to any NUL */
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *memory_format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));
#endif
