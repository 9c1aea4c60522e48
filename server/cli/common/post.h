/* post.h: one HTTP POST, made with libcurl or shown as a curl command. */
#ifndef CLI_COMMON_POST_H
#define CLI_COMMON_POST_H
#include "base/buffer.h"
#include "base/error.h"
#include "handlers/source/request.h"

struct post {
    const char *url;
    const char *unix_path; /* or NULL */
    bool direct;           /* past any proxy that the environment names */
    const char *ca_file;   /* to trust in place of the system's authorities, or NULL */
    const char *content_type;
    const char *test; /* the value of TEST_DELIVERY_HEADER, or NULL */
    const struct request *request;
    const char *body_file; /* a file that holds the body, or NULL */
};

/* Returns base, with path if it has none of its own, or NULL if it is no http or https URL. The
 * caller frees the result. */
char *post_url(const char *base, const char *path);

/* Returns the status, having added the start of the reply and the endpoints that it names; or -1.
 */
long post_send(const struct post *post, struct buffer *reply, struct buffer *reached,
               struct error *err);
void post_print_command(const struct post *post); /* on standard output */
#endif
