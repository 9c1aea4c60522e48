/* ledger_file.h: the ledger in state_dir, so that a restart repeats no alert. Blocks. */
#ifndef ALERTS_LEDGER_FILE_H
#define ALERTS_LEDGER_FILE_H
#include "alerts/ledger.h"

void ledger_file_load(const char *state_dir, struct ledger *ledger);
/* text is from ledger_write, and is added to. */
int ledger_file_save(const char *state_dir, struct buffer *text, struct error *err);
#endif
