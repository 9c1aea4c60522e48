/* The built-in senders and those of [sender NAME] sections, which take their place. */
#include "base/memory.h"
#include "base/nearest.h"
#include "base/units.h"
#include "config/readers/readers.h"
#include <sys/param.h>

struct description {
    struct loading *loading;
    const struct section *section;
};

static const struct sender *keep(struct loading *loading, struct sender *sender)
{
    struct config *config = loading->config;
    if (sender) {
        config->senders =
            memory_resize(config->senders, config->sender_count + 1, sizeof(struct sender *));
        config->senders[config->sender_count++] = sender;
        index_put(&loading->senders, sender_name(sender), sender);
    }
    return sender;
}

static void report(void *context, const char *setting, const char *message)
{
    const struct description *description = context;
    section_fault(description->loading, description->section, setting, "%s", message);
}

static int check_name(const struct section *section, const struct entry *entry, struct error *err)
{
    const struct entry *first = section_entry(section, entry->name);
    if (first != entry && !sender_setting_repeats(entry->name))
        return error_set(err, "repeated; the first is on line %u", first->place.line);
    struct nearest nearest = {.typed = entry->name};
    const char *known = NULL;
    for (size_t i = 0; (known = sender_setting_name(i)); i++)
        nearest_consider(&nearest, known);
    if (nearest.best && nearest.distance == 0)
        return 0;
    return error_set(err, "unknown setting%s", nearest_hint(&nearest).text);
}

/* One client's file must not change how the others' deliveries are verified. */
static void check_included_name(struct loading *loading, const struct section *section)
{
    const char *known = NULL;
    for (size_t i = 0; section->place.file->number > 0 && (known = sender_builtin_name(i)); i++)
        if (strcmp(known, section->name) == 0)
            section_fault(loading, section, NULL,
                          "would replace a built-in sender for every file; give it another name, "
                          "or move it to the main file");
}

void senders_describe(struct loading *loading, const struct section *section)
{
    check_included_name(loading, section);
    struct sender_setting *settings = memory_resize(NULL, section->entry_count, sizeof *settings);
    size_t count = 0;
    for (size_t i = 0; i < section->entry_count; i++) {
        const struct entry *entry = &section->entries[i];
        struct error err;
        char *value = check_name(section, entry, &err) == 0
                          ? syntax_value(entry->written, SYNTAX_PLAIN, &err)
                          : NULL;
        if (value)
            settings[count++] = (struct sender_setting){entry->name, value};
        else
            entry_fault(loading, section, entry, err.message);
    }
    keep(loading, sender_new(section->name, settings, count, report,
                             &(struct description){loading, section}));
    while (count > 0)
        free((char *)settings[--count].value);
    free(settings);
}

static int explain_unknown(const struct document *document, const char *name, struct error *err)
{
    struct nearest nearest = {.typed = name};
    const char *known = NULL;
    for (size_t i = 0; (known = sender_builtin_name(i)); i++)
        nearest_consider(&nearest, known);
    for (size_t i = 0; i < document->section_count; i++)
        if (document->sections[i]->kind == SECTION_SENDER)
            nearest_consider(&nearest, document->sections[i]->name);
    return error_set(err, "unknown sender \"%s\"%s", name,
                     nearest.best ? nearest_hint(&nearest).text
                                  : "; webhook-receiver senders lists them");
}

int read_sender(struct loading *loading, const char *value, struct error *err)
{
    const struct sender *sender = index_get(&loading->senders, value);
    if (!sender && document_section(&loading->document, SECTION_SENDER, value))
        return 0; /* its section has the faults */
    if (!sender && !(sender = keep(loading, sender_new_builtin(value))))
        return explain_unknown(&loading->document, value, err);

    struct endpoint *endpoint = loading->endpoint;
    endpoint->verifier.sender = sender;
    endpoint->verifier.tolerance_ms = sender_tolerance_ms(sender);
    endpoint->dedup_ttl_ms = sender_dedup_ttl_ms(sender);
    return 0;
}

int read_public_url(struct loading *loading, const char *value, struct error *err)
{
    struct slice host = slice_of(value);
    if ((!slice_take_prefix(&host, "https://") && !slice_take_prefix(&host, "http://")) ||
        strchr("/?#", *host.data) || strpbrk(value, BLANKS))
        return error_set(err, "expected the whole address that the sender was given, such as "
                              "https://hooks.example.com/webhooks/shop");
    loading->endpoint->verifier.public_url = memory_copy_text(value);
    return 0;
}

void check_public_url(struct loading *loading, const struct section *section)
{
    const struct sender *sender = loading->endpoint->verifier.sender;
    if (sender && sender_signs_url(sender) && !section_entry(section, "public_url"))
        section_fault(loading, section, NULL,
                      "needs a public_url: sender %s signs the address that it posts to",
                      sender_name(sender));
}

int read_max_body(struct loading *loading, const char *value, struct error *err)
{
    int result = read_size(loading, value, err);
    loading->endpoint->verifier.max_body_bytes = loading->endpoint->max_body_bytes;
    return result;
}

/* A long tolerance that the sender brings is not the user's mistake, so the ids last to match. */
static void fit_dedup_ttl(struct endpoint *endpoint, const struct section *section)
{
    const struct verifier *verifier = &endpoint->verifier;
    if (verifier->sender && !section_entry(section, "tolerance") &&
        verifier->tolerance_ms == sender_tolerance_ms(verifier->sender) &&
        endpoint->dedup_ttl_ms >= INT64_C(2) * SENDER_USUAL_TOLERANCE_MS)
        endpoint->dedup_ttl_ms = MAX(endpoint->dedup_ttl_ms, 2 * verifier->tolerance_ms);
}

/* A request can be sent again for as long as its timestamp passes, so its id must outlast that. */
void check_dedup_ttl(struct loading *loading, const struct section *section)
{
    fit_dedup_ttl(loading->endpoint, section);
    const struct endpoint *endpoint = loading->endpoint;
    int64_t least_ms = 2 * endpoint->verifier.tolerance_ms;
    if (endpoint->verifier.sender && endpoint->dedup_ttl_ms < least_ms)
        section_fault(
            loading, section, section_entry(section, "dedup_ttl") ? "dedup_ttl" : "tolerance",
            "dedup_ttl is %s, but must be at least twice tolerance (%s), or a replay "
            "could run again",
            units_duration_text(endpoint->dedup_ttl_ms).text, units_duration_text(least_ms).text);
}
