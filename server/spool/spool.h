/* spool.h: events on local disk while Redis cannot take them. Each endpoint has files of its own,
 * which keep its events in order, and a share of the room. All file I/O happens off the event loop.
 * Every callback comes on the loop, and never before its call has returned. */
#ifndef SPOOL_SPOOL_H
#define SPOOL_SPOOL_H
#include "base/error.h"
#include "event/record.h"
#include "os/loop.h"

struct spool;

/* Finds what earlier runs left in state_dir. A full disk is a failure only where a spool of
 * format 1 has to be migrated. */
struct spool *spool_open(struct event_base *loop, const char *state_dir, int64_t cap_bytes,
                         struct error *err);
void spool_close(struct spool *spool); /* finishes its writes and callbacks first; accepts NULL */
void spool_set_cap(struct spool *spool, int64_t cap_bytes);

/* Borrows record until done, which says whether it is on disk. The endpoint's appends that are
 * made meanwhile share the next fsync. is_stalled says that the endpoint cannot drain even while
 * Redis is up, which leaves it a smaller share. */
void spool_append(struct spool *spool, const struct record *record, bool is_stalled,
                  void (*done)(void *context, bool stored), void *context);

/* The endpoint's bytes that wait to be drained, appends under way included. */
int64_t spool_backlog_bytes(const struct spool *spool, struct slice endpoint);
/* True from a refused append of that endpoint until there is room for one as large. */
bool spool_is_full_for(const struct spool *spool, struct slice endpoint);
/* Whether the disk takes writes, and some room is left. The spool finds that out by itself. */
bool spool_has_room(const struct spool *spool);

/* How many endpoints have a backlog. */
size_t spool_waiting_count(const struct spool *spool);
/* Returns each of those in turn. The name is valid until spool_close. */
const char *spool_next_waiting(struct spool *spool);

/* Reads the endpoint's oldest durable records, up to max_count and about max_bytes. It may find
 * none, because they are damaged, unreadable or still being written. They stay valid until
 * spool_settle, which must follow each read before the next. */
void spool_read(struct spool *spool, const char *endpoint, size_t max_count, size_t max_bytes,
                void (*done)(void *context, const struct record *records, size_t count),
                void *context);
/* The first drained of the records just read are in Redis now; the others will be read again. */
void spool_settle(struct spool *spool, size_t drained);
#endif
