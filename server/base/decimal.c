#include "base/decimal.h"
#include <ctype.h>

static int take_sign(struct slice *text)
{
    if (slice_take_prefix(text, "-"))
        return -1;
    slice_take_prefix(text, "+");
    return 1;
}

static struct slice take_digits(struct slice *text)
{
    struct slice digits = {text->data, 0};
    while (digits.bytes < text->bytes && isdigit((unsigned char)digits.data[digits.bytes]))
        digits.bytes++;
    *text = slice_after(*text, digits.bytes);
    return digits;
}

static bool take_exponent(struct slice *text, int64_t *exponent)
{
    *exponent = 0;
    if (!slice_take_prefix(text, "e") && !slice_take_prefix(text, "E"))
        return true;
    int sign = take_sign(text);
    struct slice digits = take_digits(text);
    for (size_t i = 0; i < digits.bytes && *exponent < INT64_MAX / 100; i++)
        *exponent = *exponent * 10 + (digits.data[i] - '0');
    *exponent *= sign;
    return digits.bytes > 0;
}

bool decimal_parse(struct slice text, struct decimal *number)
{
    number->sign = take_sign(&text);
    struct slice whole = take_digits(&text);
    size_t fraction_bytes = slice_take_prefix(&text, ".") ? take_digits(&text).bytes : 0;
    number->digits = (struct slice){whole.data, (size_t)(text.data - whole.data)};
    if (whole.bytes + fraction_bytes == 0 || !take_exponent(&text, &number->exponent) || text.bytes)
        return false;
    number->exponent += (int64_t)whole.bytes;
    do
        while (slice_take_prefix(&number->digits, "0"))
            number->exponent--;
    while (slice_take_prefix(&number->digits, "."));
    if (number->digits.bytes == 0)
        number->sign = 0;
    return true;
}

/* Zeros follow the last digit. */
static char take_digit(struct slice *digits)
{
    slice_take_prefix(digits, ".");
    if (digits->bytes == 0)
        return '0';
    *digits = slice_after(*digits, 1);
    return digits->data[-1];
}

int decimal_compare(const struct decimal *a, const struct decimal *b)
{
    if (a->sign != b->sign)
        return a->sign > b->sign ? 1 : -1;
    int64_t difference = a->exponent - b->exponent;
    for (struct slice x = a->digits, y = b->digits; difference == 0 && x.bytes + y.bytes > 0;)
        difference = take_digit(&x) - take_digit(&y);
    return a->sign * ((difference > 0) - (difference < 0));
}
