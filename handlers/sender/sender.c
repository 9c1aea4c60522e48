#include "handlers/sender/sender.h"
#include "base/memory.h"
#include "base/units.h"
#include "handlers/sender/builtin.h"
#include "handlers/sender/description.h"
#include <fnmatch.h>
#include <regex.h>
#include <stddef.h>

struct setting;
typedef int parse_fn(struct sender *sender, const struct setting *setting, const char *text,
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
    unsigned sources; /* the kinds that it allows */
};

static void *field(struct sender *sender, const struct setting *setting)
{
    return (char *)sender + setting->offset;
}

static int parse_word(struct sender *sender, const struct setting *setting, const char *text,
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

static int parse_text(struct sender *sender, const struct setting *setting, const char *text,
                      struct error *err)
{
    (void)err;
    *(const char **)field(sender, setting) = text;
    return 0;
}

static int parse_pattern(struct sender *sender, const struct setting *setting, const char *text,
                         struct error *err)
{
    regex_t pattern;
    if (regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB) != 0)
        return error_set(err, "'%s' is no extended regular expression", text);
    regfree(&pattern);
    return parse_text(sender, setting, text, err);
}

static int parse_duration(struct sender *sender, const struct setting *setting, const char *text,
                          struct error *err)
{
    int64_t *ms = field(sender, setting);
    if (!units_parse_duration(text, ms) || *ms == 0)
        return error_set(err, "'%s' is no duration above zero, such as 300s, 2h or 30d", text);
    return 0;
}

static int parse_sources(struct sender *sender, const struct setting *setting, const char *text,
                         struct error *err)
{
    if (strcasecmp(text, "none") == 0 && !(setting->sources >> SOURCE_NONE & 1))
        return 0;
    return sources_parse(text, setting->sources, field(sender, setting), err);
}

static int parse_message(struct sender *sender, const struct setting *setting, const char *text,
                         struct error *err)
{
    (void)setting;
    return description_parse_message(sender, text, err);
}

static int parse_headers(struct sender *sender, const struct setting *setting, const char *text,
                         struct error *err)
{
    struct sources *headers = field(sender, setting);
    for (size_t bytes; *(text += strspn(text, " \t")); text += bytes) {
        if (headers->count == MAX_SOURCES)
            return error_set(err, "more than %d headers", MAX_SOURCES);
        struct source *header = &headers->list[headers->count++];
        bytes = strcspn(text, " \t");
        header->kind = SOURCE_HEADER;
        memcpy(header->name, text, bytes < sizeof header->name ? bytes : 0);
        if (!source_is_header_name(header->name))
            return error_set(err, "'%.*s' is not the name of a header", (int)bytes, text);
    }
    return headers->count ? 0 : error_set(err, "it needs the name of a header");
}

static int add_handshake(struct sender *sender, const char *text, struct error *err)
{
    if (sender->handshake_count == MAX_HANDSHAKES)
        return error_set(err, "more than %d handshakes", MAX_HANDSHAKES);
    return handshake_rule_parse(text, &sender->handshakes[sender->handshake_count++], err);
}

static const struct builtin *builtin_named(const char *name)
{
    for (const struct builtin *builtin = builtins; builtin->name; builtin++)
        if (strcasecmp(builtin->name, name) == 0)
            return builtin;
    return NULL;
}

/* The name of a built-in sender stands for its handshakes. */
static int parse_handshake(struct sender *sender, const struct setting *setting, const char *text,
                           struct error *err)
{
    const struct builtin *builtin = builtin_named(text);
    if (!builtin)
        return strcasecmp(text, "none") == 0 ? 0 : add_handshake(sender, text, err);
    for (const struct sender_setting *line = builtin->settings; line->name; line++)
        if (strcmp(line->name, setting->name) == 0 && add_handshake(sender, line->value, err) < 0)
            return -1;
    return sender->handshake_count ? 0 : error_set(err, "%s has no handshake", builtin->name);
}

#define AT(name) .offset = offsetof(struct sender, name)
#define WORDS(...) .words = ((const struct word[]){__VA_ARGS__, {0}})

static const struct setting settings[] = {
    {"signature_header", parse_headers, AT(signature_headers)},
    {"token_parameter", parse_text, AT(token_parameter)},
    {"separator", parse_word, AT(separator),
     WORDS({"none", 0}, {"comma", ','}, {"semicolon", ';'}, {"space", ' '})},
    {"prefix", parse_text, AT(prefix)},
    {"encoding", parse_word, AT(encoding),
     WORDS({"hex", ENCODING_HEX}, {"base64", ENCODING_BASE64})},
    {"algorithm", parse_word, AT(algorithm),
     WORDS({"sha256", ALGORITHM_SHA256}, {"sha1", ALGORITHM_SHA1}, {"sha512", ALGORITHM_SHA512},
           {"ed25519", ALGORITHM_ED25519}, {"ecdsa-p256", ALGORITHM_ECDSA_P256},
           {"token", ALGORITHM_TOKEN})},
    {"message", parse_message, AT(message)},
    {"url_variant", parse_word, AT(url_variant),
     WORDS({"none", URL_VARIANT_NONE}, {"port", URL_VARIANT_PORT},
           {"unescaped", URL_VARIANT_UNESCAPED})},
    {"signs", parse_word, AT(signs_decoded), WORDS({"sent", false}, {"decoded", true})},
    {"key", parse_word, AT(key), WORDS({"text", KEY_TEXT}, {"base64", KEY_BASE64})},
    {"secret_form", parse_text, AT(secret_form)},
    {"secret_pattern", parse_pattern, AT(secret_pattern)},
    {"wrong_secret_pattern", parse_pattern, AT(wrong_secret_pattern)},
    {"timestamp", parse_sources, AT(timestamp), .sources = SOURCES_OF_SENDER},
    {"timestamp_unit", parse_word, AT(timestamp_unit),
     WORDS({"s", TIMESTAMP_SECONDS}, {"ms", TIMESTAMP_MILLISECONDS},
           {"rfc3339", TIMESTAMP_RFC3339})},
    {"tolerance", parse_duration, AT(tolerance_ms)},
    {"id", parse_sources, AT(id), .sources = SOURCES_OF_SENDER | 1 << SOURCE_NONE},
    {"id_needs", parse_sources, AT(id_needs), .sources = 1 << SOURCE_JSON | 1 << SOURCE_URLENCODED},
    {"type", parse_sources, AT(type), .sources = SOURCES_OF_SENDER},
    {"types", parse_text, AT(types)},
    {"json_field", parse_text, AT(json_field)},
    {"replay_guard", parse_word, AT(replay_guard),
     WORDS({"yes", GUARD_ON}, {"no", GUARD_OFF}, {"true", GUARD_ON}, {"false", GUARD_OFF},
           {"on", GUARD_ON}, {"off", GUARD_OFF})},
    {"handshake", parse_handshake, AT(handshakes)},
    {"reply", parse_word, AT(reply),
     WORDS({"text", REPLY_STYLE_TEXT}, {"empty", REPLY_STYLE_EMPTY},
           {"no-content", REPLY_STYLE_NO_CONTENT}, {"always-empty", REPLY_STYLE_ALWAYS_EMPTY})},
    {"dedup_ttl", parse_duration, AT(dedup_ttl_ms)},
    {"form_events", parse_text, AT(form_events)},
    {"form_name", parse_sources, AT(form_name), .sources = SOURCES_OF_SENDER},
    {"form_fields", parse_sources, AT(form_fields), .sources = 1 << SOURCE_JSON | 1 << SOURCE_BODY},
    {"form_meta_prefix", parse_text, AT(form_meta_prefix)},
    {"form_test", parse_sources, AT(form_test), .sources = SOURCES_OF_SENDER},
};

bool sender_setting_repeats(const char *name)
{
    return strcasecmp(name, "handshake") == 0;
}

static int apply(struct sender *sender, struct sender_setting given, struct error *err)
{
    const struct setting *setting = settings;
    while (strcasecmp(setting->name, given.name) != 0)
        if (++setting == settings + COUNT_OF(settings))
            return error_set(err, "unknown setting");
    for (size_t i = 0; i < sender->setting_count; i++)
        if (sender->settings[i].name == setting->name && !sender_setting_repeats(setting->name))
            return error_set(err, "given twice");
    if (sender->setting_count == MAX_SETTINGS)
        return error_set(err, "more than %d settings", MAX_SETTINGS);
    const char *text = memory_copy_text(given.value);
    sender->settings[sender->setting_count++] = (struct sender_setting){setting->name, text};
    return setting->parse(sender, setting, text, err);
}

struct sender *sender_new(const char *name, const struct sender_setting *given, size_t count,
                          sender_fault_fn *fault, void *context)
{
    struct sender *sender = memory_zeroed(sizeof *sender);
    *sender = (struct sender){
        .name = memory_copy_text(name),
        .prefix = "",
        .message = {{.kind = PIECE_BODY}},
        .piece_count = 1,
        .tolerance_ms = SENDER_USUAL_TOLERANCE_MS,
        .dedup_ttl_ms = INT64_C(30) * 86400 * 1000,
    };

    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        struct error err;
        if (apply(sender, given[i], &err) < 0) {
            error_set(&err, "%s: %s", given[i].name, err.message);
            fault(context, given[i].name, err.message);
            sound = false;
        }
    }
    description_add_paths(sender, &sender->paths);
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
    const struct builtin *builtin = builtin_named(name);
    if (!builtin)
        return NULL;
    size_t count = 0;
    while (builtin->settings[count].name)
        count++;
    struct sender *sender =
        sender_new(builtin->name, builtin->settings, count, fault_in_builtin, NULL);
    sender->is_builtin = true;
    return sender;
}

void sender_free(struct sender *sender)
{
    if (!sender)
        return;
    free(sender->name);
    for (size_t i = 0; i < sender->setting_count; i++)
        free((char *)sender->settings[i].value);
    json_paths_release(&sender->paths);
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

bool sender_uses_token(const struct sender *sender)
{
    return sender->algorithm == ALGORITHM_TOKEN;
}

bool sender_signs_url(const struct sender *sender)
{
    return description_signs(sender, PIECE_URL);
}

bool sender_may_lack_id(const struct sender *sender)
{
    return sender->id_needs.count || description_ends_id_in_none(sender);
}

bool sender_needs_verify_token(const struct sender *sender)
{
    for (size_t i = 0; i < sender->handshake_count; i++)
        for (size_t j = 0; j < sender->handshakes[i].condition_count; j++)
            if (sender->handshakes[i].conditions[j].kind == CONDITION_VERIFY_TOKEN)
                return true;
    return false;
}

enum reply_style sender_reply_style(const struct sender *sender)
{
    return sender->reply;
}

bool sender_has_forms(const struct sender *sender)
{
    return sender->form_fields.count > 0;
}

/* Does a word of the list match text? Either the words are patterns, or text is one. */
static bool any_word_matches(const char *list, const char *text, bool text_is_pattern)
{
    char *words = memory_copy_text(list), *rest = words;
    bool found = false;
    for (const char *word; !found && (word = strtok_r(rest, " \t,", &rest));)
        found = (text_is_pattern ? fnmatch(text, word, 0) : fnmatch(word, text, 0)) == 0;
    free(words);
    return found;
}

bool sender_is_form_type(const struct sender *sender, const char *type)
{
    return sender_has_forms(sender) &&
           (!sender->form_events || any_word_matches(sender->form_events, type, false));
}

const char *sender_types(const struct sender *sender)
{
    return sender->types;
}

bool sender_may_send(const struct sender *sender, const char *pattern)
{
    if (!sender->types || any_word_matches(sender->types, pattern, true))
        return true;
    /* Even where the list is open, another sender's name for a form submission is a mistake. */
    bool names_a_form = sender->form_events && strncasecmp(pattern, "form", strlen("form")) == 0;
    return strstr(sender->types, "...") && !names_a_form;
}

int sender_check_source(const struct sender *sender, const struct source *source, struct error *err)
{
    if ((source->kind == SOURCE_FORM || source->kind == SOURCE_FIELD) && !sender_has_forms(sender))
        return error_set(err, "sender %s describes no forms, so form and field: are never there",
                         sender->name);
    if (source->kind == SOURCE_ITEM && !sender->separator)
        return error_set(err, "the signature header of sender %s has no entries for item: to read",
                         sender->name);
    return 0;
}

const char *sender_doubt(const struct sender *sender)
{
    if (sender->is_builtin || description_is_fenced(sender))
        return NULL;
    return "nothing parts the values in this message, so bytes can move from one to another under "
           "one signature. A signed message runs at most once, but whoever intercepts it can send "
           "an altered copy first; if you control the format, put a dot between the values";
}

int64_t sender_tolerance_ms(const struct sender *sender)
{
    return sender->tolerance_ms;
}

int64_t sender_dedup_ttl_ms(const struct sender *sender)
{
    return sender->dedup_ttl_ms;
}
