/* rejections.h: keeps recent rejected requests whole, in capped files, for recovery. Anyone can
 * send one, so keeping is best effort, and costs the event loop at most a copy. */
#ifndef REJECTED_REJECTIONS_H
#define REJECTED_REJECTIONS_H
#include "config/config.h"
#include "os/loop.h"
#include "rejected/rejection_files.h"

struct rejections;

/* Both retain config. */
struct rejections *rejections_open(struct event_base *loop, const struct config *config);
void rejections_reconfigure(struct rejections *rejections, const struct config *config);
void rejections_close(struct rejections *rejections); /* writes what waits; accepts NULL */

/* Keeps a copy, and fills in its id and endpoint. Of the endpoints on a path, give the first:
 * recovery tries them all. */
void rejections_keep(struct rejections *rejections, const struct endpoint *endpoint,
                     const struct rejection *rejection);
/* That address has sent an authentic delivery, so a crowd of strangers does not keep it out. */
void rejections_note_authentic(struct rejections *rejections, const char *client);
#endif
