/* off_list.h: which endpoints the receiver found without a secret, kept in state_dir/off. A command
 * cannot work that out for itself, since its shell may lack secrets that the service has. */
#ifndef CONFIG_OFF_LIST_H
#define CONFIG_OFF_LIST_H
#include "config/types/server.h"

void off_list_write(const struct config *config); /* logs a failure */
/* The names as words, which the caller frees with words_free. */
char **off_list_read(const struct config *config);
#endif
