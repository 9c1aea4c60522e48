#include "config/syntax/syntax.h"
#include "base/memory.h"
#include "os/file.h"
#include <ctype.h>
#include <errno.h>

enum {
    MAX_FILE_BYTES = 1 << 20,
    SHORTEST_RANDOM_SECRET = 20,
};

int syntax_read_file(const char *path, struct buffer *text, struct error *err)
{
    if (file_read(path, text, MAX_FILE_BYTES, err) < 0)
        return -1;
    buffer_add_text(text, "");
    if (strlen(text->data) != text->bytes) {
        error_set(err, "%s is UTF-16 or not text; save it as UTF-8", path);
        errno = EILSEQ;
        return -1;
    }
    if (strncmp(text->data, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        buffer_drop_front(text, strlen(BYTE_ORDER_MARK));
    return 0;
}

char *syntax_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = strchr(text, 0); end > text && isspace((unsigned char)end[-1]);)
        *--end = 0;
    return text;
}

char *syntax_take_line(char **rest)
{
    char *line = *rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != 0);
    *end = 0;
    line = syntax_trim(line);
    return *line == '#' || *line == ';' ? end : line;
}

static bool starts_comment(const char *at)
{
    return isblank((unsigned char)at[0]) && (at[1] == '#' || at[1] == ';');
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static size_t bytes_before_comment(const char *text)
{
    size_t bytes = 0;
    while (text[bytes] && !starts_comment(text + bytes))
        bytes++;
    return bytes;
}

/* The quote that ends a value which is quoted as a whole, or NULL. */
static const char *closing_quote(const char *text)
{
    const char *quote = is_quote(*text) ? strchr(text + 1, *text) : NULL;
    if (!quote)
        return NULL;
    const char *after = quote + 1 + strspn(quote + 1, BLANKS);
    return !*after || starts_comment(after - 1) ? quote : NULL;
}

static char *trimmed_copy(const char *text, size_t bytes)
{
    char *copy = memory_checked(strndup(text, bytes));
    const char *trimmed = syntax_trim(copy);
    return memmove(copy, trimmed, strlen(trimmed) + 1);
}

static char *plain_value(const char *written, struct error *err)
{
    const char *text = written + strspn(written, BLANKS), *quote = closing_quote(text);
    if (quote)
        return memory_checked(strndup(text + 1, (size_t)(quote - text - 1)));
    if (!is_quote(*text))
        return trimmed_copy(written, bytes_before_comment(written));
    error_set(err, "the value starts with a quote, but is not quoted as a whole; to keep a quote "
                   "in it, put the other kind around it");
    return NULL;
}

static char *command_value(const char *text, struct error *err)
{
    const char *at = closing_quote(text);
    bool whole = at != NULL;
    char open = 0;
    for (at = whole ? at + 1 : text; *at && (open || !starts_comment(at)); at++) {
        if (*at == '\\' && open != '\'' && at[1])
            at++;
        else if (*at == open)
            open = 0;
        else if (!open && is_quote(*at))
            open = *at;
    }
    if (open)
        error_set(err, "a %c quote is not closed", open);
    else if (*at && at[1] == ';')
        error_set(err, "\" ;\" could start a comment or another command; use # for a comment, or "
                       "drop the space before the ;");
    else
        return whole ? plain_value(text, err) : trimmed_copy(text, (size_t)(at - text));
    return NULL;
}

static char *variable_value(const char *text, struct error *err)
{
    size_t name_bytes = syntax_variable_name_bytes(text);
    const char *equals = text + name_bytes + strspn(text + name_bytes, BLANKS);
    if (name_bytes == 0 || *equals != '=')
        return plain_value(text, err);
    char *value = plain_value(equals + 1, err);
    char *variable = value ? memory_format("%.*s=%s", (int)name_bytes, text, value) : NULL;
    free(value);
    return variable;
}

/* Only a quote that starts a name or a pattern counts, so O'Brien needs none. */
static char *sources_value(const char *text, struct error *err)
{
    if (is_quote(*text))
        return plain_value(text, err);
    const char *at = text;
    for (; *at && !starts_comment(at); at++)
        if (is_quote(*at) && strchr(BLANKS ":.=|", at[-1]) && strchr(at + 1, *at))
            at = strchr(at + 1, *at);
    return trimmed_copy(text, (size_t)(at - text));
}

const char *syntax_pasted_character(const char *value)
{
    static const struct {
        const char *character, *name;
    } pasted[] = {
        {"\u00a0", "a no-break space"},         {"\u200b", "a zero-width space"},
        {BYTE_ORDER_MARK, "a byte order mark"}, {"\u201c", "a typographic quote"},
        {"\u2018", "a typographic quote"},      {"\u201e", "a typographic quote"},
    };
    for (size_t i = 0; i < COUNT_OF(pasted); i++) {
        const char *found = strstr(value, pasted[i].character);
        if (found && (found == value || strcmp(found, pasted[i].character) == 0))
            return pasted[i].name;
    }
    return NULL;
}

char *syntax_value(const char *written, enum value_syntax syntax, struct error *err)
{
    static char *(*const readers[])(const char *, struct error *) = {
        [SYNTAX_PLAIN] = plain_value,
        [SYNTAX_COMMAND] = command_value,
        [SYNTAX_VARIABLE] = variable_value,
        [SYNTAX_SOURCES] = sources_value,
    };
    bool only_comment = *written == '#' || *written == ';';
    char *value = readers[syntax](only_comment ? "" : written, err);
    const char *pasted = value ? syntax_pasted_character(value) : NULL;
    if (!pasted)
        return value;
    error_set(err, "the value starts or ends with %s; type it again", pasted);
    free(value);
    return NULL;
}

bool syntax_is_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

size_t syntax_variable_name_bytes(const char *text)
{
    return isdigit((unsigned char)*text) ? 0 : strspn(text, LETTERS DIGITS "_");
}

bool syntax_looks_secret(const char *text)
{
    size_t digits = 0;
    for (const char *c = text; *c; c++)
        digits += isdigit((unsigned char)*c) != 0;
    return strlen(text) >= SHORTEST_RANDOM_SECRET && digits > 2 &&
           strpbrk(text, "abcdefghijklmnopqrstuvwxyz") &&
           syntax_is_made_of(text, LETTERS DIGITS "_-+=");
}
