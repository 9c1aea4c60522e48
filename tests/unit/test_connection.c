#include "redis/protocol/connection.h"
#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    COMMAND_BYTES = 1 << 20,
    BEHIND = 3,
    ROUNDS = 50,
};

static size_t allocated_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void send_large_command(struct connection *connection)
{
    static const char value[COMMAND_BYTES];
    struct command command = command_of("ECHO");
    command_add(&command, (struct slice){value, sizeof value});
    connection_send(connection, &command, NULL, NULL);
}

static void what_is_written_is_freed_though_redis_never_catches_up(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    struct connection *connection = connection_new(BIO_new_socket(ends[0], BIO_CLOSE), 1000);
    for (int i = 0; i < BEHIND; i++)
        send_large_command(connection);

    size_t before = allocated_bytes();
    for (int round = 0; round < ROUNDS; round++) {
        send_large_command(connection);
        static char taken[COMMAND_BYTES];
        for (size_t left = sizeof taken; left > 0;) {
            connection_push(connection);
            ssize_t got = read(ends[1], taken, left);
            assert_true(got > 0);
            left -= (size_t)got;
        }
    }
    assert_in_range(allocated_bytes(), 0, before + (size_t)BEHIND * COMMAND_BYTES);
    connection_free(connection);
    close(ends[1]);
}

static struct buffer heard;

static void hear(void *name, const redisReply *reply)
{
    buffer_format(&heard, "%s:%s ", (char *)name,
                  !reply       ? "lost"
                  : reply->str ? reply->str
                               : "list");
}

/* Redis gives those replies to a command of the host's, two guests and EXEC, and then hangs up. */
static void assert_guests_hear(const char *replies, const char *expected)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    struct connection *connection = connection_new(BIO_new_socket(ends[0], BIO_CLOSE), 1000);
    struct command commands[] = {command_of("A"), command_of("B"), command_of("C"),
                                 command_of("EXEC")};
    connection_send(connection, &commands[0], NULL, NULL);
    connection_admit_guests(connection, hear, "queued");
    connection_send(connection, &commands[1], hear, "first");
    connection_send(connection, &commands[2], hear, "second");
    assert_int_equal(connection_end_guests(connection), 2);
    connection_send(connection, &commands[3], hear, "host");
    assert_int_equal(write(ends[1], replies, strlen(replies)), strlen(replies));
    shutdown(ends[1], SHUT_WR);
    connection_wait(connection, &(struct error){0});
    assert_string_equal(heard.data, expected);
    buffer_release(&heard);
    connection_free(connection);
    close(ends[1]);
}

static void guests_get_their_own_results_or_share_the_failure(void **state)
{
    (void)state;
    assert_guests_hear("+Q\r\n+Q\r\n+Q\r\n*3\r\n+a\r\n+b\r\n-c\r\n",
                       "queued:Q queued:Q first:b second:c host:list ");
    assert_guests_hear("+Q\r\n+Q\r\n-OOM\r\n-ABORT\r\n",
                       "queued:Q queued:OOM first:ABORT second:ABORT host:ABORT ");
    assert_guests_hear("+Q\r\n+Q\r\n", "queued:Q queued:lost first:lost second:lost host:lost ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_freed_though_redis_never_catches_up),
        cmocka_unit_test(guests_get_their_own_results_or_share_the_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
