#include "service/control.h"
#include "base/memory.h"
#include "os/address.h"
#include "os/file.h"
#include "os/state_dir.h"
#include <errno.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <unistd.h>

#define SOCKET_NAME "control.sock"
#define KEY_NAME "control.key"

enum {
    REPORT_MAX_BYTES = 16 << 20,
    RELOAD_WAIT_S = 30,
    PROBLEMS_WAIT_S = 6, /* longer than a start waits for Redis */
    REQUEST_MAX_BYTES = 128,
    MAX_CALLERS = 16,
    SHORTAGE_PAUSE_MS = 100,
};

struct control {
    int folder_fd;
    char *state_dir;
    struct event *called;
    struct timer *resume;
    struct event *callers[MAX_CALLERS]; /* that have not sent the key; the oldest gives way */
    size_t next_caller;
    const struct control_actions *actions;
    void *context;
};

static bool is_key(const struct control *control, struct slice sent)
{
    char *key = state_dir_read_secret(control->state_dir, KEY_NAME, "");
    bool is_right =
        key && sent.bytes == strlen(key) && CRYPTO_memcmp(sent.data, key, sent.bytes) == 0;
    free(key);
    return is_right;
}

static void serve(struct control *control, int fd)
{
    char sent[REQUEST_MAX_BYTES];
    ssize_t bytes = recv(fd, sent, sizeof sent, MSG_DONTWAIT);
    struct slice word = {sent, bytes > 0 ? (size_t)bytes : 0};
    bool has_key = is_key(control, slice_take_until(&word, ' '));
    if (has_key && word.bytes) {
        control->actions->tell_problems(control->context, fcntl(fd, F_DUPFD_CLOEXEC, 0),
                                        slice_is(word, "clear"));
        return;
    }
    struct buffer answer = {0};
    buffer_add_text(&answer, "-");
    if (!has_key)
        buffer_add_text(&answer, "the caller did not send " KEY_NAME " of state_dir\n");
    else if (control->actions->reload(control->context, &answer))
        answer.data[0] = '+';
    send(fd, answer.data, answer.bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
    buffer_release(&answer);
}

static void on_asked(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct control *control = context;
    serve(control, fd);
    for (size_t i = 0; i < MAX_CALLERS; i++) {
        if (control->callers[i] && event_get_fd(control->callers[i]) == fd) {
            loop_close(control->callers[i]);
            control->callers[i] = NULL;
        }
    }
}

static void listen_again(void *context)
{
    event_add(((struct control *)context)->called, NULL);
}

static void on_called(evutil_socket_t listener, short what, void *context)
{
    (void)what;
    struct control *control = context;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0) { /* the caller is still there, so we would spin */
        event_del(control->called);
        timer_start(control->resume, SHORTAGE_PAUSE_MS);
        return;
    }
    struct event **caller = &control->callers[control->next_caller++ % MAX_CALLERS];
    loop_close(*caller);
    *caller = loop_watch(event_get_base(control->called), fd, on_asked, control);
}

struct control *control_open(struct event_base *loop, const char *state_dir,
                             const struct control_actions *actions, void *context,
                             struct error *err)
{
    struct control *control = memory_zeroed(sizeof *control);
    *control = (struct control){.actions = actions, .context = context};
    control->state_dir = memory_copy_text(state_dir);
    /* A full disk must not stop the start. Without a key, only SIGHUP reloads. */
    state_dir_make_secret(state_dir, KEY_NAME, "", &(struct error){0});
    control->folder_fd = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sockaddr_un address = state_dir_socket(control->folder_fd, SOCKET_NAME);
    unlink(address.sun_path);
    int fd = socket_listen((struct sockaddr *)&address, sizeof address);
    if (fd < 0) {
        error_errno(err, "cannot create %s/" SOCKET_NAME, state_dir);
        control_close(control);
        return NULL;
    }
    control->called = loop_watch(loop, fd, on_called, control);
    control->resume = timer_new(loop, listen_again, control);
    return control;
}

void control_close(struct control *control)
{
    if (!control)
        return;
    loop_close(control->called);
    timer_free(control->resume);
    for (size_t i = 0; i < MAX_CALLERS; i++)
        loop_close(control->callers[i]);
    unlinkat(control->folder_fd, SOCKET_NAME, 0);
    if (control->folder_fd >= 0)
        close(control->folder_fd);
    free(control->state_dir);
    free(control);
}

struct question {
    const char *word;
    int wait_s;
};

static int converse(int fd, int folder_fd, const char *state_dir, struct question question,
                    struct buffer *answer, struct error *err)
{
    struct sockaddr_un address = state_dir_socket(folder_fd, SOCKET_NAME);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = question.wait_s},
               sizeof(struct timeval));
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return errno == ENOENT || errno == ECONNREFUSED
                   ? error_set(err, "no receiver is running on state_dir %s", state_dir)
                   : error_errno(err, "cannot reach the receiver on state_dir %s", state_dir);
    char *key = state_dir_read_secret(state_dir, KEY_NAME, "");
    char *request = memory_format("%s%s", key ? key : "", question.word);
    send(fd, request, strlen(request), MSG_NOSIGNAL);
    free(request);
    free(key);
    shutdown(fd, SHUT_WR);
    if (file_read_all(fd, answer, REPORT_MAX_BYTES) < 0 || answer->bytes == 0)
        return error_set(err, "the receiver did not answer");
    return 0;
}

static int ask(const char *state_dir, struct question question, struct buffer *answer,
               struct error *err)
{
    int folder_fd = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int result = fd < 0 ? error_errno(err, "cannot make a socket")
                        : converse(fd, folder_fd, state_dir, question, answer, err);
    file_close(fd);
    file_close(folder_fd);
    return result;
}

int control_reload(const char *state_dir, bool *reloaded, struct buffer *report, struct error *err)
{
    if (ask(state_dir, (struct question){"", RELOAD_WAIT_S}, report, err) < 0)
        return -1;
    *reloaded = report->data[0] == '+';
    buffer_drop_front(report, 1);
    return 0;
}

int control_problems(const char *state_dir, bool must_clear, struct buffer *answer,
                     struct error *err)
{
    struct question question = {must_clear ? " clear" : " problems", PROBLEMS_WAIT_S};
    return ask(state_dir, question, answer, err);
}
