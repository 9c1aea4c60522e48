/* machine.h: the state machine of one endpoint's queue. It is told what has happened, and
 * machine_next says what to do about it. It reads no clock and does no I/O. */
#ifndef STORE_QUEUE_MACHINE_H
#define STORE_QUEUE_MACHINE_H
#include "event/attempt.h"
#include "store/queue/prefetch.h"
#include <sys/queue.h>

/* A sync is one call of queue_sync.lua. Only one is under way at a time, and it carries all that
 * has happened since the last, so a busy queue works in batches without being told to. */
enum sync_state {
    SYNC_WAITING,      /* for sync_due_ms */
    SYNC_SENT,         /* and nothing has happened since */
    SYNC_SENT_RESULTS, /* and new results wait for the next one */
    SYNC_SENT_URGENT,  /* and the next one must follow at once */
};

enum claim_state {
    CLAIM_WAITING,  /* for its turn; these claims are the reserve */
    CLAIM_LOADING,  /* its record, or a piece of its body, is on its way */
    CLAIM_GIVEN,    /* to dispatch */
    CLAIM_STARTED,  /* the hook has it */
    CLAIM_STOPPING, /* dispatch has been told that its lease is lost */
};

struct held_claim {
    struct claim claim; /* first, so that a pointer to it is also a pointer to this */
    TAILQ_ENTRY(held_claim) next;
    STAILQ_ENTRY(held_claim) next_awaited; /* by the loader */
    bool ends_reply; /* it is the last that one of the loader's replies is for */
    struct queue *queue;
    enum claim_state state;
    bool is_lost;             /* Redis has said that its lease is no longer ours */
    int64_t sync, claimed_ms; /* the sync that claimed it, and when its reply came */
    int64_t given_us;
    size_t stored_bytes; /* of its record and body; 0 if they are damaged */
    struct buffer separate_body;
    char record_bytes[];
};

struct machine { /* starts zeroed, but for TAILQ_INIT */
    enum {
        QUEUE_NEW,
        QUEUE_ACTIVE,
        QUEUE_PAUSED
    } state; /* as of the last sync that worked */
    enum sync_state sync_state;
    int64_t sync, sync_due_ms, renewing_ms, renewed_ms;
    int64_t batch_due_ms; /* until then, a sync waits for a batch that it can join */
    int64_t revoked_sync; /* what it and earlier syncs claimed is put back, not started */
    TAILQ_HEAD(, held_claim) claims; /* in order, so those given to dispatch come first */
    int64_t claim_count, given_count, limit;
    bool may_load;         /* false from a failed piece until a sync shows that Redis works again */
    int64_t loading_count; /* of claims, not counting those with a large body */
    bool is_drained;       /* the last sync left no event waiting, and none has arrived since */
    bool has_late_arrival; /* too late for the sync that is under way */
    bool has_unreported_start; /* `pause` does not return until Redis has heard of it */
    bool stops_on_lapse;       /* whether hooks are stopped once their leases may have run out */
    struct prefetch prefetch;  /* the caller tells it how long hooks and syncs take */
};

struct step {
    enum {
        STEP_WAIT,     /* for wait_ms, or until something happens */
        STEP_SYNC,     /* send one, and store its number in the machine */
        STEP_LOAD,     /* ask for the next piece of the claim's body */
        STEP_START,    /* give the claim to dispatch */
        STEP_PUT_BACK, /* finish the claim without running it */
        STEP_STOP,     /* tell dispatch that the claim is lost */
    } kind;
    struct held_claim *held;
    int64_t wait_ms;
    int64_t wanted; /* how many events the sync should claim */
    bool renews;    /* whether it must list our claims, which renews their leases */
};

/* The caller must carry the step out, and ask again until it is told to wait. */
struct step machine_next(struct machine *machine, bool is_connected, int64_t now_ms);
/* Says that a batch can take a sync along right now. Returns a STEP_SYNC if one is due. */
struct step machine_join_batch(struct machine *machine, int64_t now_ms);

void machine_ask_for_sync(struct machine *machine);
void machine_note_arrival(struct machine *machine, int64_t now_ms);
void machine_set_limit(struct machine *machine, int64_t limit);
/* What has been claimed, or is being claimed, is put back unless it has started. */
void machine_revoke_reserve(struct machine *machine);
void machine_fail_sync(struct machine *machine, int64_t now_ms);
/* A reply is told in this order. again_ms is when Redis will have more for us. */
void machine_lose(struct machine *machine, int64_t token);
void machine_add(struct machine *machine, struct held_claim *held, int64_t now_ms);
void machine_end_sync(struct machine *machine, bool paused, bool is_drained, int64_t again_ms,
                      int64_t now_ms);
/* Frees the claim that machine_add took over. */
void machine_finish(struct machine *machine, struct held_claim *held, enum attempt_result result,
                    int64_t now_ms);
#endif
