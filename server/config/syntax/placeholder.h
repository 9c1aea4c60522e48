/* placeholder.h: recognises text that some other tool was meant to replace. Taken as it stands, it
 * would be a secret that anyone can guess. */
#ifndef CONFIG_SYNTAX_PLACEHOLDER_H
#define CONFIG_SYNTAX_PLACEHOLDER_H
#include <stdbool.h>

bool placeholder_is_in(const char *text);
#endif
