/* told.h: how receivers that share a Redis send each alert once. They take turns, and the one whose
 * turn it is reads what the others have told, and adds what it tells. */
#ifndef ALERTS_TOLD_H
#define ALERTS_TOLD_H
#include "alerts/ledger.h"
#include "redis/client.h"

/* These two block. The first returns NULL if Redis is away, and a nil reply if it is another's
 * turn. The second takes what told_add has made. */
redisReply *told_take_turn(const struct config *config, const char *identity);
void told_end_turn(const struct config *config, const char *identity, const struct command *news);

/* With is_first, the ledger also takes on open problems that it has never seen, so that their
 * clearing is told even if the receiver that told of them is gone. */
void told_heed(const redisReply *told, const struct config *config, bool is_first,
               struct ledger *ledger, int64_t now_ms);
void told_add(struct command *news, const struct notice *notice, int64_t now_ms);
#endif
