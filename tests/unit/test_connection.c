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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_freed_though_redis_never_catches_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
