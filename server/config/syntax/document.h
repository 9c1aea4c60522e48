/* document.h: receiver.conf as sections of named values, before any of them has a meaning. */
#ifndef CONFIG_SYNTAX_DOCUMENT_H
#define CONFIG_SYNTAX_DOCUMENT_H
#include "base/index.h"
#include "config/syntax/faults.h"

enum section_kind {
    SECTION_SERVER,
    SECTION_DEFAULTS,
    SECTION_ENDPOINT,
    SECTION_SENDER,
    SECTION_KINDS,
};

struct entry {
    char *name;    /* in lower case */
    char *written; /* with its quotes and its comment */
    unsigned line;
};

struct section {
    enum section_kind kind;
    char *title;      /* "endpoint pages", in lower case */
    const char *name; /* "pages", or "" */
    unsigned line;
    struct entry *entries;
    size_t entry_count;
};

struct document {
    struct section **sections;
    size_t section_count;
    struct index by_name[SECTION_KINDS];
};

/* Cuts text up. A line or a section that cannot be read is reported, and left out. */
struct document document_parse(char *text, struct faults *faults);
void document_release(struct document *document);

/* Both return the first, or NULL. section may be NULL. */
const struct section *document_section(const struct document *document, enum section_kind kind,
                                       const char *name);
const struct entry *section_entry(const struct section *section, const char *name);
#endif
