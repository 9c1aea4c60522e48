/* config_diff.h: what a reload would change. */
#ifndef SERVICE_CONFIG_DIFF_H
#define SERVICE_CONFIG_DIFF_H
#include "config/config.h"

/* Returns whether the running receiver can take fresh on. If not, adds a line for each setting
 * that needs a restart. */
bool config_diff_can_apply(const struct config *running, const struct config *fresh,
                           struct buffer *out);

/* Adds a line for each endpoint that comes, goes, turns on or off, or no longer has the
 * secrets of another on its path. Past a dozen, those that come or go are only counted. */
void config_diff_describe(const struct config *running, const struct config *fresh,
                          struct buffer *out);
#endif
