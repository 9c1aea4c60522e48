#include "cli/common/post.h"
#include "base/memory.h"
#include "base/text.h"
#include "routing/test_delivery.h"
#include <curl/curl.h>
#include <stdio.h>

enum {
    REPLY_MAX_BYTES = 2048,
    CONNECT_TIMEOUT_S = 10,
    TIMEOUT_S = 60,
};

char *post_url(const char *base, const char *path)
{
    CURLU *url = memory_checked(curl_url());
    char *own_path = NULL, *text = NULL;
    if ((strncasecmp(base, "http://", 7) == 0 || strncasecmp(base, "https://", 8) == 0) &&
        !curl_url_set(url, CURLUPART_URL, base, 0) &&
        !curl_url_get(url, CURLUPART_PATH, &own_path, 0) &&
        (strcmp(own_path, "/") != 0 || !curl_url_set(url, CURLUPART_PATH, path, CURLU_URLENCODE)))
        curl_url_get(url, CURLUPART_URL, &text, 0);
    char *result = text ? memory_copy_text(text) : NULL;
    curl_free(text);
    curl_free(own_path);
    curl_url_cleanup(url);
    return result;
}

/* The caller frees it. */
static char *url_with_query(const struct post *post)
{
    struct slice query = post->request->query;
    const char *mark = strchr(post->url, '?') ? "&" : "?";
    return query.bytes ? memory_format("%s%s%.*s", post->url, mark, (int)query.bytes, query.data)
                       : memory_copy_text(post->url);
}

static struct curl_slist *header_lines(const struct post *post)
{
    struct buffer line = {0};
    buffer_format(&line, "Content-Type: %s", post->content_type);
    struct curl_slist *lines = memory_checked(curl_slist_append(NULL, line.data));
    for (size_t i = 0; i < post->request->header_count; i++) {
        buffer_clear(&line);
        buffer_add_slice(&line, post->request->headers[i].name);
        buffer_add_text(&line, ": ");
        buffer_add_slice(&line, post->request->headers[i].value);
        lines = memory_checked(curl_slist_append(lines, line.data));
    }
    if (post->test) {
        buffer_clear(&line);
        buffer_format(&line, TEST_DELIVERY_HEADER ": %s", post->test);
        lines = memory_checked(curl_slist_append(lines, line.data));
    }
    buffer_release(&line);
    return lines;
}

static size_t keep_start(char *data, size_t size, size_t count, void *context)
{
    struct buffer *reply = context;
    size_t room = REPLY_MAX_BYTES - reply->bytes;
    buffer_add(reply, data, size * count < room ? size * count : room);
    return size * count;
}

long post_send(const struct post *post, struct buffer *reply, struct buffer *reached,
               struct error *err)
{
    char detail[CURL_ERROR_SIZE] = "";
    CURL *curl = memory_checked(curl_easy_init());
    struct curl_slist *lines = header_lines(post);
    char *url = url_with_query(post);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    free(url);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, post->unix_path);
    curl_easy_setopt(curl, CURLOPT_NOPROXY, post->direct ? "*" : NULL);
    if (post->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, post->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "webhook-receiver/" VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, lines);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)post->request->body.bytes);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, post->request->body.data);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_start);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_S);
    CURLcode result = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    struct curl_header *header;
    if (curl_easy_header(curl, TEST_REACHED_HEADER, 0, CURLH_HEADER, -1, &header) == CURLHE_OK)
        buffer_add_text(reached, header->value);
    curl_easy_cleanup(curl);
    curl_slist_free_all(lines);
    if (result == CURLE_OK || status >= 300)
        return status;
    return error_set(err, "%s", *detail ? detail : curl_easy_strerror(result));
}

/* Prints an option and its value, in quotes within which a shell changes nothing. */
static void print_argument(const char *before, const char *value)
{
    printf("%s'", before);
    for (; *value; value++)
        fputs(*value == '\'' ? "'\\''" : (char[]){*value, 0}, stdout);
    putchar('\'');
}

void post_print_command(const struct post *post)
{
    struct slice body = post->request->body;
    struct buffer visible = {0};
    text_add_visible(&visible, body, "");
    /* What a terminal or an argument cannot hold goes through base64. */
    bool piped = !post->body_file && (visible.bytes != body.bytes || body.bytes > 65536);
    if (piped) {
        buffer_clear(&visible);
        text_add_base64(&visible, body);
        printf("echo %s | base64 -d | ", visible.data);
    }
    char *url = url_with_query(post);
    print_argument("curl -sS --globoff ", url);
    free(url);
    if (post->unix_path)
        print_argument(" --unix-socket ", post->unix_path);
    else if (post->direct)
        print_argument(" --noproxy ", "*");
    if (post->ca_file)
        print_argument(" --cacert ", post->ca_file);
    struct curl_slist *lines = header_lines(post);
    for (const struct curl_slist *line = lines; line; line = line->next)
        print_argument(" \\\n  -H ", line->data);
    if (piped || post->body_file)
        print_argument(" \\\n  --data-binary @", piped ? "-" : post->body_file);
    else
        print_argument(" \\\n  --data-raw ", buffer_slice(&visible).data);
    putchar('\n');
    curl_slist_free_all(lines);
    buffer_release(&visible);
}
