#include "operations/export/csv.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "handlers/formats/json.h"
#include <search.h>
#include <unistd.h>
#include <utf8proc.h>

enum {
    MOST_FIELDS = 500,
    LONGEST_NAME_BYTES = 1000,
};

static const char *const own_headings[] = {"webhook_id",       "webhook_received_at",
                                           "webhook_endpoint", "webhook_form",
                                           "webhook_test",     "webhook_meta"};
static const char shared_heading[] = "webhook_other_fields";

struct column {
    struct slice name;  /* owned */
    char *heading;      /* unlike any other */
    struct slice value; /* raw JSON, in the row at hand */
};

struct csv {
    FILE *out;
    bool is_terminal;
    struct column columns[MOST_FIELDS];
    size_t column_count;
    void *by_name; /* a tree of the columns */
    bool has_shared_column;
    struct buffer cell, shared;
};

struct csv *csv_new(FILE *out)
{
    struct csv *csv = memory_zeroed(sizeof *csv);
    csv->out = out;
    csv->is_terminal = isatty(fileno(out));
    return csv;
}

static void free_column(void *context)
{
    struct column *column = context;
    free((void *)column->name.data);
    free(column->heading);
}

void csv_free(struct csv *csv)
{
    tdestroy(csv->by_name, free_column);
    buffer_release(&csv->cell);
    buffer_release(&csv->shared);
    free(csv);
}

/* Some spreadsheets skip leading space, and some take the full-width signs for the usual ones. */
static bool is_formula(struct slice text)
{
    int32_t c = 0;
    utf8proc_ssize_t bytes;
    while (text.bytes &&
           (bytes = utf8proc_iterate((const utf8proc_uint8_t *)text.data,
                                     (utf8proc_ssize_t)text.bytes, &c)) > 0 &&
           (c == '\t' || c == '\r' || c == '\n' || utf8proc_category(c) == UTF8PROC_CATEGORY_ZS ||
            utf8proc_category(c) == UTF8PROC_CATEGORY_CF))
        text = slice_after(text, (size_t)bytes);
    return c == '=' || c == '+' || c == '-' || c == '@' || c == 0xff1d || c == 0xff0b ||
           c == 0xff0d || c == 0xff20;
}

/* The result lasts until the next call. */
static const char *as_cell(struct csv *csv, struct slice text, bool is_number)
{
    buffer_clear(&csv->cell);
    buffer_add_text(&csv->cell, !is_number && is_formula(text) ? "'" : "");
    text_add_visible(&csv->cell, text, csv->is_terminal ? "\t\n" : "\t\r\n");
    return csv->cell.data;
}

/* Every cell is quoted, so that it is one cell whichever separator a spreadsheet expects. */
static void write_quoted(const struct csv *csv, const char *before, const char *cell)
{
    fprintf(csv->out, "%s\"", before);
    for (const char *quote; (quote = strchr(cell, '"')); cell = quote + 1) {
        fwrite(cell, 1, (size_t)(quote - cell), csv->out);
        fputs("\"\"", csv->out);
    }
    fprintf(csv->out, "%s\"", cell);
}

static void write_text(struct csv *csv, struct slice text)
{
    write_quoted(csv, ",", as_cell(csv, text, false));
}

/* A list or an object stays JSON, and null is empty. */
static void write_value(struct csv *csv, struct slice raw)
{
    char *decoded = NULL;
    struct slice text = !raw.bytes                               ? slice_of("")
                        : json_is(raw, '[') || json_is(raw, '{') ? raw
                                                                 : json_text(raw, &decoded);
    write_quoted(csv, ",", as_cell(csv, text, json_is(raw, '-')));
    free(decoded);
}

static int by_name(const void *left, const void *right)
{
    struct slice a = ((const struct column *)left)->name, b = ((const struct column *)right)->name;
    if (a.bytes != b.bytes)
        return a.bytes < b.bytes ? -1 : 1;
    return a.bytes ? memcmp(a.data, b.data, a.bytes) : 0;
}

static bool is_taken(const struct csv *csv, const char *heading)
{
    bool found = strcmp(heading, shared_heading) == 0;
    for (size_t i = 0; i < COUNT_OF(own_headings); i++)
        found |= strcmp(heading, own_headings[i]) == 0;
    for (size_t i = 0; i < csv->column_count; i++)
        found |= strcmp(heading, csv->columns[i].heading) == 0;
    return found;
}

static void add_column(struct csv *csv, struct slice name)
{
    struct buffer copy = {0};
    buffer_add_slice(&copy, name);
    as_cell(csv, name, false);
    while (
        is_taken(csv, csv->cell.data)) /* A field must not pass for another, or for one of ours. */
        buffer_add_text(&csv->cell, "_");
    struct column *column = &csv->columns[csv->column_count++];
    *column =
        (struct column){.name = buffer_slice(&copy), .heading = memory_copy_text(csv->cell.data)};
    memory_checked(tsearch(column, &csv->by_name, by_name));
}

/* Returns NULL for a field that has no column of its own. */
static struct column *find_column(struct csv *csv, struct slice raw_name, bool may_add)
{
    char *decoded = NULL;
    struct column sought = {.name = json_text(raw_name, &decoded)};
    if (may_add && csv->column_count < MOST_FIELDS && sought.name.bytes <= LONGEST_NAME_BYTES &&
        !tfind(&sought, &csv->by_name, by_name))
        add_column(csv, sought.name);
    struct column **found = tfind(&sought, &csv->by_name, by_name);
    free(decoded);
    return found ? *found : NULL;
}

static struct slice part_of(const struct submission *submission, const char *name)
{
    return json_get(submission->form, slice_of(name));
}

void csv_add_columns(struct csv *csv, const struct submission *submission)
{
    struct slice fields = part_of(submission, "fields"), name, value;
    while (json_next(&fields, &name, &value))
        csv->has_shared_column |= !find_column(csv, name, true);
}

void csv_write_header(struct csv *csv)
{
    /* Without this mark, Excel reads UTF-8 as the local code page. */
    fputs(csv->is_terminal ? "" : BYTE_ORDER_MARK, csv->out);
    for (size_t i = 0; i < COUNT_OF(own_headings); i++)
        write_quoted(csv, i ? "," : "", own_headings[i]);
    for (size_t i = 0; i < csv->column_count; i++)
        write_quoted(csv, ",", csv->columns[i].heading);
    if (csv->has_shared_column)
        write_quoted(csv, ",", shared_heading);
    fputs("\r\n", csv->out);
}

/* Puts each value in its column, and the others in shared, as a JSON object. */
static void sort_fields(struct csv *csv, struct slice fields)
{
    struct buffer *shared = &csv->shared;
    buffer_clear(shared);
    for (struct slice name, value; json_next(&fields, &name, &value);) {
        struct column *column = find_column(csv, name, false);
        if (column)
            column->value = value;
        else
            buffer_format(shared, "%c%.*s:%.*s", shared->bytes ? ',' : '{', (int)name.bytes,
                          name.data, (int)value.bytes, value.data);
    }
    buffer_add_text(shared, shared->bytes ? "}" : "");
}

void csv_write_row(struct csv *csv, const struct submission *submission)
{
    struct slice meta = part_of(submission, "meta");
    write_quoted(csv, "", as_cell(csv, submission->id, false));
    write_text(csv, slice_of(clock_text(submission->received_ms).text));
    write_text(csv, submission->endpoint);
    write_value(csv, part_of(submission, "form"));
    write_value(csv, part_of(submission, "test"));
    write_value(csv, slice_is(meta, "{}") ? slice_of("") : meta);

    sort_fields(csv, part_of(submission, "fields"));
    for (struct column *column = csv->columns; column < csv->columns + csv->column_count;
         column++) {
        write_value(csv, column->value);
        column->value.bytes = 0;
    }
    if (csv->has_shared_column)
        write_text(csv, buffer_slice(&csv->shared));
    fputs("\r\n", csv->out);
}
