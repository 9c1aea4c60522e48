/* program.h: could this file be started? Says why not, where the kernel would only mislead. */
#ifndef CONFIG_READERS_PROGRAM_H
#define CONFIG_READERS_PROGRAM_H
#include "base/error.h"

/* Finds name as a shell in folder would, and returns its path, which the caller frees. */
char *program_find(const char *name, const char *folder, const char *search_path,
                   struct error *err);
#endif
