/* parts.h: what an event and a rejected request have in common: a body, in three forms. */
#ifndef ADMIN_API_PARTS_H
#define ADMIN_API_PARTS_H
#include "admin/api/call.h"

/* Answers with the form that the path ends in, or with as much of it as limit asks for. sender is
 * NULL where it is no longer known. */
void parts_answer(struct call *call, const struct sender *sender, const struct request *request);
#endif
