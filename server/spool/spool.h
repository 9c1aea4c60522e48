/* spool.h: events on local disk, in order, while Redis cannot take them. All file I/O happens off
 * the event loop; every callback comes on the loop, and never before its call has returned. */
#ifndef SPOOL_SPOOL_H
#define SPOOL_SPOOL_H
#include "base/error.h"
#include "event/record.h"
#include "os/loop.h"

struct spool;

/* Finds what earlier runs left in state_dir. A full disk is no failure here. */
struct spool *spool_open(struct event_base *loop, const char *state_dir, int64_t cap_bytes,
                         struct error *err);
void spool_close(struct spool *spool); /* finishes its writes and callbacks first; accepts NULL */
void spool_set_cap(struct spool *spool, int64_t cap_bytes);

/* Borrows record until done, which says whether it is on disk. Appends made meanwhile share the
 * next fsync. */
void spool_append(struct spool *spool, const struct record *record,
                  void (*done)(void *context, bool stored), void *context);

/* The bytes that wait to be drained, appends under way included. 0 means empty. */
int64_t spool_backlog_bytes(const struct spool *spool);
/* False from a refused append until there is room again, which the spool finds out by itself. */
bool spool_has_room(const struct spool *spool);

/* Reads the oldest durable records, up to max_count and about max_bytes, but at least one if there
 * is any. They stay valid until spool_settle, which must follow each read, even of none. */
void spool_read(struct spool *spool, size_t max_count, size_t max_bytes,
                void (*done)(void *context, const struct record *records, size_t count),
                void *context);
/* Says how many of the records just read are now in Redis. The others will be read again. */
void spool_settle(struct spool *spool, size_t drained);
#endif
