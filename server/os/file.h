/* file.h: whole reads and writes, and names that survive a power cut. */
#ifndef OS_FILE_H
#define OS_FILE_H
#include "base/buffer.h"
#include "base/error.h"
#include <stdio.h>

/* Both set errno on failure; file_read_all sets EFBIG past max_bytes. */
int file_write_all(int fd, struct slice bytes);
int file_read_all(int fd, struct buffer *out, size_t max_bytes);

int file_read(const char *path, struct buffer *out, size_t max_bytes, struct error *err);

/* A file that is gone once it is closed: in folder or, if there is none, in the system's own. */
FILE *file_open_nameless(const char *folder, struct error *err);

void file_close(int fd); /* accepts -1 */
/* Whether path still leads to the open file. */
bool file_is_at(int fd, const char *path);
/* Gives the file that content, durably and all at once. For one writer at a time. */
int file_replace(const char *path, struct slice content, struct error *err);

/* Makes the folder's entries durable. */
int file_sync_folder(const char *path, struct error *err);
/* Creates the folder and its missing parents, durably and for our user alone. */
int file_make_folder(const char *path, struct error *err);
#endif
