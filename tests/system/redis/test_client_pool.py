"""Scrapes and API calls share a few connections to Redis."""
from harness.admin import Admin

PENDING = 'events{endpoint="main",state="pending"}'


def dials(redis):
    """Each loads our scripts, which the tests' own connections do not."""
    with redis.client() as client:
        stats = client.info("commandstats")
    return (stats.get("cmdstat_script|load") or stats["cmdstat_script"]).split(",")[0]


def test_scrapes_and_calls_do_not_dial_again(receiver, redis):
    admin = Admin(receiver, server={"redis": redis.url})
    assert PENDING in admin.metrics()

    def need_no_dial():
        before = dials(redis)
        for _ in range(5):
            assert PENDING in admin.metrics()
            assert admin.events() == []
        return dials(redis) == before

    # The pool grows when a call first meets the survey of problems.
    assert any(need_no_dial() for _ in range(3))


def test_a_connection_that_redis_has_closed_fails_no_call(receiver, redis):
    admin = Admin(receiver, server={"redis": redis.url})
    admin.events()
    with redis.client() as client:
        ids = sorted(int(line.split()[0].removeprefix(b"id="))
                     for line in client("CLIENT", "LIST").splitlines())
        assert client("CLIENT", "KILL", "ID", ids[-2]) == 1  # the latest before our own
    assert admin.events() == []
    assert not receiver.log_lines("redis.down")


def test_calls_follow_a_reload_and_a_restart_of_redis(receiver, redis):
    admin = Admin(receiver, server={"redis": redis.url})
    admin.events()
    admin.configure({"main": {}, "added": {}})
    receiver.run("reload")
    assert admin.events(endpoint="added") == []
    redis.kill()
    redis.start()
    receiver.wait_for_log("redis.up", count=2)
    assert admin.events() == []
