/* writer.h: who filled in a form, in a few words for a list. */
#ifndef OPERATIONS_EVENTS_WRITER_H
#define OPERATIONS_EVENTS_WRITER_H
#include "handlers/reading.h"
#include <cJSON.h>

/* For a form submission, adds the member form, and writer if any field holds text. Forms name their
 * fields freely, so this is a guess: a field with "name" in its name, or else the first, and the
 * first value that looks like a mail address. */
void writer_add_members(cJSON *json, struct reading *reading);
#endif
