#include "cli/common/table.h"
#include "base/clock.h"
#include "base/memory.h"
#include "cli/common/output.h"
#include <stdio.h>
#include <utf8proc.h>

enum {
    HELD_BYTES = 256 << 10,
    ALIGNED_COLUMNS = 72, /* a longer cell pushes its own row along, not everyone's */
    GAP_COLUMNS = 2,
};

struct column {
    size_t width;
    bool aligns_right;
};

struct table {
    struct column *columns;
    size_t column_count;
    struct buffer cells; /* not printed yet, each up to a NUL */
    size_t cell_count;   /* ever added, headings included */
};

static size_t width_of(const char *text)
{
    size_t width = 0;
    while (*text) {
        int32_t character;
        text += utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
        width += (size_t)utf8proc_charwidth(character);
    }
    return width;
}

struct table *table_new(const char *const *headings)
{
    struct table *table = memory_zeroed(sizeof *table);
    while (headings[table->column_count])
        table->column_count++;
    table->columns = memory_zeroed(table->column_count * sizeof *table->columns);
    for (size_t i = 0; i < table->column_count; i++) {
        table->columns[i].aligns_right = headings[i][0] == '>';
        table_add_text(table, headings[i] + table->columns[i].aligns_right);
    }
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    table_flush(table);
    buffer_release(&table->cells);
    free(table->columns);
    free(table);
}

void table_add(struct table *table, struct slice text)
{
    size_t start = table->cells.bytes;
    text_add_visible(&table->cells, text, "");
    buffer_add(&table->cells, "", 1);

    struct column *column = &table->columns[table->cell_count++ % table->column_count];
    size_t width = width_of(table->cells.data + start);
    if (width > column->width && width <= ALIGNED_COLUMNS)
        column->width = width;
    if (table->cell_count % table->column_count == 0 && table->cells.bytes > HELD_BYTES)
        table_flush(table);
}

void table_add_text(struct table *table, const char *text)
{
    table_add(table, slice_of(text));
}

void table_add_number(struct table *table, int64_t number)
{
    char room[NUMBER_BYTES];
    table_add(table, number_text(number, room));
}

void table_add_time(struct table *table, int64_t wall_ms)
{
    struct time_text time = clock_text(wall_ms);
    memcpy(time.text + strcspn(time.text, "."), "Z", sizeof "Z");
    table_add_text(table, time.text);
}

/* Returns the cell after the row. Padding is printed only before text, so no line ends in it. */
static const char *print_row(const struct table *table, const char *cell)
{
    size_t owed = 0;
    for (size_t i = 0; i < table->column_count; i++, cell += strlen(cell) + 1) {
        const struct column *column = &table->columns[i];
        size_t width = width_of(cell);
        size_t spare = width < column->width ? column->width - width : 0;
        owed += column->aligns_right ? spare : 0;
        if (*cell) {
            printf("%*s%s", (int)owed, "", cell);
            owed = 0;
        }
        owed += GAP_COLUMNS + (column->aligns_right ? 0 : spare);
    }
    putchar('\n');
    return cell;
}

void table_flush(struct table *table)
{
    if (!table || table->cell_count <= table->column_count)
        return;
    output_end_progress();
    for (const char *cell = table->cells.data; cell < table->cells.data + table->cells.bytes;)
        cell = print_row(table, cell);
    buffer_clear(&table->cells);
    fflush(stdout);
}
