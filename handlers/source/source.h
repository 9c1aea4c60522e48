/* source.h: how a setting names a value of a request, such as json:data.id or header:X-Id.
 * These are plain values, with nothing to free. */
#ifndef HANDLERS_SOURCE_SOURCE_H
#define HANDLERS_SOURCE_SOURCE_H
#include "base/error.h"
#include "handlers/formats/json.h"

enum {
    MAX_SOURCES = 8 /* in one setting */
};

enum source_kind {
    SOURCE_HEADER,
    SOURCE_JSON,
    SOURCE_URLENCODED,
    SOURCE_QUERY,
    SOURCE_ITEM,
    SOURCE_SHA256,
    SOURCE_FORM,
    SOURCE_FIELD,
    SOURCE_BODY,
    SOURCE_NONE,
    SOURCE_KINDS,
};

/* What a setting allows: a bit for each kind, and one for a step * in a path. */
enum {
    SOURCES_WITH_STAR = 1 << SOURCE_KINDS,
    SOURCES_OF_SENDER = (1 << SOURCE_FORM) - 1,
    SOURCES_OF_ENDPOINT = SOURCES_OF_SENDER | 1 << SOURCE_FORM | 1 << SOURCE_FIELD,
    SOURCES_OF_CONDITION = SOURCES_OF_ENDPOINT | SOURCES_WITH_STAR,
};

struct source {
    enum source_kind kind;
    bool joins_next;                    /* written with a + after it */
    char name[JSON_MAX_STEP_BYTES + 1]; /* without quotes, except that a path keeps them */
};

/* Alternatives, of which the first one present wins. Each is a source, or several joined. */
struct sources {
    size_t count;
    struct source list[MAX_SOURCES];
};

/* Takes one source, and the space after it, off the front of text. Outside quotes it ends at a
 * space or at one of + = ! < > }. */
int source_take(const char **text, unsigned allowed, struct source *source, struct error *err);
/* Reads all of text. */
int sources_parse(const char *text, unsigned allowed, struct sources *sources, struct error *err);

bool source_equal(const struct source *a, const struct source *b);
bool source_is_header_name(const char *text);

/* Takes the next step, without its quotes, off the name of a json source. */
bool source_take_step(struct slice *path, struct slice *step);
/* Adds a json source's path, up to any step *, and returns the place that it reached. */
size_t source_add_path(const struct source *source, struct json_paths *paths);
#endif
