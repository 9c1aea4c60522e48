#include "service/control.h"
#include "base/memory.h"
#include "os/address.h"
#include "os/file.h"
#include "os/state_dir.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define SOCKET_NAME "control.sock"

enum {
    REPORT_MAX_BYTES = 1 << 20,
    ANSWER_WAIT_S = 30
};

struct control {
    int folder_fd;
    struct event *asked;
    bool (*reload)(void *context, struct buffer *report);
    void *context;
};

static void on_asked(evutil_socket_t listener, short what, void *context)
{
    (void)what;
    struct control *control = context;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return;
    struct buffer answer = {0};
    buffer_add_text(&answer, "-");
    if (control->reload(control->context, &answer))
        answer.data[0] = '+';
    send(fd, answer.data, answer.bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
    buffer_release(&answer);
    close(fd);
}

struct control *control_open(struct event_base *loop, const char *state_dir,
                             bool (*reload)(void *context, struct buffer *report), void *context,
                             struct error *err)
{
    struct control *control = memory_zeroed(sizeof *control);
    *control = (struct control){.reload = reload, .context = context};
    control->folder_fd = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sockaddr_un address = state_dir_socket(control->folder_fd, SOCKET_NAME);
    unlink(address.sun_path);
    int fd = socket_listen((struct sockaddr *)&address, sizeof address);
    if (fd < 0) {
        error_errno(err, "cannot create %s/" SOCKET_NAME, state_dir);
        control_close(control);
        return NULL;
    }
    control->asked = loop_watch(loop, fd, on_asked, control);
    return control;
}

void control_close(struct control *control)
{
    if (!control)
        return;
    loop_close(control->asked);
    unlinkat(control->folder_fd, SOCKET_NAME, 0);
    if (control->folder_fd >= 0)
        close(control->folder_fd);
    free(control);
}

static int ask(int fd, int folder_fd, const char *state_dir, struct buffer *answer,
               struct error *err)
{
    struct sockaddr_un address = state_dir_socket(folder_fd, SOCKET_NAME);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = ANSWER_WAIT_S},
               sizeof(struct timeval));
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return errno == ENOENT || errno == ECONNREFUSED
                   ? error_set(err, "no receiver is running on state_dir %s", state_dir)
                   : error_errno(err, "cannot reach the receiver on state_dir %s", state_dir);
    if (file_read_all(fd, answer, REPORT_MAX_BYTES) < 0 || answer->bytes == 0)
        return error_set(err, "the receiver did not answer");
    return 0;
}

int control_reload(const char *state_dir, bool *reloaded, struct buffer *report, struct error *err)
{
    int folder_fd = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int result = fd < 0 ? error_errno(err, "cannot make a socket")
                        : ask(fd, folder_fd, state_dir, report, err);
    if (result == 0) {
        *reloaded = report->data[0] == '+';
        buffer_drop_front(report, 1);
    }
    if (fd >= 0)
        close(fd);
    if (folder_fd >= 0)
        close(folder_fd);
    return result;
}
