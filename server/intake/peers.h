/* peers.h: the listener's connections, and each request on them from its first line to its reply.
 */
#ifndef INTAKE_PEERS_H
#define INTAKE_PEERS_H
#include "http/limits.h"
#include "intake/delivery.h"

enum {
    /* Suspending and resuming cost three system calls, a fifth of a small delivery. So a request
     * is suspended only once its write has proved slow, or when many others wait. */
    PEERS_LINGER_MS = 4,
    /* While stopping: a request may already be on its way over an idle connection. */
    PEERS_IDLE_GRACE_MS = 200,
};

/* Starts zeroed. */
struct peers {
    struct intake_context context;
    struct limits limits;
    struct replies replies;
    struct timer *next_run; /* of the library */
    int64_t run_ms;         /* when the present run began */
    bool has_advanced;      /* in the present run */
    size_t lingering;
    int64_t stopping_since_ms; /* 0 until then */
    bool is_halted;
    size_t accepted;
};

/* Returns NULL if it fails. Call peers_init before the daemon first runs. */
struct MHD_Daemon *peers_start_daemon(struct peers *peers, int listener, unsigned most_connections,
                                      const struct config *config);
void peers_init(struct peers *peers, struct intake_context context, struct limits_config limits);

/* Lets the uploads go on for which there is now room. */
void peers_give_turns(struct peers *peers, int64_t now_ms);
void peers_hang_up_on_idle(struct peers *peers, int64_t stopping_for_ms);
/* From now on, only replies that are already decided go out. */
void peers_halt(struct peers *peers);
#endif
