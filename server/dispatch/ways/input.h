/* input.h: what `input` and `pass` make of a stored event. No I/O. */
#ifndef DISPATCH_WAYS_INPUT_H
#define DISPATCH_WAYS_INPUT_H
#include "event/record.h"

struct hook_input {
    struct record record; /* as it is handed over, so its body may be the form */
    struct buffer form;
    size_t value_count;
    struct passed_value {
        const char *name;
        char *text; /* such that the endpoint's way can carry it */
    } values[];
};

/* Whether the endpoint hands over anything but the event as it is stored. */
bool input_is_needed(const struct endpoint *endpoint);
/* Borrows from every argument. Returns NULL if the endpoint hands over forms, and the event is
 * none. Any thread. */
struct hook_input *input_new(const struct config *config, const struct endpoint *endpoint,
                             const struct record *record);
void input_free(struct hook_input *input); /* accepts NULL */

bool input_fits_header(struct slice value);
#endif
