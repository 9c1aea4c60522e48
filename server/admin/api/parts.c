#include "admin/api/parts.h"
#include "handlers/form.h"
#include "operations/search/search.h"

static void add_read(struct call *call, const struct sender *sender, const struct request *request,
                     bool as_form)
{
    struct exchange *exchange = call->exchange;
    struct reading reading;
    reading_start(&reading, sender, NULL, request, search_max_decoded_bytes(exchange->config));
    if (as_form)
        form_write(&reading, &exchange->answer);
    else
        buffer_add_slice(&exchange->answer, reading_body(&reading));
    reading_release(&reading);
}

void parts_answer(struct call *call, const struct sender *sender, const struct request *request)
{
    struct exchange *exchange = call->exchange;
    const char *part = strrchr(exchange->path, '/') + 1;
    bool as_form = strcmp(part, "form") == 0;
    int64_t limit = INT64_MAX;
    if (!call_number(call, "limit", INT64_MAX, &limit))
        return;
    if (sender && strcmp(part, "body") != 0)
        add_read(call, sender, request, as_form);
    if (!exchange->answer.bytes)
        buffer_add_slice(&exchange->answer, as_form ? slice_of("null") : request->body);
    if (exchange->answer.bytes > (uint64_t)limit)
        exchange->answer.bytes = (size_t)limit;
    exchange_answer_download(exchange);
}
