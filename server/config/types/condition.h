/* condition.h: one `when` line, such as json:ref == refs/heads/main. */
#ifndef CONFIG_TYPES_CONDITION_H
#define CONFIG_TYPES_CONDITION_H
#include "handlers/reading.h"

struct condition {
    struct source source;
    const struct comparison *comparison;
    char **operands; /* patterns, or one number */
};

/* Only a condition that was parsed needs a release. */
int condition_parse(const char *text, struct condition *condition, struct error *err);
void condition_release(struct condition *condition);

bool condition_holds(const struct condition *condition, struct reading *reading);
#endif
