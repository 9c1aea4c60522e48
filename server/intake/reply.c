#include "intake/reply.h"
#include "base/memory.h"
#include "routing/test_delivery.h"
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#define PLAIN_TEXT "text/plain; charset=utf-8"

static const struct kind {
    unsigned status;
    enum delivery_result result;
    const char *word;
    const char *header, *value;
} kinds[] = {
    [REPLY_ACCEPTED] = {200, DELIVERY_ACCEPTED, "accepted", NULL, NULL},
    [REPLY_DUPLICATE] = {200, DELIVERY_DUPLICATE, "duplicate", NULL, NULL},
    [REPLY_IGNORED] = {200, DELIVERY_IGNORED, "ignored", NULL, NULL},
    [REPLY_HANDSHAKE] = {200, DELIVERY_HANDSHAKE, "", "X-Content-Type-Options", "nosniff"},
    [REPLY_HEALTHY] = {200, DELIVERY_RESULTS, "ok", NULL, NULL},
    [REPLY_TIMESTAMP] = {400, DELIVERY_TIMESTAMP, "timestamp", NULL, NULL},
    [REPLY_SIGNATURE] = {401, DELIVERY_SIGNATURE, "signature", NULL, NULL},
    [REPLY_BAD_HANDSHAKE] = {403, DELIVERY_SIGNATURE, "handshake", NULL, NULL},
    [REPLY_MALFORMED] = {400, DELIVERY_MALFORMED, "malformed", NULL, NULL},
    [REPLY_UNKNOWN_PATH] = {404, DELIVERY_MALFORMED, "unknown", NULL, NULL},
    [REPLY_NOT_POST] = {405, DELIVERY_MALFORMED, "method", "Allow", "POST"},
    [REPLY_NOT_GET] = {405, DELIVERY_MALFORMED, "method", "Allow", "GET, HEAD"},
    [REPLY_TOO_SLOW] = {408, DELIVERY_MALFORMED, "timeout", NULL, NULL},
    [REPLY_TOO_LARGE] = {413, DELIVERY_TOO_LARGE, "oversized", NULL, NULL},
    [REPLY_HEAD_TOO_LARGE] = {431, DELIVERY_TOO_LARGE, "oversized", NULL, NULL},
    [REPLY_UNAVAILABLE] = {503, DELIVERY_UNAVAILABLE, "unavailable", "Retry-After", "10"},
};

struct body {
    char text[200];
};

unsigned reply_status(enum reply_kind kind)
{
    return kinds[kind].status;
}

enum delivery_result reply_result(enum reply_kind kind)
{
    return kinds[kind].result;
}

static bool is_empty(const struct reply *reply)
{
    if (reply->kind == REPLY_HANDSHAKE)
        return *reply->text == '\0';
    return reply->style == REPLY_STYLE_ALWAYS_EMPTY ||
           (reply->style != REPLY_STYLE_TEXT && kinds[reply->kind].status == MHD_HTTP_OK);
}

/* The first word is for programs, so nothing sticks to it. */
static const char *write_body(const struct reply *reply, struct body *body)
{
    if (is_empty(reply))
        return "";
    if (reply->kind == REPLY_HANDSHAKE)
        return reply->text;
    char *end = stpcpy(body->text, kinds[reply->kind].word);
    if (reply->text) {
        end = stpcpy(end, " (");
        end = mempcpy(end, reply->text, strnlen(reply->text, sizeof body->text - 32));
        end = stpcpy(end, ")");
    }
    stpcpy(end, "\n");
    return body->text;
}

static struct MHD_Response *new_response(const struct reply *reply)
{
    const struct kind *kind = &kinds[reply->kind];
    struct body body;
    const char *text = write_body(reply, &body);
    struct MHD_Response *response = memory_checked(
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY));
    MHD_add_response_header(response, "Content-Type",
                            reply->content_type ? reply->content_type : PLAIN_TEXT);
    if (kind->header)
        MHD_add_response_header(response, kind->header, kind->value);
    if (reply->reached)
        MHD_add_response_header(response, TEST_REACHED_HEADER, reply->reached);
    return response;
}

void replies_release(struct replies *replies)
{
    for (size_t i = 0; i < COUNT_OF(replies->last); i++)
        if (replies->last[i].response)
            MHD_destroy_response(replies->last[i].response);
}

enum MHD_Result reply_queue(struct replies *replies, struct MHD_Connection *connection,
                            const struct reply *reply, bool close)
{
    struct MHD_Response **last = &replies->last[reply->kind].response;
    bool is_single = reply->kind == REPLY_HANDSHAKE || reply->reached;
    if (!*last || replies->last[reply->kind].text != reply->text ||
        replies->last[reply->kind].style != reply->style || replies->last[reply->kind].is_single ||
        is_single || close) {
        if (*last)
            MHD_destroy_response(*last);
        *last = new_response(reply);
        replies->last[reply->kind].text = reply->text;
        replies->last[reply->kind].style = reply->style;
        replies->last[reply->kind].is_single = is_single;
        if (close) /* we are stopping, so it stays that way */
            MHD_add_response_header(*last, "Connection", "close");
    }
    bool no_content = reply->style == REPLY_STYLE_NO_CONTENT && is_empty(reply);
    return MHD_queue_response(connection,
                              no_content ? MHD_HTTP_NO_CONTENT : kinds[reply->kind].status, *last);
}

void reply_and_hang_up(int fd, const struct reply *reply)
{
    const struct kind *kind = &kinds[reply->kind];
    struct body body;
    const char *text = write_body(reply, &body);
    char extra[64] = "", whole[512];
    if (kind->header)
        snprintf(extra, sizeof extra, "%s: %s\r\n", kind->header, kind->value);
    snprintf(whole, sizeof whole,
             "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: " PLAIN_TEXT
             "\r\nContent-Length: %zu\r\n%s\r\n%s",
             kind->status, MHD_get_reason_phrase_for(kind->status), strlen(text), extra, text);
    send(fd, whole, strlen(whole), MSG_DONTWAIT | MSG_NOSIGNAL);
    shutdown(fd, SHUT_RDWR);
}
