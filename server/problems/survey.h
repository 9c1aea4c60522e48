/* survey.h: gathers the facts that lie in Redis and on the disk. Blocks. */
#ifndef PROBLEMS_SURVEY_H
#define PROBLEMS_SURVEY_H
#include "problems/facts.h"
#include "redis/client.h"

void survey_disk(struct facts *facts);
/* First shares the refusals and the clearing that facts has. A failure is noted in facts->unread.
 */
void survey_store(struct client *client, struct facts *facts);

/* Ends that endpoint's `refused` problem, until its next refusal. */
int survey_note_recovery(struct client *client, const char *endpoint, struct error *err);
#endif
