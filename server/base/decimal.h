/* decimal.h: compares numbers as they are written, since a double cannot tell long ids apart. */
#ifndef BASE_DECIMAL_H
#define BASE_DECIMAL_H
#include "base/slice.h"
#include <stdint.h>

/* Its value is sign * 0.DIGITS * 10^exponent. */
struct decimal {
    int sign;            /* -1, 0 or 1 */
    struct slice digits; /* borrowed; they start with no zero, and may have a point among them */
    int64_t exponent;
};

bool decimal_parse(struct slice text, struct decimal *number);         /* 12, -0.5, +.5, 1e3 */
int decimal_compare(const struct decimal *a, const struct decimal *b); /* -1, 0 or 1 */
#endif
