/* spool_import.h: puts older events into the spool, ahead of those that a receiver has spooled:
 * the events of a backup, or of a spool of format 1. Blocks. */
#ifndef SPOOL_SPOOL_IMPORT_H
#define SPOOL_SPOOL_IMPORT_H
#include "base/error.h"
#include "event/record.h"

/* Imported segments have numbers below this, and a receiver's own have higher ones. */
#define SPOOL_IMPORT_NUMBERS (UINT64_C(1) << 62)

struct spool_import;

struct spool_import *spool_import_new(const char *state_dir);
int spool_import_add(struct spool_import *import, const struct record *record, struct error *err);
/* Makes the records durable, leaves a notice for a running receiver, and frees import. */
int spool_import_finish(struct spool_import *import, struct error *err);
/* For the receiver: removes the notice, and returns whether there was one. */
bool spool_import_take_notice(const char *folder);

/* In format 1 all endpoints shared the segments. This moves their records to each endpoint's own.
 * After a kill some are moved twice, and the second copy then drains as a duplicate. */
int spool_import_format_1(const char *state_dir, struct error *err);
#endif
