/* csv.h: form submissions as a table, with a column for each field. Visitors choose both the
 * fields' names and their values, and a spreadsheet shows both as text. */
#ifndef OPERATIONS_EXPORT_CSV_H
#define OPERATIONS_EXPORT_CSV_H
#include "operations/export/submissions.h"
#include <stdio.h>

struct csv;

struct csv *csv_new(FILE *out); /* The caller checks out for errors. */
void csv_free(struct csv *csv);

/* Call this with every submission, then write the header, and then the rows. */
void csv_add_columns(struct csv *csv, const struct submission *submission);
void csv_write_header(struct csv *csv);
void csv_write_row(struct csv *csv, const struct submission *submission);
#endif
