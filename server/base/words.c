#include "base/words.h"
#include "base/memory.h"
#include <fnmatch.h>

char **words_split(const char *text, const char *separators)
{
    char **words = memory_resize(NULL, strlen(text) / 2 + 2, sizeof *words);
    size_t count = 0;
    while (*(text += strspn(text, separators))) {
        size_t bytes = strcspn(text, separators);
        words[count++] = memory_checked(strndup(text, bytes));
        text += bytes;
    }
    words[count] = NULL;
    return words;
}

void words_add(char ***words, char *word)
{
    size_t count = words_count(*words);
    *words = memory_resize(*words, count + 2, sizeof **words);
    (*words)[count] = word;
    (*words)[count + 1] = NULL;
}

size_t words_count(char *const *words)
{
    size_t count = 0;
    while (words && words[count])
        count++;
    return count;
}

void words_free(char **words)
{
    for (char **word = words; word && *word; word++)
        free(*word);
    free(words);
}

bool words_include(const char *spaced, const char *word)
{
    for (struct slice rest = slice_of(spaced); rest.bytes;)
        if (slice_is(slice_take_until(&rest, ' '), word))
            return true;
    return false;
}

bool words_match(const char *spaced_patterns, const char *word)
{
    char **patterns = words_split(spaced_patterns, " "), **pattern = patterns;
    while (*pattern && fnmatch(*pattern, word, FNM_CASEFOLD) != 0)
        pattern++;
    bool matches = *pattern != NULL;
    words_free(patterns);
    return matches;
}

bool words_choose(char *const *patterns, const char *word)
{
    for (char *const *pattern = patterns; pattern && *pattern; pattern++)
        if (fnmatch(*pattern, word, FNM_CASEFOLD) == 0)
            return true;
    return !patterns || !*patterns;
}

void words_keep_chosen(char **words, char *const *patterns)
{
    char **kept = words;
    for (char **word = words; *word; word++)
        if (words_choose(patterns, *word))
            *kept++ = *word;
        else
            free(*word);
    *kept = NULL;
}
