"""A stopping receiver takes deliveries, and `status` knows whether anyone runs the hooks."""
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

from harness import wait_until


def stop_during_a_hook(receiver, **start):
    """Returns the file that lets the hook finish."""
    gate = receiver.folder / "gate"
    receiver.hook.then(f"until [ -e {gate} ]; do sleep 0.02; done")
    receiver.configure(server={"stop_timeout": "1m"}).start(**start).deliver("long")
    receiver.hook.wait_for()
    receiver.signal(signal.SIGTERM)
    receiver.wait_for_log("serve.stopping")
    return gate


def test_deliveries_are_taken_while_a_hook_finishes_and_run_after_the_restart(receiver):
    gate = stop_during_a_hook(receiver)
    assert receiver.deliver("meanwhile").outcome == (200, "accepted")
    assert receiver.request("GET", "/healthz").status == 200
    gate.touch()
    assert receiver.wait() == 0
    assert receiver.hook.ids() == ["long"]
    assert [run.id for run in receiver.start().hook.wait_for(2)] == ["long", "meanwhile"]


def test_so_they_are_on_a_socket_from_systemd(receiver):
    with socket.create_server(("127.0.0.1", receiver.port)) as listener, ThreadPoolExecutor() as sender:
        activated = {"stdin": listener, "prefix": [
            "sh", "-c", 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null', "sh"]}
        gate = stop_during_a_hook(receiver, **activated)
        assert receiver.deliver("meanwhile").status == 200
        gate.touch()
        assert receiver.wait() == 0
        between = sender.submit(receiver.deliver, "between")
        receiver.start(**activated)
        assert between.result().status == 200
        assert [run.id for run in receiver.hook.wait_for(3)] == ["long", "meanwhile", "between"]


def served(receiver):
    return {row["endpoint"] for row in receiver.json("status") if row["served"]}


def hooks_column(receiver):
    return receiver.run("status").stdout.split("\n")[1].split()[1]


def test_status_follows_the_role_of_a_lone_receiver(receiver):
    receiver.start()
    wait_until(lambda: hooks_column(receiver) == "on")
    receiver.kill()
    assert hooks_column(receiver) == "stopped"
    receiver.start("--role", "intake").deliver()
    assert (hooks_column(receiver), served(receiver)) == ("stopped", set())


def test_status_sees_the_hooks_of_other_receivers(make_receiver, redis):
    server = {"redis": redis.url}
    front = make_receiver({"a": {}, "b": {}}, server).start("--role", "intake")
    assert served(front) == set()
    back = make_receiver({"a": {}}, server).start("--role", "hooks")
    wait_until(lambda: served(front) == {"a"})
    back.configure({"b": {}}, server).run("reload")
    wait_until(lambda: served(front) == {"b"})
    back.stop()
    assert served(front) == set()


def test_a_receiver_that_has_died_lapses(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    wait_until(lambda: served(receiver) == {"main"})
    receiver.kill()
    [identity] = redis("ZRANGE", "webhook-receiver:runners", 0, -1)
    redis("ZINCRBY", "webhook-receiver:runners", -15000, identity)  # as if that time had passed
    assert served(receiver) == set()
