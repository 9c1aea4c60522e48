#include "config/types/condition.h"
#include "base/decimal.h"
#include "base/memory.h"
#include "base/words.h"
#include "config/syntax/syntax.h"
#include <fnmatch.h>
#include <locale.h>
#include <pthread.h>

#define OPERATORS "==, !=, <, <=, > or >="

static reading_test_fn matches, is_in_range;

static const struct comparison {
    const char *sign;
    reading_test_fn *test;
    bool is_negated;
    int least, most; /* of decimal_compare's answer */
} comparisons[] = {
    {"==", .test = matches},
    {"!=", .test = matches, .is_negated = true},
    {"<", is_in_range, .least = -1, .most = -1},
    {"<=", is_in_range, .least = -1, .most = 0},
    {">", is_in_range, .least = 1, .most = 1},
    {">=", is_in_range, .least = 0, .most = 1},
};

static locale_t utf8;

static void open_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Only ? and [ ] need to know where a character ends, and knowing it is slow. */
static bool matches_text(const char *pattern, const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!strpbrk(pattern, "?["))
        return fnmatch(pattern, text, 0) == 0;
    pthread_once(&once, open_utf8);
    locale_t before = uselocale(utf8);
    bool matched = fnmatch(pattern, text, 0) == 0;
    uselocale(before);
    return matched;
}

static bool matches_pattern(const char *pattern, struct slice value)
{
    struct slice plain = {pattern, strcspn(pattern, "*?[\\")};
    if (pattern[plain.bytes] == '\0')
        return slice_equal(value, plain);
    if (strcmp(pattern + plain.bytes, "*") == 0)
        return value.bytes >= plain.bytes &&
               slice_equal((struct slice){value.data, plain.bytes}, plain);
    /* A NUL would end the text. A line break stands for it, since no pattern can hold one. */
    struct buffer text = {0};
    buffer_add_slice(&text, value);
    for (char *end = text.data; (end = strchr(end, 0)) < text.data + text.bytes;)
        *end = '\n';
    bool matched = matches_text(pattern, text.data);
    buffer_release(&text);
    return matched;
}

static bool matches(void *context, struct slice text)
{
    const struct condition *condition = context;
    char *const *pattern = condition->operands;
    while (*pattern && !matches_pattern(*pattern, text))
        pattern++;
    return *pattern != NULL;
}

static bool is_in_range(void *context, struct slice text)
{
    const struct condition *condition = context;
    struct decimal value, bound;
    if (!decimal_parse(slice_trim(text), &value) ||
        !decimal_parse(slice_of(condition->operands[0]), &bound))
        return false;
    int order = decimal_compare(&value, &bound);
    return order >= condition->comparison->least && order <= condition->comparison->most;
}

bool condition_holds(const struct condition *condition, struct reading *reading)
{
    const struct comparison *comparison = condition->comparison;
    return reading_any(reading, &condition->source, comparison->test, (void *)condition) !=
           comparison->is_negated;
}

static int take_comparison(const char **text, struct condition *condition, struct error *err)
{
    struct slice sign = {*text, strspn(*text, "=!<>~")};
    *text += sign.bytes;
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        if (slice_is(sign, comparisons[i].sign)) {
            condition->comparison = &comparisons[i];
            return 0;
        }
    if (sign.bytes)
        return error_set(err, "%.*s is no operator; expected " OPERATORS, (int)sign.bytes,
                         sign.data);
    return error_set(err, "expected " OPERATORS " after the source; a name with spaces needs "
                          "quotes, as in field:\"Your name\" == *");
}

/* Read as part of a pattern, these would silently match nothing. */
static int check_unquoted(struct slice operand, struct error *err)
{
    static const char *const joiners[] = {"&&", "==", "!=", " < ", " <= ", " > ", " >= "};
    for (size_t i = 0; i < COUNT_OF(joiners); i++)
        if (memmem(operand.data, operand.bytes, joiners[i], strlen(joiners[i])))
            return error_set(err,
                             "a line holds one condition, so give each a when of its own; if "
                             "\"%s\" is part of the value, put the value in quotes",
                             joiners[i]);
    return 0;
}

static bool ends_in_lone_backslash(const char *pattern)
{
    while ((pattern = strchr(pattern, '\\')) && pattern[1])
        pattern += 2;
    return pattern != NULL;
}

/* Takes what precedes the next | off text, without its quotes. */
static int take_operand(const char **text, char ***operands, struct error *err)
{
    const char *start = *text + strspn(*text, BLANKS);
    const char *quote = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : start;
    if (!quote)
        return error_set(err, "a %c quote is not closed", *start);
    *text = quote + strcspn(quote, "|");
    struct slice operand = slice_trim((struct slice){start, (size_t)(*text - start)});
    if (quote > start && operand.data + operand.bytes != quote + 1)
        return error_set(err, "only | and another pattern may follow a pattern in quotes");
    if (quote > start)
        operand = (struct slice){start + 1, operand.bytes - 2};
    else if (check_unquoted(operand, err) < 0)
        return -1;
    if (operand.bytes == 0)
        return error_set(err, "a value is missing; one | stands between patterns, != * tests for "
                              "an empty value, and one that starts with # needs quotes");
    char *copy = memory_copy_slice(operand);
    words_add(operands, copy);
    if (ends_in_lone_backslash(copy))
        return error_set(err, "a pattern ends in a backslash; write two for one, and put a "
                              "pattern that holds | in quotes");
    const char *pasted = quote > start ? NULL : syntax_pasted_character(copy);
    return pasted ? error_set(err, "a pattern starts or ends with %s; type it again", pasted) : 0;
}

static int read_operands(const char *text, struct condition *condition, struct error *err)
{
    do
        if (take_operand(&text, &condition->operands, err) < 0)
            return -1;
    while (*text++ == '|');
    if (condition->comparison->test == is_in_range &&
        (condition->operands[1] ||
         !decimal_parse(slice_of(condition->operands[0]), &(struct decimal){0})))
        return error_set(err, "%s takes one decimal number, such as 1000 or 2.5",
                         condition->comparison->sign);
    return 0;
}

int condition_parse(const char *text, struct condition *condition, struct error *err)
{
    *condition = (struct condition){0};
    if (source_take(&text, SOURCES_OF_CONDITION, &condition->source, err) == 0 &&
        take_comparison(&text, condition, err) == 0 && read_operands(text, condition, err) == 0)
        return 0;
    condition_release(condition);
    return -1;
}

void condition_release(struct condition *condition)
{
    words_free(condition->operands);
}
