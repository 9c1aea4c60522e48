#include "handlers/formats/rfc3339.h"
#include <ctype.h>
#include <time.h>

/* Takes that many digits, and then one of the characters in after, unless that is empty. */
static bool take_number(struct slice *text, size_t digits, int most, const char *after, int *number)
{
    size_t bytes = digits + (*after != '\0');
    if (text->bytes < bytes ||
        (*after && (!text->data[digits] || !strchr(after, text->data[digits]))))
        return false;
    *number = 0;
    for (size_t i = 0; i < digits; i++) {
        if (!isdigit((unsigned char)text->data[i]))
            return false;
        *number = *number * 10 + (text->data[i] - '0');
    }
    *text = slice_after(*text, bytes);
    return *number <= most;
}

static bool take_fraction(struct slice *text, int *ms)
{
    if (!slice_take_prefix(text, "."))
        return true;
    const char *start = text->data;
    for (int worth = 100, digit; take_number(text, 1, 9, "", &digit); worth /= 10)
        *ms += digit * worth;
    return text->data > start;
}

static bool read_offset(struct slice text, int *minutes)
{
    int sign = slice_take_prefix(&text, "+") ? 1 : slice_take_prefix(&text, "-") ? -1 : 0, hours;
    *minutes = 0;
    if (sign == 0)
        return slice_is_any_case(text, "Z");
    if (!take_number(&text, 2, 23, ":", &hours) || !take_number(&text, 2, 59, "", minutes))
        return false;
    *minutes = sign * (hours * 60 + *minutes);
    return text.bytes == 0;
}

bool rfc3339_parse(struct slice text, int64_t *ms)
{
    int year, month, day, second, fraction_ms = 0, offset_minutes;
    struct tm time = {0};
    if (!take_number(&text, 4, 9999, "-", &year) || !take_number(&text, 2, 12, "-", &month) ||
        !take_number(&text, 2, 31, "Tt ", &day) || !take_number(&text, 2, 23, ":", &time.tm_hour) ||
        !take_number(&text, 2, 59, ":", &time.tm_min) || !take_number(&text, 2, 60, "", &second) ||
        !take_fraction(&text, &fraction_ms) || !read_offset(text, &offset_minutes))
        return false;
    time.tm_year = year - 1900;
    time.tm_mon = month - 1;
    time.tm_mday = day;
    *ms = ((int64_t)timegm(&time) + second - (int64_t)offset_minutes * 60) * 1000 + fraction_ms;
    return time.tm_mon == month - 1; /* timegm turns 30 February into a day in March */
}
