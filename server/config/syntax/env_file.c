#include "config/syntax/env_file.h"
#include "base/memory.h"
#include "config/syntax/syntax.h"

#define LINE_ENDS "\r\n"

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

static bool is_line_end(const char *at)
{
    return strchr(LINE_ENDS, *at) != NULL; /* or the end of the text */
}

static bool is_first_of_crlf(const char *at)
{
    return at[0] == '\r' && at[1] == '\n';
}

/* Whether nothing but a comment follows on this line. */
static bool ends_value(const char *at)
{
    const char *next = skip_blanks(at);
    return is_line_end(next) || (next > at && strchr("#;", *next));
}

/* Goes on to the start of the line after the one in which end lies. */
static void pass_line(struct env_file *file, const char *end)
{
    end += strcspn(end, LINE_ENDS);
    end += is_first_of_crlf(end) ? 2 : *end != '\0';
    for (; file->rest < end; file->rest++)
        file->lines_read += is_line_end(file->rest) && !is_first_of_crlf(file->rest);
}

/* Reads from a quote to its partner, and returns what follows, or NULL if there is none. */
static const char *read_quoted(const char *at, bool has_escapes, struct buffer *value)
{
    for (char quote = *at++; *at != quote; at++) {
        if (!*at)
            return NULL;
        if (has_escapes && quote == '"' && *at == '\\' && at[1] && strchr("\"\\$`", at[1]))
            at++;
        if (!is_first_of_crlf(at))
            buffer_add(value, *at == '\r' ? "\n" : at, 1);
    }
    return at + 1;
}

/* A backslash is text, as in a Windows path, unless the value makes sense only as a shell reads it:
 * "say \"no\"", or 'it'\''s'. Returns where the value ends, or NULL. */
static const char *read_quoted_value(const char *start, struct buffer *value)
{
    const char *at = read_quoted(start, false, value);
    if (!at || ends_value(at))
        return at;
    buffer_clear(value);
    for (at = start; at && !ends_value(at);) {
        if (*at == '\\' && !is_line_end(at + 1)) {
            buffer_add(value, at + 1, 1);
            at += 2;
        } else {
            at = strchr("\"'", *at) ? read_quoted(at, true, value) : NULL;
        }
    }
    return at;
}

/* A ; is text here, as in a database's connection string. */
static const char *read_bare_value(const char *start, struct buffer *value)
{
    const char *at = start;
    while (!is_line_end(at) && !(strchr(BLANKS, *at) && at[1] == '#'))
        at++;
    buffer_add_slice(value, slice_trim((struct slice){start, (size_t)(at - start)}));
    return at;
}

static char *read_assignment(struct env_file *file, struct slice name, const char *written,
                             struct error *err)
{
    struct buffer value = {0};
    const char *first = skip_blanks(written);
    const char *end = *first == '"' || *first == '\'' ? read_quoted_value(first, &value)
                                                      : read_bare_value(written, &value);
    pass_line(file, end ? end : written);
    buffer_add_text(&value, "");
    const char *pasted = syntax_pasted_character(value.data);
    char *variable = NULL;
    if (!end)
        error_set(err, "the value starts with a quote, but is not quoted as a whole; close the "
                       "quote, or to keep one in the value, put the other kind around it");
    else if (pasted)
        error_set(err, "the value starts or ends with %s; type it again", pasted);
    else
        variable = memory_format("%.*s=%s", (int)name.bytes, name.data, value.data);
    buffer_release(&value);
    return variable;
}

static char *read_other_line(struct env_file *file, const char *at, struct error *err)
{
    char *line = memory_copy_slice((struct slice){at, strcspn(at, LINE_ENDS)});
    char *variable = syntax_value(line, SYNTAX_PLAIN, err);
    free(line);
    pass_line(file, at);
    return variable;
}

int env_file_next(struct env_file *file, char **variable, struct error *err)
{
    const char *at;
    while (*(at = skip_blanks(file->rest)) && strchr("#;" LINE_ENDS, *at))
        pass_line(file, at);
    if (!*at)
        return 0;
    file->line = file->lines_read + 1;
    size_t bytes = syntax_variable_name_bytes(at);
    const char *after = skip_blanks(at + bytes);
    if (slice_is((struct slice){at, bytes}, "export") && syntax_variable_name_bytes(after)) {
        at = after;
        bytes = syntax_variable_name_bytes(at);
        after = skip_blanks(at + bytes);
    }
    *variable = bytes && *after == '='
                    ? read_assignment(file, (struct slice){at, bytes}, after + 1, err)
                    : read_other_line(file, at, err);
    return *variable ? 1 : -1;
}
