/* state_owner.h: keeps state_dir usable for the service when root runs a command. */
#ifndef CLI_COMMON_STATE_OWNER_H
#define CLI_COMMON_STATE_OWNER_H
#include "base/error.h"
#include "config/config.h"

/* Call it before anything may create state_dir. If there is none yet, root becomes the user that
 * the receiver is meant to run as: the owner of the folder above it, or else of the configuration,
 * or else the user webhook-receiver. */
int state_owner_prepare(const struct config *config, struct error *err);
#endif
