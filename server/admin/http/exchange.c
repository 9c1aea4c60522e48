#include "admin/http/exchange.h"
#include "base/memory.h"
#include "base/text.h"
#include <stdarg.h>
#include <stdio.h>

/* Trusted Types with no policy makes every way of turning text into markup throw. */
static const char *const confining_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

void exchange_answer(struct exchange *exchange, cJSON *document)
{
    char *text = memory_checked(cJSON_PrintUnformatted(document));
    cJSON_Delete(document);
    exchange->status = MHD_HTTP_OK;
    exchange->content_type = "application/json";
    buffer_clear(&exchange->answer);
    buffer_add_text(&exchange->answer, text);
    buffer_add_text(&exchange->answer, "\n");
    free(text);
}

void exchange_answer_download(struct exchange *exchange)
{
    exchange->status = MHD_HTTP_OK;
    exchange->content_type = "application/octet-stream";
    exchange->header_name = MHD_HTTP_HEADER_CONTENT_DISPOSITION;
    exchange->header_value = "attachment";
}

bool exchange_fail(struct exchange *exchange, unsigned status, const char *format, ...)
{
    if (exchange->status)
        return false;
    struct error why;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why.message, sizeof why.message, format, arguments);
    va_end(arguments);
    cJSON *document = cJSON_CreateObject();
    text_add_member(document, "error", slice_of(why.message));
    exchange_answer(exchange, document);
    exchange->status = status;
    return false;
}

bool exchange_expect_method(struct exchange *exchange, const char *method)
{
    if (strcmp(exchange->method, method) == 0)
        return true;
    exchange->header_name = MHD_HTTP_HEADER_ALLOW;
    exchange->header_value = method;
    return exchange_fail(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this path takes only %s", method);
}

static ssize_t read_file(void *file, uint64_t at, char *out, size_t bytes)
{
    ssize_t got = pread(fileno(file), out, bytes, (off_t)at);
    return got > 0 ? got : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void close_file(void *file)
{
    fclose(file);
}

enum MHD_Result exchange_send(struct exchange *exchange)
{
    struct MHD_Response *response = memory_checked(
        exchange->file
            ? MHD_create_response_from_callback((uint64_t)ftello(exchange->file), 1 << 16,
                                                read_file, exchange->file, close_file)
            : MHD_create_response_from_buffer(exchange->answer.bytes, exchange->answer.data,
                                              MHD_RESPMEM_MUST_FREE));
    exchange->answer = (struct buffer){0};
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, exchange->content_type);
    for (size_t i = 0; i < COUNT_OF(confining_headers); i++)
        MHD_add_response_header(response, confining_headers[i][0], confining_headers[i][1]);
    if (exchange->header_name)
        MHD_add_response_header(response, exchange->header_name, exchange->header_value);
    enum MHD_Result queued = MHD_queue_response(exchange->connection, exchange->status, response);
    MHD_destroy_response(response);
    return queued;
}
