#include "handlers/sender/sender.h"
#include "base/memory.h"
#include "base/units.h"
#include "handlers/sender/builtin.h"
#include "handlers/sender/description.h"
#include <regex.h>
#include <stddef.h>

struct setting;
typedef int parse_fn(struct sender *sender, const struct setting *setting, char *text,
                     struct error *err);

struct word {
    const char *text; /* NULL ends a list */
    int value;
};

struct setting {
    const char *name;
    parse_fn *parse;
    size_t offset; /* of its field in the sender */
    const struct word *words;
};

static void *field(struct sender *sender, const struct setting *setting)
{
    return (char *)sender + setting->offset;
}

static int parse_word(struct sender *sender, const struct setting *setting, char *text,
                      struct error *err)
{
    error_set(err, "'%.100s' is not one of", text);
    for (const struct word *word = setting->words; word->text; word++) {
        if (strcasecmp(text, word->text) == 0) {
            memcpy(field(sender, setting), &word->value, sizeof word->value);
            return 0;
        }
        error_set(err, "%s%s %s", err->message, word == setting->words ? "" : ",", word->text);
    }
    return -1;
}

static int parse_text(struct sender *sender, const struct setting *setting, char *text,
                      struct error *err)
{
    (void)err;
    *(char **)field(sender, setting) = text;
    return 0;
}

static int parse_pattern(struct sender *sender, const struct setting *setting, char *text,
                         struct error *err)
{
    regex_t pattern;
    if (regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB) != 0)
        return error_set(err, "'%s' is no extended regular expression", text);
    regfree(&pattern);
    return parse_text(sender, setting, text, err);
}

static int parse_duration(struct sender *sender, const struct setting *setting, char *text,
                          struct error *err)
{
    int64_t *ms = field(sender, setting);
    if (!units_parse_duration(text, ms) || *ms == 0)
        return error_set(err, "'%s' is no duration above zero, such as 300s, 2h or 30d", text);
    return 0;
}

static int parse_sources(struct sender *sender, const struct setting *setting, char *text,
                         struct error *err)
{
    return sources_parse(sender, text, field(sender, setting), err);
}

static int parse_message(struct sender *sender, const struct setting *setting, char *text,
                         struct error *err)
{
    (void)setting;
    return message_parse(sender, text, err);
}

static int parse_headers(struct sender *sender, const struct setting *setting, char *text,
                         struct error *err)
{
    struct sources *headers = field(sender, setting);
    for (char *name; (name = strtok_r(text, " \t", &text));) {
        if (!is_header_name(name))
            return error_set(err, "'%s' is not the name of a header", name);
        if (headers->count == MAX_SOURCES)
            return error_set(err, "more than %d headers", MAX_SOURCES);
        headers->list[headers->count++] = (struct source){.kind = SOURCE_HEADER, .name = name};
    }
    return headers->count ? 0 : error_set(err, "it needs the name of a header");
}

#define AT(name) offsetof(struct sender, name)
#define WORDS(...) ((const struct word[]){__VA_ARGS__, {0}})

static const struct setting settings[] = {
    {"signature_header", parse_headers, AT(signature_headers), NULL},
    {"separator", parse_word, AT(separator),
     WORDS({"none", 0}, {"comma", ','}, {"semicolon", ';'}, {"space", ' '})},
    {"prefix", parse_text, AT(prefix), NULL},
    {"encoding", parse_word, AT(encoding),
     WORDS({"hex", ENCODING_HEX}, {"base64", ENCODING_BASE64})},
    {"algorithm", parse_word, AT(algorithm),
     WORDS({"sha256", ALGORITHM_SHA256}, {"sha1", ALGORITHM_SHA1}, {"sha512", ALGORITHM_SHA512})},
    {"message", parse_message, 0, NULL},
    {"key", parse_word, AT(key), WORDS({"text", KEY_TEXT}, {"base64", KEY_BASE64})},
    {"secret_form", parse_text, AT(secret_form), NULL},
    {"secret_pattern", parse_pattern, AT(secret_pattern), NULL},
    {"wrong_secret_pattern", parse_pattern, AT(wrong_secret_pattern), NULL},
    {"timestamp", parse_sources, AT(timestamp), NULL},
    {"timestamp_unit", parse_word, AT(timestamp_unit_ms), WORDS({"s", 1000}, {"ms", 1})},
    {"tolerance", parse_duration, AT(tolerance_ms), NULL},
    {"id", parse_sources, AT(id), NULL},
    {"type", parse_sources, AT(type), NULL},
    {"replay_guard", parse_word, AT(replay_guard),
     WORDS({"yes", GUARD_ON}, {"no", GUARD_OFF}, {"true", GUARD_ON}, {"false", GUARD_OFF},
           {"on", GUARD_ON}, {"off", GUARD_OFF})},
    {"handshake", parse_word, AT(handshake),
     WORDS({"none", HANDSHAKE_NONE}, {"slack", HANDSHAKE_SLACK}, {"zoom", HANDSHAKE_ZOOM},
           {"woocommerce", HANDSHAKE_WOOCOMMERCE})},
    {"dedup_ttl", parse_duration, AT(dedup_ttl_ms), NULL},
};

_Static_assert(COUNT_OF(settings) <= MAX_SETTINGS, "room for every setting");

/* Parses one setting. The text goes to room twice: as given, and for the parser to cut up. */
static int apply(struct sender *sender, struct sender_setting given, char *room, struct error *err)
{
    const struct setting *setting = settings;
    while (strcasecmp(setting->name, given.name) != 0)
        if (++setting == settings + COUNT_OF(settings))
            return error_set(err, "unknown setting");
    for (size_t i = 0; i < sender->setting_count; i++)
        if (sender->settings[i].name == setting->name)
            return error_set(err, "given twice");
    sender->settings[sender->setting_count++] = (struct sender_setting){setting->name, room};
    size_t bytes = strlen(given.value) + 1;
    memcpy(room, given.value, bytes);
    return setting->parse(sender, setting, memcpy(room + bytes, room, bytes), err);
}

struct sender *sender_new(const char *name, const struct sender_setting *given, size_t count,
                          sender_fault_fn *fault, void *context)
{
    size_t text_bytes = 0;
    for (size_t i = 0; i < count; i++)
        text_bytes += 2 * (strlen(given[i].value) + 1);
    struct sender *sender = memory_zeroed(sizeof *sender);
    *sender = (struct sender){
        .name = memory_copy_text(name),
        .texts = memory_zeroed(text_bytes),
        .prefix = "",
        .message = {{.kind = PIECE_BODY}},
        .piece_count = 1,
        .timestamp_unit_ms = 1000,
        .tolerance_ms = INT64_C(300) * 1000,
        .dedup_ttl_ms = INT64_C(30) * 86400 * 1000,
    };

    bool sound = true;
    char *room = sender->texts;
    for (size_t i = 0; i < count; room += 2 * (strlen(given[i++].value) + 1)) {
        struct error err;
        if (apply(sender, given[i], room, &err) < 0) {
            error_set(&err, "%s: %s", given[i].name, err.message);
            fault(context, given[i].name, err.message);
            sound = false;
        }
    }
    /* After a setting that could not be read, these rules would only mislead. */
    if (sound && description_fits(sender, fault, context))
        return sender;
    sender_free(sender);
    return NULL;
}

static void fault_in_builtin(void *context, const char *setting, const char *message)
{
    (void)context, (void)setting, (void)message;
    abort();
}

struct sender *sender_new_builtin(const char *name)
{
    for (const struct builtin *builtin = builtins; builtin->name; builtin++) {
        if (strcasecmp(builtin->name, name) != 0)
            continue;
        size_t count = 0;
        while (builtin->settings[count].name)
            count++;
        struct sender *sender =
            sender_new(builtin->name, builtin->settings, count, fault_in_builtin, NULL);
        sender->is_builtin = true;
        return sender;
    }
    return NULL;
}

void sender_free(struct sender *sender)
{
    if (!sender)
        return;
    free(sender->name);
    free(sender->texts);
    free(sender);
}

const char *sender_builtin_name(size_t index)
{
    const struct builtin *builtin = builtins;
    for (; index && builtin->name; index--)
        builtin++;
    return builtin->name;
}

const char *sender_setting_name(size_t index)
{
    return index < COUNT_OF(settings) ? settings[index].name : NULL;
}

const char *sender_name(const struct sender *sender)
{
    return sender->name;
}

const struct sender_setting *sender_setting(const struct sender *sender, size_t index)
{
    return index < sender->setting_count ? &sender->settings[index] : NULL;
}

bool sender_is_builtin(const struct sender *sender)
{
    return sender->is_builtin;
}

bool sender_has_timestamp(const struct sender *sender)
{
    return sender->timestamp.count > 0;
}

bool sender_is_signature_header(const struct sender *sender, struct slice name)
{
    for (size_t i = 0; i < sender->signature_headers.count; i++)
        if (slice_is_any_case(name, sender->signature_headers.list[i].name))
            return true;
    return false;
}

int64_t sender_tolerance_ms(const struct sender *sender)
{
    return sender->tolerance_ms;
}

int64_t sender_dedup_ttl_ms(const struct sender *sender)
{
    return sender->dedup_ttl_ms;
}
