#include "operations/events/erase.h"
#include "base/random.h"
#include "operations/endpoints/names.h"
#include "operations/search/search.h"
#include "rejected/rejection_files.h"
#include "spool/spool_files.h"
#include "store/query/changes.h"
#include "store/query/counts.h"
#include "store/queue/erasure.h"

struct eraser {
    const struct config *config;
    struct client *client;
    const struct erasure *erasure;
    struct search *search;
    struct buffer endpoint;
};

static void report_record(struct eraser *eraser, enum finding_place place,
                          const struct record *record, const char *state)
{
    struct finding finding = {.place = place,
                              .endpoint = record->endpoint,
                              .id = record->id,
                              .state = state,
                              .received_ms = record->received_ms,
                              .excerpt = search_excerpt(eraser->search)};
    eraser->erasure->found(eraser->erasure->context, &finding);
}

static const char *endpoint_of(struct eraser *eraser, const struct record *record)
{
    buffer_clear(&eraser->endpoint);
    buffer_add_slice(&eraser->endpoint, record->endpoint);
    return eraser->endpoint.data;
}

static bool spooled_matches(void *context, const struct record *record)
{
    struct eraser *eraser = context;
    progress_add(eraser->erasure->progress, 1);
    if (record->erased || !words_choose(eraser->erasure->endpoints, endpoint_of(eraser, record)) ||
        !search_finds_in_record(eraser->search, record))
        return false;
    report_record(eraser, FOUND_IN_SPOOL, record, "spooled");
    return true;
}

static int list_spooled(void *context, const struct record *record)
{
    spooled_matches(context, record);
    return 0;
}

static bool rejection_matches(void *context, const struct rejection *rejection)
{
    struct eraser *eraser = context;
    const struct request *request = &rejection->request;
    progress_add(eraser->erasure->progress, 1);
    if (!names_match_path(eraser->config, eraser->erasure->endpoints, rejection->endpoint))
        return false;
    struct finding finding = {.place = FOUND_IN_REJECTION,
                              .endpoint = slice_of(rejection->endpoint),
                              .id = slice_of(rejection->id),
                              .state = "refused",
                              .received_ms = rejection->received_ms};
    bool is_found = search_finds_in_body(eraser->search, request->body) ||
                    search_finds(eraser->search, request->query) ||
                    search_finds(eraser->search, slice_of(rejection->client));
    /* A header gets no excerpt, because it may be a valid signature. */
    finding.excerpt = is_found ? search_excerpt(eraser->search) : slice_of("(in a header)");
    for (size_t i = 0; !is_found && i < request->header_count; i++)
        is_found = search_finds(eraser->search, request->headers[i].name) ||
                   search_finds(eraser->search, request->headers[i].value);
    if (is_found)
        eraser->erasure->found(eraser->erasure->context, &finding);
    return is_found;
}

static int list_rejection(void *context, const struct rejection *rejection)
{
    rejection_matches(context, rejection);
    return 0;
}

static int erase_from_output(struct eraser *eraser, const struct stored_event *event,
                             struct error *err)
{
    struct slice log = event->attempt_log;
    struct logged_attempt attempt = {0};
    struct buffer redacted = {0};
    int result = 0;
    for (bool is_reported = false; result == 0 && attempts_next(&log, &attempt);) {
        if (!search_finds_in_attempt(eraser->search, &attempt))
            continue;
        if (!is_reported)
            report_record(eraser, FOUND_IN_OUTPUT, &event->record, state_names[event->state]);
        is_reported = true;
        buffer_clear(&redacted);
        attempts_add_redacted(&redacted, &attempt);
        if (!eraser->erasure->only_lists)
            result = changes_replace_attempt(eraser->client, eraser->endpoint.data, event->token,
                                             attempt.line, buffer_slice(&redacted), err);
    }
    attempts_release(&attempt);
    buffer_release(&redacted);
    return result;
}

static int erase_event(struct eraser *eraser, const struct stored_event *event, struct error *err)
{
    enum change_outcome outcome;
    if (!eraser->erasure->only_lists &&
        changes_apply_each(eraser->client, CHANGE_ERASE, eraser->endpoint.data, &event->token, NULL,
                           1, &outcome, err) < 0)
        return -1;
    report_record(eraser, FOUND_IN_EVENT, &event->record, state_names[event->state]);
    return 0;
}

static enum walk_step erase_from_event(void *context, const struct stored_event *event,
                                       struct error *err)
{
    struct eraser *eraser = context;
    struct omissions *omissions = eraser->erasure->omissions;
    const char *endpoint = endpoint_of(eraser, &event->record);
    progress_add(eraser->erasure->progress, 1);
    bool is_found = search_finds_in_event(eraser->search, event);
    if ((is_found ? erase_event : erase_from_output)(eraser, event, err) < 0 &&
        omissions_add_endpoint(omissions, eraser->client, endpoint, err) < 0)
        return WALK_FAIL;
    if (is_found || !event->damage)
        return WALK_ON;
    /* The damage may be what hides the text. */
    *err = events_explain_damage(event);
    return omissions_add(omissions, err) < 0 ? WALK_FAIL : WALK_ON;
}

static bool holds_text(void *context, const struct stored_event *event)
{
    struct search *search = ((struct eraser *)context)->search;
    return search_finds_in_event(search, event) ||
           search_finds_in_attempt_log(search, event->attempt_log);
}

static void note_passed(void *context, int64_t count, int64_t position)
{
    (void)position;
    progress_add(((struct eraser *)context)->erasure->progress, count);
}

static struct eraser eraser_for(const struct config *config, struct client *client,
                                const struct erasure *erasure)
{
    return (struct eraser){config, client, erasure, search_new(erasure->search, config), {0}};
}

static void eraser_release(struct eraser *eraser)
{
    search_free(eraser->search);
    buffer_release(&eraser->endpoint);
}

int erase_from_files(const struct config *config, const struct erasure *erasure, struct error *err)
{
    const char *state_dir = config->state_dir;
    struct eraser eraser = eraser_for(config, NULL, erasure);
    progress_begin(erasure->progress, "searching the spool and rejected requests", 0);
    bool has_failed =
        erasure->only_lists
            ? rejection_files_each(state_dir, NULL, list_rejection, &eraser, err) < 0 ||
                  spool_files_each(state_dir, list_spooled, &eraser, err) < 0
            : rejection_files_erase(state_dir, rejection_matches, &eraser, err) < 0 ||
                  spool_files_erase(state_dir, spooled_matches, &eraser, err) < 0;
    eraser_release(&eraser);
    return has_failed ? -1 : 0;
}

static int mark_queues(const struct eraser *eraser, char **names, int64_t id, bool is_running,
                       struct error *err)
{
    for (; !eraser->erasure->only_lists && *names; names++)
        if (erasure_mark(eraser->client, *names, id, is_running, err) < 0 &&
            omissions_add_endpoint(eraser->erasure->omissions, eraser->client, *names, err) < 0)
            return -1;
    return 0;
}

int erase_from_redis(struct client *client, const struct erasure *erasure, struct error *err)
{
    char **names = counts_names(client, err);
    if (!names)
        return -1;
    words_keep_chosen(names, erasure->endpoints);
    int64_t id = (int64_t)(random_bits() >> 1);
    struct eraser eraser = eraser_for(client_config(client), client, erasure);
    struct walk walk = {.patterns = erasure->endpoints,
                        .oldest_first = true,
                        .parts = EVENT_BODY | EVENT_ATTEMPT_LOG | EVENT_DAMAGED,
                        .omissions = erasure->omissions,
                        .keeps = holds_text,
                        .passed = note_passed};
    progress_begin(erasure->progress, "searching events", 0);
    int result = mark_queues(&eraser, names, id, true, err);
    if (result == 0)
        result = events_walk(client, &walk, erase_from_event, &eraser, err);
    if (mark_queues(&eraser, names, id, false, result == 0 ? err : &(struct error){0}) < 0)
        result = -1;
    words_free(names);
    eraser_release(&eraser);
    return result;
}
