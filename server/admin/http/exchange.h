/* exchange.h: one request to the admin listener, and its answer. */
#ifndef ADMIN_HTTP_EXCHANGE_H
#define ADMIN_HTTP_EXCHANGE_H
#include "config/config.h"
#include <cJSON.h>
#include <microhttpd.h>
#include <stdio.h>

struct exchange {
    struct MHD_Connection *connection;
    const struct config *config;
    int64_t started_ms; /* when the listener opened */
    const char *method; /* HEAD reads as GET */
    const char *path;
    struct slice body;

    unsigned status; /* 0 until there is an answer */
    const char *content_type;
    const char *header_name, *header_value; /* one more header for the answer, or NULL */
    struct buffer answer;
    FILE *file; /* or NULL; it is sent whole in place of answer, and closed */
};

const char *exchange_header(const struct exchange *exchange, const char *name); /* or NULL */

/* Answers 200 with document, which it takes over. */
void exchange_answer(struct exchange *exchange, cJSON *document);
/* Answers 200 with whatever is put in answer or file, as bytes that a browser must not render. */
void exchange_answer_download(struct exchange *exchange);
/* Answers {"error": message}, unless there is an answer already. Returns false. */
bool exchange_fail(struct exchange *exchange, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Answers 405 unless the request has that method. */
bool exchange_expect_method(struct exchange *exchange, const char *method);

/* Queues the answer, with the headers that confine a browser, and releases it. */
enum MHD_Result exchange_send(struct exchange *exchange);
#endif
