/* receipt.h: notices a Redis that has lost writes which we acknowledged. Each such write adds one
 * to a key of this receiver's own, and the file state_dir/receipt keeps the count that was reached.
 * The file is mapped and never synced: after a power cut it can only be behind, which raises no
 * false alarm. */
#ifndef REDIS_RECEIPT_H
#define REDIS_RECEIPT_H
#include "config/config.h"

struct receipt;

/* What state_dir says of the configured Redis. key is NULL if it says nothing; the caller frees it.
 */
int64_t receipt_read(const struct config *config, char **key);
/* For an operator's command that has accounted for all that was acknowledged up to that time. */
void receipt_forget(const char *state_dir, int64_t until_ms);

/* The rest is for the receiver, and for one thread at a time. */
struct receipt *receipt_open(const struct config *config);
void receipt_close(struct receipt *receipt);     /* accepts NULL */
void receipt_keep_file(struct receipt *receipt); /* writes it again if it was deleted */

const char *receipt_key(const struct receipt *receipt);
/* Redis holds this count. If that is too low, the loss is logged and recorded as damage. */
void receipt_compare(struct receipt *receipt, int64_t count);
void receipt_acknowledge(struct receipt *receipt, int64_t count);
#endif
