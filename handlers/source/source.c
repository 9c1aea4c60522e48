#include "handlers/source/source.h"
#include <ctype.h>
#include <sys/param.h>

static const char space[] = " \t", source_ends[] = " \t+=!<>}";
static const char holds_comma[] = "holds a comma; put spaces between sources";

static const struct {
    const char *word;
    const char *example; /* of what follows the colon; NULL where nothing does */
} kinds[SOURCE_KINDS] = {
    [SOURCE_HEADER] = {"header", "Name"},
    [SOURCE_JSON] = {"json", "a.b"},
    [SOURCE_URLENCODED] = {"urlencoded", "NAME"},
    [SOURCE_QUERY] = {"query", "NAME"},
    [SOURCE_ITEM] = {"item", "t"},
    [SOURCE_SHA256] = {"sha256", NULL},
    [SOURCE_FORM] = {"form", NULL},
    [SOURCE_FIELD] = {"field", "NAME"},
    [SOURCE_BODY] = {"body", NULL},
    [SOURCE_NONE] = {"none", NULL},
};

bool source_is_header_name(const char *text)
{
    const char *next = text;
    while (isalnum((unsigned char)*next) || (*next && strchr("-_.", *next)))
        next++;
    return next > text && *next == '\0';
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

/* A quote opens only at the start of a name or a step. Returns NULL if one is not closed. */
static const char *end_of(const char *text)
{
    const char *at = text;
    for (; *at && !strchr(source_ends, *at); at++)
        if (is_quote(*at) && at > text && strchr(":.", at[-1]) && !(at = strchr(at + 1, *at)))
            return NULL;
    return at;
}

/* Takes quoted text off the front of rest, if it starts with some. */
static bool take_quoted(struct slice *rest, struct slice *inside)
{
    if (rest->bytes == 0 || !is_quote(*rest->data))
        return false;
    char quote = *rest->data;
    *rest = slice_after(*rest, 1);
    *inside = slice_take_until(rest, quote);
    return true;
}

bool source_take_step(struct slice *path, struct slice *step)
{
    if (path->bytes == 0)
        return false;
    if (take_quoted(path, step))
        slice_take_prefix(path, ".");
    else
        *step = slice_take_until(path, '.');
    return true;
}

static const char *check_path(struct slice path, unsigned allowed)
{
    if (path.data[path.bytes - 1] == '.')
        return "has an empty step";
    if (path.bytes > 1 && memcmp(path.data, "$.", 2) == 0)
        return "starts with $; begin at the first member, as in json:data.id";
    for (struct slice step; path.bytes;) {
        bool is_quoted = is_quote(*path.data);
        source_take_step(&path, &step);
        if (step.bytes == 0)
            return "has an empty step";
        if (path.bytes && path.data[-1] != '.')
            return "needs a dot after a quoted step";
        if (!is_quoted && memchr(step.data, ',', step.bytes))
            return holds_comma;
        if (!is_quoted && step.data[step.bytes - 1] == ']')
            return "picks from a list with [ ]; write it as in json:commits.0.id, or put a name "
                   "that ends in ] in quotes";
        if (slice_is(step, "*") && !(allowed & SOURCES_WITH_STAR))
            return "has a step *, which only `when` allows; pick one element, as in "
                   "json:commits.0.id";
    }
    return NULL;
}

/* Returns NULL, or what is wrong with the name. */
static const char *set_name(struct source *source, struct slice name, unsigned allowed)
{
    struct slice after = name;
    if (source->kind != SOURCE_JSON && name.bytes && !is_quote(*name.data) &&
        memchr(name.data, ',', name.bytes))
        return holds_comma;
    if (source->kind != SOURCE_JSON && take_quoted(&after, &name) && after.bytes)
        return "goes on after its closing quote";
    if (name.bytes == 0)
        return "needs a name right after the colon";
    if (name.bytes >= sizeof source->name)
        return "has a name of more than 255 bytes";
    memcpy(source->name, name.data, name.bytes);
    if (source->kind == SOURCE_HEADER && !source_is_header_name(source->name))
        return "does not name a header";
    if (source->kind == SOURCE_ITEM && strpbrk(source->name, "=,;"))
        return "does not name an entry of the signature header";
    return source->kind == SOURCE_JSON ? check_path(name, allowed) : NULL;
}

static int explain_unknown(struct slice written, unsigned allowed, struct error *err)
{
    error_set(err, "'%.*s' is no source here; write", (int)MIN(written.bytes, 100), written.data);
    const char *comma = "";
    for (unsigned kind = 0; kind < SOURCE_KINDS; kind++) {
        const char *example = kinds[kind].example;
        if (!(allowed >> kind & 1))
            continue;
        error_set(err, "%s%s %s%s%s", err->message, comma, kinds[kind].word, example ? ":" : "",
                  example ? example : "");
        comma = ",";
    }
    if (allowed >> SOURCE_FIELD & 1)
        error_set(err, "%s. A name with spaces is quoted: field:\"Your name\"", err->message);
    return -1;
}

int source_take(const char **text, unsigned allowed, struct source *source, struct error *err)
{
    const char *start = *text + strspn(*text, space), *end = end_of(start);
    if (!end)
        return error_set(err, "a quote is not closed in '%.100s'", start);
    struct slice written = {start, (size_t)(end - start)}, name = written;
    struct slice word = slice_take_until(&name, ':');
    *text = end + strspn(end, space);
    for (unsigned kind = 0; kind < SOURCE_KINDS; kind++) {
        if (!(allowed >> kind & 1) ||
            !slice_is_any_case(kinds[kind].example ? word : written, kinds[kind].word))
            continue;
        *source = (struct source){.kind = (enum source_kind)kind};
        const char *fault = kinds[kind].example ? set_name(source, name, allowed) : NULL;
        return fault ? error_set(err, "'%.*s' %s", (int)MIN(written.bytes, 100), start, fault) : 0;
    }
    return explain_unknown(written.bytes ? written : slice_of(start), allowed, err);
}

int sources_parse(const char *text, unsigned allowed, struct sources *sources, struct error *err)
{
    for (sources->count = 0; *text; sources->count++) {
        if (sources->count == MAX_SOURCES)
            return error_set(err, "more than %d sources", MAX_SOURCES);
        struct source *source = &sources->list[sources->count];
        if (source_take(&text, allowed, source, err) < 0)
            return -1;
        source->joins_next = *text == '+';
        if (source->joins_next && !*++text)
            return error_set(err, "a source must follow the +");
        if (source->kind == SOURCE_NONE && (*text || (sources->count && source[-1].joins_next)))
            return error_set(err, "none comes last, and without +");
    }
    return 0;
}

bool source_equal(const struct source *a, const struct source *b)
{
    return a->kind == b->kind &&
           (a->kind == SOURCE_HEADER ? strcasecmp : strcmp)(a->name, b->name) == 0;
}

size_t source_add_path(const struct source *source, struct json_paths *paths)
{
    size_t place = 0;
    struct slice path = slice_of(source->kind == SOURCE_JSON ? source->name : ""), step;
    while (source_take_step(&path, &step) && !slice_is(step, "*"))
        place = json_paths_add(paths, place, step);
    return place;
}
