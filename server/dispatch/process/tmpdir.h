/* tmpdir.h: the TMPDIR of a sandboxed process. These block, and any thread may call them. */
#ifndef DISPATCH_PROCESS_TMPDIR_H
#define DISPATCH_PROCESS_TMPDIR_H
#include "base/error.h"

/* Makes a new folder in parent, and returns its path, which the caller frees. Sets errno. */
char *tmpdir_make(const char *parent, struct error *err);
/* Removes it with all that it holds, and follows no link, whatever a hook does meanwhile. */
void tmpdir_remove(const char *path);
#endif
