/* Readers for the plain kinds of value. */
#include "base/memory.h"
#include "base/units.h"
#include "base/words.h"
#include "config/readers/readers.h"
#include <inttypes.h>
#include <stdio.h>

static void *field(const struct loading *loading)
{
    char *owner = loading->endpoint ? (char *)loading->endpoint : (char *)loading->config;
    return owner + loading->setting->offset;
}

struct quantity {
    bool (*parse)(const char *text, int64_t *number);
    struct units_text (*text)(int64_t number);
    const char *example;
};

static int read_quantity(struct loading *loading, const struct quantity *quantity,
                         const char *value, struct error *err)
{
    const struct setting *setting = loading->setting;
    int64_t number = 0;
    if (!quantity->parse(value, &number))
        return error_set(err, "\"%s\" is not %s", value, quantity->example);
    if (number < setting->least)
        return error_set(err, "%s is too little; the least is %s", value,
                         quantity->text(setting->least).text);
    if (setting->most && number > setting->most)
        return error_set(err, "%s is too much; the most is %s", value,
                         quantity->text(setting->most).text);
    *(int64_t *)field(loading) = number;
    return 0;
}

int read_duration(struct loading *loading, const char *value, struct error *err)
{
    static const struct quantity duration = {
        units_parse_duration, units_duration_text,
        "a duration: a whole number and its unit, such as 500ms, 30s, 5m, 2h or 7d"};
    return read_quantity(loading, &duration, value, err);
}

int read_size(struct loading *loading, const char *value, struct error *err)
{
    static const struct quantity size = {
        units_parse_size, units_size_text,
        "a size: a whole number and its unit, such as 512K, 25M or 1G"};
    return read_quantity(loading, &size, value, err);
}

static struct units_text count_text(int64_t count)
{
    struct units_text out;
    snprintf(out.text, sizeof out.text, "%" PRId64, count);
    return out;
}

int read_count(struct loading *loading, const char *value, struct error *err)
{
    static const struct quantity count = {units_parse_count, count_text, "a whole number"};
    return read_quantity(loading, &count, value, err);
}

/* Returns the place of value among the choices, or -1. */
static int choose(const char *choices, const char *value, struct error *err)
{
    char **words = words_split(choices, " ");
    int place = (int)words_count(words) - 1;
    while (place >= 0 && strcasecmp(words[place], value) != 0)
        place--;
    words_free(words);
    return place >= 0 ? place : error_set(err, "\"%s\" is not one of: %s", value, choices);
}

int read_switch(struct loading *loading, const char *value, struct error *err)
{
    int place = choose("yes no true false on off", value, err);
    *(bool *)field(loading) = place % 2 == 0;
    return place < 0 ? -1 : 0;
}

int read_choice(struct loading *loading, const char *value, struct error *err)
{
    int place = choose(loading->setting->choices, value, err);
    *(int *)field(loading) = place;
    return place < 0 ? -1 : 0;
}

int read_file_name(struct loading *loading, const char *value, struct error *err)
{
    if (*value == '~' || *value == '$')
        return error_set(err, "%c is not expanded here; write the path out", *value);
    *(char **)field(loading) = loading_path(loading, value);
    return 0;
}

int read_address(struct loading *loading, const char *value, struct error *err)
{
    if (!loading->setting->preset && strcasecmp(value, "off") == 0)
        return 0;
    return address_parse(value, loading->config->folder, field(loading), err);
}

int read_key_prefix(struct loading *loading, const char *value, struct error *err)
{
    if (!syntax_is_made_of(value, LETTERS DIGITS "-_.:/") || strlen(value) > 64)
        return error_set(err, "expected up to 64 letters, digits, '-', '_', '.', ':' and '/'");
    *(char **)field(loading) = memory_copy_text(value);
    return 0;
}

int read_retry(struct loading *loading, const char *value, struct error *err)
{
    loading->endpoint->retry = retry_new(value, err);
    return loading->endpoint->retry ? 0 : -1;
}

int read_rate(struct loading *loading, const char *value, struct error *err)
{
    static const int64_t periods_ms[] = {1000, 60000, 3600000};
    if (strcasecmp(value, "none") == 0)
        return 0;
    char **words = words_split(value, BLANKS "/");
    struct rate *rate = &loading->endpoint->rate;
    int unit = words_count(words) == 2 && strchr(value, '/') ? choose("s m h", words[1], err) : -1;
    bool is_rate = unit >= 0 && units_parse_count(words[0], &rate->count) && rate->count > 0 &&
                   rate->count <= 1000000;
    words_free(words);
    if (!is_rate)
        return error_set(
            err, "\"%s\" is not a rate: 1 to 1000000 and a unit, such as 5/s, 100/m or 20/h",
            value);
    rate->period_ms = periods_ms[unit];
    return 0;
}
