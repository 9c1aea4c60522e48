/* units.h: counts, durations and sizes as people write them, in any letter case. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H
#include <stdbool.h>
#include <stdint.h>

/* Each leaves the value alone on failure. */
bool units_parse_count(const char *text, int64_t *count); /* digits alone */
bool units_parse_duration(const char *text, int64_t *ms); /* 300, 500ms, 30s, 5m, 2h, 7d */
bool units_parse_size(const char *text, int64_t *bytes);  /* 100, 512K, 25M, 1G */

struct units_text {
    char text[24];
};

/* Rounded for people: "90s", "3h", "1.5M". */
struct units_text units_duration_text(int64_t ms);
struct units_text units_size_text(int64_t bytes);
#endif
