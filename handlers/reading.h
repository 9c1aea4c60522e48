/* reading.h: the values of sources in one request, or in one stored event. The body is decoded,
 * scanned and hashed at most once each, and only on need. */
#ifndef HANDLERS_READING_H
#define HANDLERS_READING_H
#include "handlers/source/request.h"
#include "handlers/source/value.h"
#include "handlers/source_set.h"

/* It points into itself, so it must not be copied. Values live until its release. */
struct reading {
    const struct sender *sender;
    const struct request *request;
    const struct json_paths *paths;
    size_t max_body_bytes;
    bool has_body, knows_form, is_form;
    struct slice body, sha256;
    struct slice *found; /* NULL until the scan */
    struct buffer owned; /* pointers to free */
    struct slice found_room[16];
};

/* set may be NULL. A source that is not in it is found too, but may cost a pass of its own. A
 * compressed body that does not decode within max_body_bytes has no members. With a limit of
 * 0, the body is read as it is. */
void reading_start(struct reading *reading, const struct sender *sender,
                   const struct source_set *set, const struct request *request,
                   int64_t max_body_bytes);
void reading_release(struct reading *reading);

/* The first alternative that is present. Null, an empty text, a list and an object are absent. */
void reading_value(struct reading *reading, const struct source *list, size_t count,
                   struct value *value);
/* The same, but a list or an object that is not empty is present, as JSON on one line. */
void reading_whole_value(struct reading *reading, const struct source *list, size_t count,
                         struct value *value);

/* Calls test with each value of the source until it returns true, and says whether it did. A list,
 * a step * and a repeated name give several values. Absent ones are skipped. An object, or a list
 * within a list, comes as its JSON. The text lasts only for the call. */
typedef bool reading_test_fn(void *context, struct slice text);
bool reading_any(struct reading *reading, const struct source *source, reading_test_fn *test,
                 void *context);

bool reading_is_form(struct reading *reading); /* is the event a form submission? */

struct slice reading_body(struct reading *reading); /* decoded */
/* The raw JSON at a json source, or for any other source all of it. Empty where there is none. */
struct slice reading_json(struct reading *reading, const struct source *source);
#endif
