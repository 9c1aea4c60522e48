#include "config/syntax/faults.h"
#include "base/memory.h"
#include "base/text.h"
#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_FAULTS = 200 /* more than that, and it is another kind of file */
};

struct fault {
    struct place place;
    char message[1024];
};

static int compare(struct place a, struct place b)
{
    if (a.file != b.file)
        return a.file->number < b.file->number ? -1 : 1;
    return (a.line > b.line) - (a.line < b.line);
}

void faults_add(struct faults *faults, struct place place, const char *format, ...)
{
    struct fault fault = {.place = place};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault.message, sizeof fault.message, format, arguments);
    va_end(arguments);

    size_t at = 0;
    for (; at < faults->count && compare(faults->list[at].place, place) <= 0; at++)
        if (compare(faults->list[at].place, place) == 0 &&
            strcmp(faults->list[at].message, fault.message) == 0)
            return;
    if (faults->count == MAX_FAULTS) {
        faults->left_out++;
        return;
    }
    faults->list = memory_resize(faults->list, faults->count + 1, sizeof fault);
    memmove(faults->list + at + 1, faults->list + at, (faults->count++ - at) * sizeof fault);
    faults->list[at] = fault;
}

void faults_report(struct faults *faults, struct buffer *out)
{
    for (size_t i = 0; i < faults->count; i++) {
        const struct fault *fault = &faults->list[i];
        text_add_visible(out, slice_of(fault->place.file->name), "");
        buffer_format(out, ":%u: ", fault->place.line);
        text_add_visible(out, slice_of(fault->message), "");
        buffer_add_text(out, "\n");
    }
    if (faults->left_out)
        buffer_format(out, "and %zu more\n", faults->left_out);
    free(faults->list);
    *faults = (struct faults){0};
}
