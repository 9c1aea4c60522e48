/* spool_files.h: the spool as commands see it, beside a running receiver or without one. Blocks. */
#ifndef SPOOL_SPOOL_FILES_H
#define SPOOL_SPOOL_FILES_H
#include "base/error.h"
#include "event/record.h"

/* Visits the records that wait, oldest first, erased ones too. visit returns -1 to stop there. */
int spool_files_each(const char *state_dir,
                     int (*visit)(void *context, const struct record *record), void *context,
                     struct error *err);

/* Overwrites each record that matches, drained or not, with an erased one. Once this returns, no
 * copy of one is on its way to Redis. */
int spool_files_erase(const char *state_dir,
                      bool (*matches)(void *context, const struct record *record), void *context,
                      struct error *err);
#endif
