#include "config/syntax/faults.h"
#include "base/memory.h"
#include "base/text.h"
#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_FAULTS = 200 /* more than that, and it is another kind of file */
};

struct fault {
    unsigned line;
    char message[1024];
};

void faults_add(struct faults *faults, unsigned line, const char *format, ...)
{
    struct fault fault = {.line = line};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault.message, sizeof fault.message, format, arguments);
    va_end(arguments);

    size_t place = 0;
    for (; place < faults->count && faults->list[place].line <= line; place++)
        if (faults->list[place].line == line && !strcmp(faults->list[place].message, fault.message))
            return;
    if (faults->count == MAX_FAULTS) {
        faults->left_out++;
        return;
    }
    faults->list = memory_resize(faults->list, faults->count + 1, sizeof fault);
    memmove(faults->list + place + 1, faults->list + place,
            (faults->count++ - place) * sizeof fault);
    faults->list[place] = fault;
}

void faults_report(struct faults *faults, const char *file, struct buffer *out)
{
    for (size_t i = 0; i < faults->count; i++) {
        buffer_format(out, "%s:%u: ", file, faults->list[i].line);
        text_add_visible(out, slice_of(faults->list[i].message), "");
        buffer_add_text(out, "\n");
    }
    if (faults->left_out)
        buffer_format(out, "%s: and %zu more faults\n", file, faults->left_out);
    free(faults->list);
    *faults = (struct faults){0};
}
