#include "config/syntax/document.h"
#include "base/memory.h"
#include "base/nearest.h"
#include "config/syntax/syntax.h"
#include <ctype.h>
#include <ini.h>

enum {
    MAX_LINE_BYTES = 8000,
    MAX_NAME_BYTES = 64,
};

static const struct {
    const char *word;
    bool named;
} kinds[] = {
    [SECTION_SERVER] = {"server", false},
    [SECTION_DEFAULTS] = {"defaults", false},
    [SECTION_ENDPOINT] = {"endpoint", true},
    [SECTION_SENDER] = {"sender", true},
};

struct reader {
    struct document document;
    struct faults *faults;
    unsigned line;
    bool past_a_title;
    struct section *section; /* NULL under a title that was refused */
};

static char *to_lower(char *text)
{
    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text;
}

static int find_kind(const char *word, enum section_kind *kind, struct error *err)
{
    struct nearest nearest = {.typed = word};
    for (*kind = 0; *kind < COUNT_OF(kinds); (*kind)++) {
        if (strcmp(word, kinds[*kind].word) == 0)
            return 0;
        nearest_consider(&nearest, kinds[*kind].word);
    }
    return error_set(err, "unknown section [%s]%s", word,
                     nearest.best ? nearest_hint(&nearest).text
                                  : "; expected [server], [defaults], [endpoint NAME] or "
                                    "[sender NAME]");
}

static int check_name(const struct reader *reader, enum section_kind kind, const char *name,
                      struct error *err)
{
    const char *word = kinds[kind].word;
    if (!kinds[kind].named && *name)
        return error_set(err, "[%s] takes no name", word);
    if (kinds[kind].named && !*name)
        return error_set(err, "[%s] needs a name, as in [%s pages]", word, word);
    if (*name && (!isalnum((unsigned char)*name) || strlen(name) > MAX_NAME_BYTES ||
                  !syntax_is_made_of(name, LETTERS DIGITS "-_.")))
        return error_set(err,
                         "[%s %s]: a name is up to %d letters, digits, '-', '_' and '.', and "
                         "starts with a letter or a digit",
                         word, name, MAX_NAME_BYTES);
    const struct section *first = document_section(&reader->document, kind, name);
    return first ? error_set(err, "[%s] is repeated; the first is on line %u", first->title,
                             first->line)
                 : 0;
}

static int start_section(struct reader *reader, char *line, struct error *err)
{
    reader->past_a_title = true;
    reader->section = NULL;
    char *after = line + 1;
    char *name = to_lower(syntax_trim(strsep(&after, "]")));
    if (!after)
        return error_set(err, "the section's title has no closing ]");
    if (!strchr("#;", after[strspn(after, BLANKS)]))
        faults_add(reader->faults, reader->line, "only a comment may follow a section's title");

    enum section_kind kind = 0;
    if (find_kind(strsep(&name, BLANKS), &kind, err) < 0)
        return -1;
    char *bare = syntax_value(name ? name : "", SYNTAX_PLAIN, err);
    if (bare && check_name(reader, kind, bare, err) == 0) {
        struct document *document = &reader->document;
        document->sections = memory_resize(document->sections, document->section_count + 1,
                                           sizeof(struct section *));
        char *title = memory_format("%s%s%s", kinds[kind].word, *bare ? " " : "", bare);
        reader->section = memory_zeroed(sizeof *reader->section);
        document->sections[document->section_count++] = reader->section;
        *reader->section = (struct section){.kind = kind,
                                            .title = title,
                                            .name = strchr(title, 0) - strlen(bare),
                                            .line = reader->line};
        index_put(&document->by_name[kind], reader->section->name, reader->section);
    }
    free(bare);
    return reader->section ? 0 : -1;
}

static int add_entry(void *context, const char *title, const char *name, const char *value)
{
    (void)title;
    struct reader *reader = context;
    struct section *section = reader->section;
    /* A secret on a line of its own can pass for a name, when it ends in base64's padding. */
    if (!syntax_is_made_of(name, LETTERS DIGITS "_-. ") || syntax_looks_secret(name))
        return false;
    if (!reader->past_a_title)
        faults_add(reader->faults, reader->line,
                   "%s is outside any section; put it under [server] or [endpoint NAME]", name);
    if (section) {
        section->entries =
            memory_resize(section->entries, section->entry_count + 1, sizeof(struct entry));
        section->entries[section->entry_count++] =
            (struct entry){to_lower(memory_copy_text(name)), memory_copy_text(value), reader->line};
    }
    return true;
}

/* inih gets one setting at a time: it reports only the first bad line, and cuts titles short. */
static int read_line(struct reader *reader, char *line, struct error *err)
{
    if (strlen(line) > MAX_LINE_BYTES)
        return error_set(err, "the line is longer than %d bytes", MAX_LINE_BYTES);
    if (*line == '[')
        return start_section(reader, line, err);
    if (ini_parse_string(line, add_entry, reader) == 0)
        return 0;
    return error_set(err, "expected NAME = value, or a [section]%s",
                     strstr(line, "\u00a0") ? "; the line holds a no-break space" : "");
}

struct document document_parse(char *text, struct faults *faults)
{
    ini_allow_inline_comments = false; /* it would cut a ; out of quotes too */
    ini_max_line = MAX_LINE_BYTES + 3;

    struct reader reader = {.faults = faults};
    for (char *line = NULL; (line = syntax_take_line(&text));) {
        struct error err;
        reader.line++;
        if (read_line(&reader, line, &err) < 0)
            faults_add(faults, reader.line, "%s", err.message);
    }
    return reader.document;
}

void document_release(struct document *document)
{
    for (size_t i = 0; i < document->section_count; i++) {
        struct section *section = document->sections[i];
        for (size_t j = 0; j < section->entry_count; j++) {
            char *written = section->entries[j].written;
            explicit_bzero(written, strlen(written));
            free(written);
            free(section->entries[j].name);
        }
        free(section->entries);
        free(section->title);
        free(section);
    }
    for (size_t kind = 0; kind < SECTION_KINDS; kind++)
        index_release(&document->by_name[kind]);
    free(document->sections);
}

const struct section *document_section(const struct document *document, enum section_kind kind,
                                       const char *name)
{
    return index_get(&document->by_name[kind], name);
}

const struct entry *section_entry(const struct section *section, const char *name)
{
    for (size_t i = 0; section && i < section->entry_count; i++)
        if (strcmp(section->entries[i].name, name) == 0)
            return &section->entries[i];
    return NULL;
}
