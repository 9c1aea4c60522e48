/* document.h: the configuration's files as sections of named values, which have no meaning yet. */
#ifndef CONFIG_SYNTAX_DOCUMENT_H
#define CONFIG_SYNTAX_DOCUMENT_H
#include "base/error.h"
#include "base/index.h"
#include "config/syntax/faults.h"

enum section_kind {
    SECTION_SERVER,
    SECTION_DEFAULTS,
    SECTION_ENDPOINT,
    SECTION_SENDER,
    SECTION_ALERTS,
    SECTION_KINDS,
};

struct entry {
    char *name;    /* in lower case */
    char *written; /* with its quotes and its comment */
    struct place place;
};

struct section {
    enum section_kind kind;
    char *title;      /* "endpoint pages", in lower case */
    const char *name; /* "pages", or "" */
    struct place place;
    struct entry *entries;
    size_t entry_count;
    /* What it inherits from: for an endpoint its file's [defaults], and after those the main
     * file's. */
    const struct section *defaults;
};

/* Starts zeroed. */
struct document {
    struct config_file **files;
    size_t file_count;
    struct section **sections;
    size_t section_count;
    struct index by_name[SECTION_KINDS];
};

/* Adds the sections of the file at path, which is absolute; the first file is the main one. It is
 * opened as name. A line or a section that cannot be read goes to faults, and is left out. */
int document_read(struct document *document, const char *path, const char *name,
                  struct faults *faults, struct error *err);
void document_release(struct document *document);

/* Both return the first, or NULL. section may be NULL. */
const struct section *document_section(const struct document *document, enum section_kind kind,
                                       const char *name);
const struct entry *section_entry(const struct section *section, const char *name);
#endif
