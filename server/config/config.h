/* config.h: receiver.conf, read and checked. A configuration never changes: a reload makes a new
 * one, and what is under way keeps a reference to the old one. Its paths are absolute. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H
#include "base/buffer.h"
#include "config/types/server.h"

/* With a NULL file, looks in the usual places. On failure returns NULL, having added a line to
 * faults for each. */
const struct config *config_load(const char *file, unsigned needs, struct buffer *faults);
/* The same, where nothing is needed but that one endpoint's hook. A command that is not NULL takes
 * the place of its hook or forward. */
const struct config *config_load_hook(const char *file, const char *endpoint, const char *command,
                                      struct buffer *faults);
const struct config *config_retain(const struct config *config); /* any thread */
void config_release(const struct config *retained);              /* accepts NULL */

const struct endpoint *config_endpoint(const struct config *config, const char *name); /* or NULL */
#endif
