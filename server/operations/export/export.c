#include "operations/export/export.h"
#include "base/memory.h"
#include "event/record_reading.h"
#include "handlers/form.h"
#include "operations/events/details.h"
#include "operations/export/csv.h"
#include "operations/export/submissions.h"
#include "operations/search/search.h"

bool export_parse_format(const char *name, enum export_format *format)
{
    *format = strcasecmp(name, "csv") == 0 ? EXPORT_CSV : EXPORT_JSONL;
    return *format == EXPORT_CSV || strcasecmp(name, "jsonl") == 0;
}

static int check_output(const struct export *export, struct error *err)
{
    return ferror(export->out) ? error_errno(err, "cannot write the export") : 0;
}

static enum walk_step write_line(void *context, const struct stored_event *event, struct error *err)
{
    struct export *export = context;
    cJSON *json = details_json(event, true);
    char *line = memory_checked(cJSON_PrintUnformatted(json));
    fprintf(export->out, "%s\n", line);
    free(line);
    cJSON_Delete(json);
    export->written++;
    return check_output(export, err) < 0 ? WALK_FAIL : WALK_ON;
}

struct forms {
    struct export *export;
    const struct config *config;
    struct submissions *submissions;
    struct csv *csv;
    struct sender *builtin; /* the one that was last needed */
    struct buffer form;
    int64_t max_body_bytes;
};

static bool read_form(const struct sender *sender, const struct record *record,
                      int64_t max_body_bytes, struct buffer *form)
{
    struct record_reading event;
    record_reading_start(&event, sender, NULL, record, max_body_bytes);
    buffer_clear(form);
    bool is_form = form_write(&event.reading, form);
    record_reading_release(&event);
    return is_form;
}

static enum walk_step collect(void *context, const struct stored_event *event, struct error *err)
{
    struct forms *forms = context;
    const struct record *record = &event->record;
    char *name = memory_copy_slice(record->endpoint);
    const struct endpoint *endpoint = config_endpoint(forms->config, name);
    free(name);
    const struct sender *sender = record_sender(record, forms->config, endpoint, &forms->builtin);
    if (!sender) {
        error_set(err,
                  "the sender %.*s is no longer configured, so the forms of %.*s cannot be read",
                  (int)record->sender.bytes, record->sender.data, (int)record->endpoint.bytes,
                  record->endpoint.data);
        return omissions_add(forms->export->listing.omissions, err) < 0 ? WALK_FAIL : WALK_ON;
    }
    if (!read_form(sender, record, forms->max_body_bytes, &forms->form)) {
        forms->export->not_forms++;
        return WALK_ON;
    }
    struct submission submission = {
        .received_ms = record->received_ms,
        .endpoint = endpoint && endpoint->from ? slice_of(endpoint->from->name) : record->endpoint,
        .id = record->id,
        .form = buffer_slice(&forms->form),
    };
    csv_add_columns(forms->csv, &submission);
    struct slice path = endpoint ? slice_of(endpoint->path) : record->endpoint;
    return submissions_add(forms->submissions, &submission, path, err) < 0 ? WALK_FAIL : WALK_ON;
}

static int write_row(void *context, const struct submission *submission, struct error *err)
{
    struct forms *forms = context;
    csv_write_row(forms->csv, submission);
    forms->export->written++;
    return check_output(forms->export, err);
}

static int write_csv(struct client *client, struct export *export, const struct listing *listing,
                     struct error *err)
{
    struct forms forms = {.export = export,
                          .config = client_config(client),
                          .max_body_bytes = search_max_decoded_bytes(client_config(client))};
    if (!(forms.submissions = submissions_new(forms.config->state_dir, err)))
        return -1;
    forms.csv = csv_new(export->out);
    int64_t next;
    int result = listing_run(client, listing, collect, &forms, &next, err);
    if (result == 0) {
        csv_write_header(forms.csv);
        result = submissions_each_once(forms.submissions, write_row, &forms, err);
    }
    csv_free(forms.csv);
    submissions_free(forms.submissions);
    sender_free(forms.builtin);
    buffer_release(&forms.form);
    return result;
}

int export_run(struct client *client, struct export *export, struct error *err)
{
    struct listing listing = export->listing;
    listing.oldest_first = true;
    listing.parts =
        export->format == EXPORT_CSV ? EVENT_BODY : EVENT_BODY | EVENT_ATTEMPT_LOG | EVENT_WAITING;
    int64_t next;
    int result = export->format == EXPORT_CSV
                     ? write_csv(client, export, &listing, err)
                     : listing_run(client, &listing, write_line, export, &next, err);
    fflush(export->out);
    return result < 0 ? -1 : check_output(export, err);
}
