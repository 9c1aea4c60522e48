#include "config/syntax/document.h"
#include "base/memory.h"
#include "base/nearest.h"
#include "config/syntax/syntax.h"
#include <ctype.h>
#include <ini.h>
#include <libgen.h>

enum {
    MAX_LINE_BYTES = 8000,
    MAX_NAME_BYTES = 64,
};

static const struct {
    const char *word;
    bool named, may_be_included;
} kinds[] = {
    [SECTION_SERVER] = {"server", false, false},   [SECTION_DEFAULTS] = {"defaults", false, true},
    [SECTION_ENDPOINT] = {"endpoint", true, true}, [SECTION_SENDER] = {"sender", true, true},
    [SECTION_ALERTS] = {"alerts", false, false},
};

struct reader {
    struct document *document;
    struct faults *faults;
    struct place place;
    struct section *defaults; /* of this file */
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
                                  : "; expected [server], [defaults], [endpoint NAME], "
                                    "[sender NAME] or [alerts]");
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
    if (!kinds[kind].may_be_included && reader->place.file->number > 0)
        return error_set(err, "[%s] belongs in the main file", word);
    const struct section *first = kind == SECTION_DEFAULTS
                                      ? reader->defaults
                                      : document_section(reader->document, kind, name);
    if (!first)
        return 0;
    bool is_here = first->place.file == reader->place.file;
    return error_set(err, "[%s] is repeated; the first is on line %u%s%s", first->title,
                     first->place.line, is_here ? "" : " of ",
                     is_here ? "" : first->place.file->name);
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
        faults_add(reader->faults, reader->place, "only a comment may follow a section's title");

    enum section_kind kind = 0;
    if (find_kind(strsep(&name, BLANKS), &kind, err) < 0)
        return -1;
    char *bare = syntax_value(name ? name : "", SYNTAX_PLAIN, err);
    if (bare && check_name(reader, kind, bare, err) == 0) {
        struct document *document = reader->document;
        document->sections = memory_resize(document->sections, document->section_count + 1,
                                           sizeof(struct section *));
        char *title = memory_format("%s%s%s", kinds[kind].word, *bare ? " " : "", bare);
        reader->section = memory_zeroed(sizeof *reader->section);
        document->sections[document->section_count++] = reader->section;
        *reader->section = (struct section){.kind = kind,
                                            .title = title,
                                            .name = strchr(title, 0) - strlen(bare),
                                            .place = reader->place};
        if (kind == SECTION_DEFAULTS)
            reader->defaults = reader->section;
        if (kind != SECTION_DEFAULTS || reader->place.file->number == 0)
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
        faults_add(reader->faults, reader->place,
                   "%s is outside any section; put it under [server] or [endpoint NAME]", name);
    if (section) {
        section->entries =
            memory_resize(section->entries, section->entry_count + 1, sizeof(struct entry));
        section->entries[section->entry_count++] = (struct entry){
            to_lower(memory_copy_text(name)), memory_copy_text(value), reader->place};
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

static const struct config_file *add_file(struct document *document, const char *path,
                                          const char *name)
{
    struct config_file *file = memory_zeroed(sizeof *file);
    char *copy = memory_copy_text(path);
    *file = (struct config_file){memory_copy_text(name), memory_copy_text(dirname(copy)),
                                 document->file_count};
    free(copy);
    document->files =
        memory_resize(document->files, document->file_count + 1, sizeof(struct config_file *));
    return document->files[document->file_count++] = file;
}

/* [defaults] may stand anywhere in their file, so this waits for its end. */
static void link_defaults(const struct reader *reader, size_t first_section)
{
    struct document *document = reader->document;
    const struct section *nearest = document_section(document, SECTION_DEFAULTS, "");
    if (reader->defaults && reader->defaults != nearest) {
        reader->defaults->defaults = nearest;
        nearest = reader->defaults;
    }
    for (size_t i = first_section; i < document->section_count; i++)
        if (document->sections[i]->kind == SECTION_ENDPOINT)
            document->sections[i]->defaults = nearest;
}

static void read_lines(struct reader *reader, char *text)
{
    ini_allow_inline_comments = false; /* it would cut a ; out of quotes too */
    ini_max_line = MAX_LINE_BYTES + 3;

    size_t first_section = reader->document->section_count;
    for (char *line = NULL; (line = syntax_take_line(&text));) {
        struct error err;
        reader->place.line++;
        if (read_line(reader, line, &err) < 0)
            faults_add(reader->faults, reader->place, "%s", err.message);
    }
    link_defaults(reader, first_section);
}

int document_read(struct document *document, const char *path, const char *name,
                  struct faults *faults, struct error *err)
{
    struct buffer text = {0};
    int result = syntax_read_file(name, &text, err);
    if (result == 0) {
        struct place start = {add_file(document, path, name), 0};
        read_lines(&(struct reader){.document = document, .faults = faults, .place = start},
                   text.data);
        explicit_bzero(text.data, text.bytes);
    }
    buffer_release(&text);
    return result;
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
    for (size_t i = 0; i < document->file_count; i++) {
        free(document->files[i]->name);
        free(document->files[i]->folder);
        free(document->files[i]);
    }
    free(document->files);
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
