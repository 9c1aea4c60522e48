/* form.h: a form submission in one shape, whichever sender it came from. */
#ifndef HANDLERS_FORM_H
#define HANDLERS_FORM_H
#include "handlers/reading.h"

/* Adds {"form":NAME,"fields":{...},"meta":{...},"test":false} as UTF-8 on one line. If the event
 * is no form submission, adds nothing and returns false. */
bool form_write(struct reading *reading, struct buffer *out);
#endif
