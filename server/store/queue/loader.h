/* loader.h: fetches the records and bodies that a sync's reply leaves out. They come through
 * plain commands, since Lua would hash and copy every byte. */
#ifndef STORE_QUEUE_LOADER_H
#define STORE_QUEUE_LOADER_H
#include "redis/link.h"
#include "store/queue/machine.h"

struct loader {
    struct link *link;
    const char *endpoint;
    struct machine *machine;
    struct timer *wake; /* started whenever the machine may have a new step */
    void (*give_up)(struct held_claim *held, const char *why); /* finishes a damaged claim */
    STAILQ_HEAD(, held_claim) awaited; /* in the order of their replies; the caller inits it */
};

/* Gives the machine the claims that a sync's reply lists, and asks for what they lack, except for
 * large bodies. Returns how many there are. */
size_t loader_add_claims(struct loader *loader, struct queue *queue, const redisReply *claimed,
                         int64_t now_ms);
/* Carries out a STEP_LOAD. The link must be up. */
void loader_load_piece(struct loader *loader, struct held_claim *held);
#endif
