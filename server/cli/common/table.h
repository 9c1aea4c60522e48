/* table.h: aligned columns on standard output. Cells are made safe for a terminal, and measured in
 * its columns. A long table is printed in parts, so that memory stays flat. */
#ifndef CLI_COMMON_TABLE_H
#define CLI_COMMON_TABLE_H
#include "base/slice.h"
#include <stdint.h>

struct table;

/* A heading that starts with '>' makes its column align right. */
#define table_of(...) table_new((const char *const[]){__VA_ARGS__, NULL})
struct table *table_new(const char *const *headings);
/* Prints what is left. A table without rows prints nothing. Accepts NULL. */
void table_free(struct table *table);

/* Each adds the next cell; a row ends by itself. */
void table_add(struct table *table, struct slice text);
void table_add_text(struct table *table, const char *text);
void table_add_number(struct table *table, int64_t number);
void table_add_time(struct table *table, int64_t wall_ms);

void table_flush(struct table *table); /* prints the rows so far; accepts NULL */
#endif
