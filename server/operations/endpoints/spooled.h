/* spooled.h: what waits in this machine's spool, where no listing sees it. */
#ifndef OPERATIONS_ENDPOINTS_SPOOLED_H
#define OPERATIONS_ENDPOINTS_SPOOLED_H
#include "base/error.h"
#include "base/index.h"
#include "store/query/omissions.h"

/* How many events are counted one by one. The number of the others is estimated from their size. */
enum spooled_effort {
    SPOOLED_GLANCE = 1000,
    SPOOLED_COUNT = 100000,
};

/* Of one endpoint, or of all. */
struct spooled_part {
    char *endpoint;
    int64_t events, bytes;
    int64_t first_bytes;     /* of the event that drains next */
    int64_t uncounted_bytes; /* If there are any, events is an estimate. */
};

struct spooled {
    struct spooled_part total;
    struct index parts;
    int64_t limit_bytes;
};

/* Reads no event's content. The caller releases spooled, after a failure too. */
int spooled_read(const struct config *config, enum spooled_effort effort, struct spooled *spooled,
                 struct error *err);
void spooled_release(struct spooled *spooled);

struct spooled_part spooled_part_of(const struct spooled *spooled, const char *endpoint);
/* Whether a sender would get 503 for one more event of the part's usual size. */
bool spooled_is_past_share(const struct spooled *spooled, const struct spooled_part *part);

/* Whether an endpoint that matches the patterns has any. */
bool spooled_any(const struct config *config, char *const *patterns);

/* Reads those endpoints' spool, and names each record that spool_files_each passes over as damaged.
 */
int spooled_find_damage(const struct config *config, char *const *patterns,
                        struct omissions *omissions, struct error *err);
#endif
