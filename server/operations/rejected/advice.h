/* advice.h: what to do about rejections that a running receiver cannot recover. Its configuration
 * may be older than the files, so these read the files again. */
#ifndef OPERATIONS_REJECTED_ADVICE_H
#define OPERATIONS_REJECTED_ADVICE_H
#include "operations/rejected/recovery.h"

/* Returns a static text if the saved files verify it and the running configuration does not. */
const char *advice_on_reload(const struct config *running, const struct rejection *rejection);

/* A list with a cause and a next step for each kind of request that the recovery left behind. */
cJSON *advice_after(const struct config *running, const struct rejected_filter *filter,
                    const struct recovery *recovery);
#endif
