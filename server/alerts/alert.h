/* alert.h: an alert as a hook or a forward gets it, which is as an event of the endpoint "alerts".
 */
#ifndef ALERTS_ALERT_H
#define ALERTS_ALERT_H
#include "alerts/ledger.h"
#include "dispatch/ways/way.h"

struct alert {
    struct buffer text, id;
    char *body;
    struct record record;
};

void alert_of_notice(struct alert *alert, const struct notice *notice, int64_t now_ms);
void alert_for_test(struct alert *alert, int64_t now_ms);
struct job alert_job(const struct alert *alert, int64_t attempt); /* borrows from alert */
void alert_release(struct alert *alert);
#endif
