/* words.h: lists of texts that end in NULL, as argv does. A NULL list is empty. */
#ifndef BASE_WORDS_H
#define BASE_WORDS_H
#include <stdbool.h>
#include <stddef.h>

/* The runs of text between separators. Never NULL. */
char **words_split(const char *text, const char *separators);
void words_add(char ***words, char *word); /* takes word over */
size_t words_count(char *const *words);
void words_free(char **words);
/* Whether word is in a text of words with one space between them. */
bool words_include(const char *spaced, const char *word);
/* Likewise for a text of shell patterns, in any letter case. */
bool words_match(const char *spaced_patterns, const char *word);

/* As words_match, for a list of patterns. An empty list chooses every word. */
bool words_choose(char *const *patterns, const char *word);
void words_keep_chosen(char **words, char *const *patterns); /* frees the others */
#endif
