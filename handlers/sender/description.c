/* A description's message, what follows from it, and the rules that its settings must keep. */
#include "handlers/sender/description.h"
#include "base/memory.h"

static int take_placeholder(const char **text, struct piece *piece, struct error *err)
{
    static const char *const names[] = {[PIECE_BODY] = "body",
                                        [PIECE_PARAMS] = "params",
                                        [PIECE_URL] = "url",
                                        [PIECE_TIMESTAMP] = "timestamp",
                                        [PIECE_ID] = "id"};
    const char *end = strchr(++*text, '}');
    if (!end)
        return error_set(err, "a { is not closed");
    struct slice name = {*text, (size_t)(end - *text)};
    piece->kind = PIECE_BODY;
    while (piece->kind < PIECE_SOURCE && !slice_is_any_case(name, names[piece->kind]))
        piece->kind++;
    if (piece->kind == PIECE_SOURCE &&
        (source_take(text, SOURCES_OF_SENDER, &piece->source, err) < 0 || *text != end))
        return error_set(err,
                         "{%.*s} is unknown; write {body}, {params}, {url}, {timestamp}, {id} or "
                         "a source, such as {header:Name}",
                         (int)name.bytes, name.data);
    *text = end + 1;
    return 0;
}

/* The body may hold anything, so each other value must end where its neighbouring text says. */
static void set_fences(struct sender *sender, size_t body)
{
    for (size_t i = 0; i < sender->piece_count; i++) {
        if (sender->message[i].kind < PIECE_TIMESTAMP)
            continue;
        const struct piece *inner = &sender->message[i < body ? i + 1 : i - 1];
        if (inner->kind == PIECE_TEXT)
            sender->message[i].fence = inner->text.data[i < body ? 0 : inner->text.bytes - 1];
    }
}

int description_parse_message(struct sender *sender, const char *text, struct error *err)
{
    size_t bodies = 0, body = 0;
    for (sender->piece_count = 0; *text; sender->piece_count++) {
        if (sender->piece_count == MAX_PIECES)
            return error_set(err, "more than %d pieces", MAX_PIECES);
        struct piece *piece = &sender->message[sender->piece_count];
        *piece = (struct piece){.kind = PIECE_TEXT, .text = {text, strcspn(text, "{")}};
        text += piece->text.bytes;
        if (piece->text.bytes == 0 && take_placeholder(&text, piece, err) < 0)
            return -1;
        if (piece->kind == PIECE_BODY || piece->kind == PIECE_PARAMS) {
            body = sender->piece_count;
            bodies++;
        }
    }
    if (bodies != 1)
        return error_set(err, "it must hold {body} or {params} exactly once%s",
                         bodies ? "" : ", or anyone could change the body");
    set_fences(sender, body);
    return 0;
}

bool description_signs(const struct sender *sender, enum piece_kind kind)
{
    for (size_t i = 0; i < sender->piece_count; i++)
        if (sender->message[i].kind == kind)
            return true;
    return false;
}

bool description_is_fenced(const struct sender *sender)
{
    for (size_t i = 0; i < sender->piece_count; i++)
        if (sender->message[i].kind > PIECE_BODY && !sender->message[i].fence)
            return false;
    return true;
}

static bool source_is_signed(const struct sender *sender, const struct source *source)
{
    if (source_is_in_body(source) || source->kind == SOURCE_SHA256 ||
        (source->kind == SOURCE_QUERY && description_signs(sender, PIECE_URL)))
        return true;
    for (size_t i = 0; i < sender->piece_count; i++)
        if (sender->message[i].kind == PIECE_SOURCE &&
            source_equal(&sender->message[i].source, source))
            return true;
    return false;
}

bool description_signs_sources(const struct sender *sender, const struct source *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!source_is_signed(sender, &list[i]))
            return false;
    return true;
}

bool description_signs_id(const struct sender *sender, size_t count)
{
    return description_signs(sender, PIECE_ID) ||
           description_signs_sources(sender, sender->id.list, count);
}

static void add_paths(const struct sources *sources, struct json_paths *paths)
{
    for (size_t i = 0; i < sources->count; i++)
        source_add_path(&sources->list[i], paths);
}

void description_add_paths(const struct sender *sender, struct json_paths *paths)
{
    add_paths(&sender->id, paths);
    add_paths(&sender->id_needs, paths);
    add_paths(&sender->type, paths);
    add_paths(&sender->timestamp, paths);
    for (size_t i = 0; i < sender->piece_count; i++)
        source_add_path(&sender->message[i].source, paths);
    for (size_t i = 0; i < sender->handshake_count; i++)
        for (size_t j = 0; j < sender->handshakes[i].condition_count; j++)
            source_add_path(&sender->handshakes[i].conditions[j].source, paths);
}

void description_add_form_paths(const struct sender *sender, struct json_paths *paths)
{
    add_paths(&sender->form_name, paths);
    add_paths(&sender->form_fields, paths);
    add_paths(&sender->form_test, paths);
}

static bool uses(const struct sources *sources, enum source_kind kind)
{
    for (size_t i = 0; i < sources->count; i++)
        if (sources->list[i].kind == kind)
            return true;
    return false;
}

static bool uses_items(const struct sender *sender)
{
    for (size_t i = 0; i < sender->piece_count; i++)
        if (sender->message[i].source.kind == SOURCE_ITEM)
            return true;
    return uses(&sender->timestamp, SOURCE_ITEM) || uses(&sender->id, SOURCE_ITEM) ||
           uses(&sender->type, SOURCE_ITEM);
}

static bool joins(const struct sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        if (sources->list[i].joins_next)
            return true;
    return false;
}

static bool reads_token(const struct sender *sender, const struct sources *sources)
{
    for (const struct source *source = sources->list; source < sources->list + sources->count;
         source++) {
        for (size_t i = 0; i < sender->signature_headers.count; i++)
            if (source_equal(source, &sender->signature_headers.list[i]))
                return true;
        if (source->kind == SOURCE_QUERY && sender->token_parameter &&
            strcmp(source->name, sender->token_parameter) == 0)
            return true;
    }
    return false;
}

static bool replies_with_hmac(const struct sender *sender)
{
    for (size_t i = 0; i < sender->handshake_count; i++)
        if (strcasestr(sender->handshakes[i].reply, "{hmac:"))
            return true;
    return false;
}

bool description_fits(const struct sender *sender, sender_fault_fn *fault, void *context)
{
    const struct sources *timestamp = &sender->timestamp;
    bool signs_timestamp = description_signs(sender, PIECE_TIMESTAMP);
    bool is_token = sender->algorithm == ALGORITHM_TOKEN;
    bool is_hmac = sender->algorithm < HMAC_ALGORITHMS;
    bool describes_form = sender->form_events || sender->form_meta_prefix ||
                          sender->form_name.count || sender->form_test.count;
    const struct {
        bool broken;
        const char *setting, *message;
    } rules[] = {
        {!sender->signature_headers.count && !sender->token_parameter, NULL,
         "signature_header is missing"},
        {!signs_timestamp && !description_signs_sources(sender, timestamp->list, timestamp->count),
         "timestamp",
         "the timestamp is not signed, so anyone could change it; put {timestamp} in message"},
        {uses(timestamp, SOURCE_SHA256) || joins(timestamp), "timestamp",
         "a timestamp is one header, item or json member"},
        {signs_timestamp && !timestamp->count, "message",
         "message holds {timestamp}, but no timestamp setting says where to find it"},
        {description_signs(sender, PIECE_ID) &&
             (!sender->id.count || joins(&sender->id) || uses(&sender->id, SOURCE_NONE)),
         "message",
         "message holds {id}, so the id setting must say where to find it, without + or none"},
        {uses_items(sender) && !sender->separator, NULL,
         "an item: source needs a separator: comma, semicolon or space"},
        {sender->separator && strchr(sender->prefix, sender->separator), "prefix",
         "prefix holds the separator, so no signature could match"},
        {sender->url_variant && !description_signs(sender, PIECE_URL), "url_variant",
         "url_variant needs {url} in message"},
        {is_token && (sender->piece_count > 1 || sender->message[0].kind != PIECE_BODY ||
                      sender->separator || timestamp->count || sender->signs_decoded),
         "algorithm",
         "a token signs nothing, so it takes no message, separator, timestamp or signs"},
        {is_token && (reads_token(sender, &sender->id) || reads_token(sender, &sender->type)),
         "algorithm", "the token cannot be the id or the type, which are logged and stored"},
        {!is_token && sender->token_parameter, "token_parameter",
         "token_parameter needs algorithm = token; a token is never a fallback for a signature"},
        {!is_hmac && sender->key != KEY_TEXT, "key", "key = base64 is only for HMAC"},
        {replies_with_hmac(sender) && (!is_hmac || !description_is_fenced(sender)), "handshake",
         "{hmac:} needs an HMAC algorithm, and a message whose parts cannot move"},
        {describes_form && !sender->form_fields.count, NULL,
         "form_fields is missing: it says where a form's answers lie"},
        {sender->form_fields.count > 1, "form_fields", "form_fields is one json source, or body"},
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
