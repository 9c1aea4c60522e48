/* The two small languages of a description, lists of sources and the message, and their rules. */
#include "handlers/sender/description.h"
#include "base/memory.h"
#include <ctype.h>

bool is_header_name(const char *text)
{
    const char *next = text;
    while (isalnum((unsigned char)*next) || (*next && strchr("-_.", *next)))
        next++;
    return next > text && *next == '\0';
}

static bool is_item_name(const char *text)
{
    return *text && !strpbrk(text, "=,;");
}

static bool is_member_path(const char *text)
{
    size_t bytes = strlen(text);
    return bytes && bytes <= JSON_MAX_PATH_BYTES && *text != '.' && text[bytes - 1] != '.' &&
           !strstr(text, "..") && !strchr(text, ',');
}

static bool is_empty(const char *text)
{
    return *text == '\0';
}

static const struct {
    const char *start;
    bool (*is_name)(const char *text);
} source_forms[] = {
    [SOURCE_HEADER] = {"header:", is_header_name},
    [SOURCE_JSON] = {"json:", is_member_path},
    [SOURCE_ITEM] = {"item:", is_item_name},
    [SOURCE_SHA256] = {"sha256", is_empty},
};

_Static_assert(JSON_MAX_PATHS >= 3 * MAX_SOURCES + MAX_PIECES / 2, "room for every member");

static int source_parse(struct sender *sender, const char *text, struct source *source,
                        struct error *err)
{
    for (size_t kind = 0; kind < COUNT_OF(source_forms); kind++) {
        size_t skip = strlen(source_forms[kind].start);
        if (strncasecmp(text, source_forms[kind].start, skip) != 0 ||
            !source_forms[kind].is_name(text + skip))
            continue;
        *source = (struct source){(enum source_kind)kind, text + skip, sender->member_count, false};
        if (kind != SOURCE_JSON)
            return 0;
        if (sender->member_count == JSON_MAX_PATHS)
            return error_set(err, "too many json sources");
        sender->members[sender->member_count++] = source->name;
        return 0;
    }
    return error_set(err, "'%s' is no source; write header:Name, json:a.b, item:t or sha256", text);
}

int sources_parse(struct sender *sender, char *text, struct sources *sources, struct error *err)
{
    sources->count = 0;
    if (strcasecmp(text, "none") == 0)
        return 0;
    while (*text) {
        if (sources->count == MAX_SOURCES)
            return error_set(err, "more than %d sources", MAX_SOURCES);
        char *end = text + strcspn(text, " \t+");
        char *next = end + strspn(end, " \t");
        bool joins_next = *next == '+';
        if (joins_next)
            next += 1 + strspn(next + 1, " \t");
        if (joins_next && !*next)
            return error_set(err, "a source must follow the +");
        *end = '\0';
        if (source_parse(sender, text, &sources->list[sources->count], err) < 0)
            return -1;
        sources->list[sources->count++].joins_next = joins_next;
        text = next;
    }
    return 0;
}

static int placeholder_parse(struct sender *sender, const char *name, struct piece *piece,
                             struct error *err)
{
    static const char *const names[] = {
        [PIECE_BODY] = "body", [PIECE_TIMESTAMP] = "timestamp", [PIECE_ID] = "id"};
    for (piece->kind = PIECE_BODY; piece->kind < PIECE_SOURCE; piece->kind++)
        if (strcasecmp(name, names[piece->kind]) == 0)
            return 0;
    if (source_parse(sender, name, &piece->source, err) < 0)
        return error_set(err, "{%s} is unknown; write {body}, {timestamp}, {id} or {header:Name}",
                         name);
    return 0;
}

/* The body may hold anything, so each other value must end where its neighbouring text says. */
static void set_fences(struct sender *sender, size_t body)
{
    for (size_t i = 0; i < sender->piece_count; i++) {
        if (i == body)
            continue;
        const struct piece *inner = &sender->message[i < body ? i + 1 : i - 1];
        if (inner->kind == PIECE_TEXT)
            sender->message[i].fence = inner->text.data[i < body ? 0 : inner->text.bytes - 1];
    }
}

int message_parse(struct sender *sender, char *text, struct error *err)
{
    size_t bodies = 0, body = 0;
    for (sender->piece_count = 0; *text; sender->piece_count++) {
        if (sender->piece_count == MAX_PIECES)
            return error_set(err, "more than %d pieces", MAX_PIECES);
        struct piece *piece = &sender->message[sender->piece_count];
        *piece = (struct piece){.kind = PIECE_TEXT, .text = {text, strcspn(text, "{")}};
        text += piece->text.bytes;
        if (piece->text.bytes)
            continue;
        char *name = text + 1;
        text = strchr(name, '}');
        if (!text)
            return error_set(err, "a { is not closed");
        *text++ = '\0';
        if (placeholder_parse(sender, name, piece, err) < 0)
            return -1;
        if (piece->kind == PIECE_BODY) {
            body = sender->piece_count;
            bodies++;
        }
    }
    if (bodies != 1)
        return error_set(err, "it must hold {body} exactly once%s",
                         bodies ? "" : ", or anyone could change the body");
    set_fences(sender, body);
    return 0;
}

bool message_has(const struct sender *sender, enum piece_kind kind)
{
    for (size_t i = 0; i < sender->piece_count; i++)
        if (sender->message[i].kind == kind)
            return true;
    return false;
}

bool message_is_fenced(const struct sender *sender)
{
    for (size_t i = 0; i < sender->piece_count; i++)
        if (sender->message[i].kind > PIECE_BODY && !sender->message[i].fence)
            return false;
    return true;
}

static bool source_is_signed(const struct sender *sender, const struct source *source)
{
    if (source->kind == SOURCE_JSON || source->kind == SOURCE_SHA256)
        return true;
    for (size_t i = 0; i < sender->piece_count; i++) {
        const struct piece *piece = &sender->message[i];
        if (piece->kind == PIECE_SOURCE && piece->source.kind == source->kind &&
            (source->kind == SOURCE_HEADER ? strcasecmp : strcmp)(piece->source.name,
                                                                  source->name) == 0)
            return true;
    }
    return false;
}

bool sources_are_signed(const struct sender *sender, const struct source *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!source_is_signed(sender, &list[i]))
            return false;
    return true;
}

bool id_is_signed(const struct sender *sender, size_t count)
{
    return message_is_fenced(sender) &&
           (message_has(sender, PIECE_ID) || sources_are_signed(sender, sender->id.list, count));
}

static bool uses(const struct sources *sources, enum source_kind kind)
{
    for (size_t i = 0; i < sources->count; i++)
        if (sources->list[i].kind == kind)
            return true;
    return false;
}

static bool joins(const struct sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        if (sources->list[i].joins_next)
            return true;
    return false;
}

bool description_fits(const struct sender *sender, sender_fault_fn *fault, void *context)
{
    const struct sources *timestamp = &sender->timestamp;
    bool signs_timestamp = message_has(sender, PIECE_TIMESTAMP);
    bool uses_items = uses(timestamp, SOURCE_ITEM) || uses(&sender->id, SOURCE_ITEM) ||
                      uses(&sender->type, SOURCE_ITEM);
    for (size_t i = 0; i < sender->piece_count; i++)
        uses_items |= sender->message[i].source.kind == SOURCE_ITEM;
    const struct {
        bool broken;
        const char *setting, *message;
    } rules[] = {
        {!sender->signature_headers.count, NULL, "signature_header is missing"},
        {!signs_timestamp && !sources_are_signed(sender, timestamp->list, timestamp->count),
         "timestamp",
         "the timestamp is not signed, so anyone could change it; put {timestamp} in message"},
        {uses(timestamp, SOURCE_SHA256) || joins(timestamp), "timestamp",
         "a timestamp is one header, item or json member"},
        {signs_timestamp && !timestamp->count, "message",
         "message holds {timestamp}, but no timestamp setting says where to find it"},
        {message_has(sender, PIECE_ID) && (!sender->id.count || joins(&sender->id)), "message",
         "message holds {id}, so the id setting must say where to find it, without +"},
        {uses_items && !sender->separator, NULL,
         "an item: source needs a separator: comma, semicolon or space"},
        {sender->separator && strchr(sender->prefix, sender->separator), "prefix",
         "prefix holds the separator, so no signature could match"},
    };
    bool sound = true;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].broken) {
            fault(context, rules[i].setting, rules[i].message);
            sound = false;
        }
    }
    return sound;
}
