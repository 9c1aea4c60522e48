/* A rejection is text fields, each ending in NUL, and then its body. docs/internals/formats.md
 * lists them. */
#include "rejected/rejection_files.h"
#include "base/memory.h"
#include "segment/segment.h"
#include <dirent.h>
#include <errno.h>

/* An endpoint may be named "..", so its folder's name gets a prefix. */
static const char folder_prefix[] = "for-";

char *rejection_folder(const char *state_dir, const char *endpoint)
{
    return memory_format("%s/refusals/%s%s", state_dir, folder_prefix, endpoint);
}

int rejection_folders_each(const char *state_dir, int (*visit)(void *context, const char *endpoint),
                           void *context, struct error *err)
{
    char *parent = memory_format("%s/refusals", state_dir);
    struct dirent **entries = NULL;
    int count = scandir(parent, &entries, NULL, alphasort);
    int result = count < 0 && errno != ENOENT ? error_errno(err, "cannot read %s", parent) : 0;
    for (int i = 0; i < count; i++) {
        struct slice name = slice_of(entries[i]->d_name);
        if (result == 0 && slice_take_prefix(&name, folder_prefix))
            result = visit(context, name.data);
        free(entries[i]);
    }
    free((void *)entries);
    free(parent);
    return result;
}

const char *rejection_verdict_name(enum verdict verdict)
{
    return verdict == VERDICT_TIMESTAMP ? "timestamp" : "signature";
}

static void add_field(struct buffer *out, struct slice text)
{
    /* HTTP allows no NUL in a header; were there one, it must not start another field. */
    buffer_add(out, text.data, text.bytes ? strnlen(text.data, text.bytes) : 0);
    buffer_add(out, "", 1);
}

static void add_number(struct buffer *out, int64_t number)
{
    buffer_add_number(out, number);
    buffer_add(out, "", 1);
}

/* Three more parts of a request are kept among its headers, under names that HTTP does not allow.
 */
static const char path_name[] = ":path", query_name[] = ":query", digests_name[] = ":token-digests";

static void add_as_header(struct buffer *out, const char *name, struct slice value)
{
    if (value.bytes) {
        add_field(out, slice_of(name));
        add_field(out, value);
    }
}

void rejection_encode(struct buffer *out, const struct rejection *rejection)
{
    add_field(out, slice_of(rejection->id));
    add_field(out, slice_of(rejection->endpoint));
    add_number(out, rejection->received_ms);
    add_field(out, slice_of(rejection_verdict_name(rejection->verdict)));
    add_field(out, slice_of(rejection->cause));
    add_field(out, slice_of(rejection->client));
    const struct request *request = &rejection->request;
    struct slice path = slice_of(rejection->path ? rejection->path : "");
    add_number(out, (int64_t)request->header_count + (request->query.bytes > 0) +
                        (request->token_digests.bytes > 0) + (path.bytes > 0));
    for (size_t i = 0; i < request->header_count; i++) {
        struct slice name = request->headers[i].name;
        /* Whatever the client sent, its header must not pass for one of ours. */
        add_field(out, name.bytes && *name.data == ':' ? slice_of("?") : name);
        add_field(out, request->headers[i].value);
    }
    add_as_header(out, path_name, path);
    add_as_header(out, query_name, request->query);
    add_as_header(out, digests_name, request->token_digests);
}

/* Past the last field, it sets rest's data to NULL. */
static const char *take_field(struct slice *rest)
{
    const char *field = rest->data, *end = field ? memchr(field, '\0', rest->bytes) : NULL;
    *rest =
        end ? (struct slice){end + 1, rest->bytes - (size_t)(end + 1 - field)} : (struct slice){0};
    return end ? field : "";
}

/* The rejection borrows from bytes and from headers. */
static bool decode(struct slice bytes, struct rejection *rejection, struct buffer *headers)
{
    rejection->id = take_field(&bytes);
    rejection->endpoint = take_field(&bytes);
    rejection->received_ms = strtoll(take_field(&bytes), NULL, 10);
    rejection->verdict =
        strcmp(take_field(&bytes), "timestamp") ? VERDICT_SIGNATURE : VERDICT_TIMESTAMP;
    rejection->cause = take_field(&bytes);
    rejection->client = take_field(&bytes);
    size_t count = strtoul(take_field(&bytes), NULL, 10);
    struct request *request = &rejection->request;
    /* An event with no id of its own gets the same one however often it is recovered. */
    *request = (struct request){.arrival = strtoull(rejection->id, NULL, 16) ^
                                           (uint64_t)rejection->received_ms << 22};
    rejection->path = NULL;
    buffer_clear(headers);
    for (size_t i = 0; i < count && bytes.data; i++) {
        struct header header = {.name = slice_of(take_field(&bytes))};
        header.value = slice_of(take_field(&bytes));
        if (slice_is(header.name, path_name))
            rejection->path = header.value.data;
        else if (slice_is(header.name, query_name))
            request->query = header.value;
        else if (slice_is(header.name, digests_name))
            request->token_digests = header.value;
        else
            buffer_add(headers, &header, sizeof header);
    }
    request->headers = (const void *)headers->data;
    request->header_count = headers->bytes / sizeof(struct header);
    request->body = bytes;
    return bytes.data && rejection->received_ms >= 0 && !strchr(rejection->endpoint, '/');
}

struct walk {
    const char *state_dir;
    int (*visit)(void *context, const struct rejection *rejection);
    bool (*matches)(void *context, const struct rejection *rejection);
    void *context;
    struct error *err;
    struct buffer headers;
    struct frame frame;
};

/* Where a rejection lies. Each client has its own segments, so their order is not that of time. */
struct location {
    int64_t received_ms;
    size_t segment;
    int64_t offset;
};

static int by_arrival(const void *left, const void *right)
{
    const struct location *a = left, *b = right;
    if (a->received_ms != b->received_ms)
        return a->received_ms < b->received_ms ? -1 : 1;
    if (a->segment != b->segment)
        return a->segment < b->segment ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool decode_frame(struct walk *walk, struct rejection *rejection)
{
    return walk->frame.kind == FRAME_WHOLE &&
           decode(buffer_slice(&walk->frame.bytes), rejection, &walk->headers);
}

static int locate(struct walk *walk, const char *folder, const struct segment_list *list,
                  size_t segment, struct buffer *locations)
{
    struct segment_reader reader = {.fd = -1};
    struct rejection rejection;
    int result = segment_open(&reader, folder, &list->segments[segment], walk->err);
    while (result >= 0 && (result = segment_next(&reader, &walk->frame, walk->err)) > 0)
        if (decode_frame(walk, &rejection))
            buffer_add(locations,
                       &(struct location){rejection.received_ms, segment, walk->frame.offset},
                       sizeof(struct location));
    segment_release(&reader);
    return result;
}

static int visit_locations(struct walk *walk, const char *folder, const struct segment_list *list,
                           const struct location *locations, size_t count)
{
    struct segment_reader reader = {.fd = -1};
    struct rejection rejection;
    int result = 0;
    for (size_t i = 0; result >= 0 && i < count; i++) {
        if (i == 0 || locations[i].segment != locations[i - 1].segment) {
            segment_release(&reader);
            result =
                segment_open(&reader, folder, &list->segments[locations[i].segment], walk->err);
        }
        reader.offset = locations[i].offset;
        if (result >= 0 && (result = segment_next(&reader, &walk->frame, walk->err)) > 0 &&
            decode_frame(walk, &rejection))
            result = walk->visit(walk->context, &rejection);
    }
    segment_release(&reader);
    return result < 0 ? -1 : 0;
}

static int visit_in_order(struct walk *walk, const char *folder)
{
    struct segment_list list;
    struct buffer locations = {0};
    int result = segment_list(folder, &list, walk->err);
    for (size_t i = 0; result == 0 && i < list.count; i++)
        result = locate(walk, folder, &list, i, &locations);
    size_t count = locations.bytes / sizeof(struct location);
    if (result == 0 && count) {
        qsort(locations.data, count, sizeof(struct location), by_arrival);
        result = visit_locations(walk, folder, &list, (const void *)locations.data, count);
    }
    buffer_release(&locations);
    buffer_release(&walk->frame.bytes);
    free(list.segments);
    return result;
}

static bool frame_matches(void *context, struct slice content)
{
    struct walk *walk = context;
    struct rejection rejection;
    return !decode(content, &rejection, &walk->headers) || walk->matches(walk->context, &rejection);
}

static int walk_folder(void *context, const char *endpoint)
{
    struct walk *walk = context;
    char *folder = rejection_folder(walk->state_dir, endpoint);
    int result = walk->visit ? visit_in_order(walk, folder)
                             : segment_erase(folder, frame_matches, walk, walk->err);
    buffer_release(&walk->headers);
    free(folder);
    return result;
}

int rejection_files_each(const char *state_dir, const char *endpoint,
                         int (*visit)(void *context, const struct rejection *rejection),
                         void *context, struct error *err)
{
    struct walk walk = {.state_dir = state_dir, .visit = visit, .context = context, .err = err};
    return endpoint ? walk_folder(&walk, endpoint)
                    : rejection_folders_each(state_dir, walk_folder, &walk, err);
}

int rejection_files_erase(const char *state_dir,
                          bool (*matches)(void *context, const struct rejection *rejection),
                          void *context, struct error *err)
{
    struct walk walk = {.state_dir = state_dir, .matches = matches, .context = context, .err = err};
    return rejection_folders_each(state_dir, walk_folder, &walk, err);
}

static int add_one(const char *state_dir, struct slice encoded, struct segment_writer *writer,
                   struct error *err)
{
    struct rejection rejection;
    struct buffer headers = {0};
    bool is_valid = decode(encoded, &rejection, &headers);
    buffer_release(&headers);
    if (!is_valid)
        return error_set(err, "a rejected request is malformed");

    char *folder = rejection_folder(state_dir, rejection.endpoint);
    int result = 0;
    if (!writer->folder || strcmp(writer->folder, folder) != 0) {
        result = segment_close(writer, err);
        writer->segment.number = 0;
    }
    free(writer->folder);
    writer->folder = folder;
    return result < 0 ? -1
                      : segment_append(writer, &(struct frame_parts){.pieces = {encoded}}, err);
}

int rejection_files_add(const char *state_dir, const struct slice *encoded, size_t count,
                        struct error *err)
{
    struct segment_writer writer = {.fd = -1};
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++)
        result = add_one(state_dir, encoded[i], &writer, err);
    if (segment_close(&writer, result == 0 ? err : &(struct error){0}) < 0)
        result = -1;
    free(writer.folder);
    return result;
}
