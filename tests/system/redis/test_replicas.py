"""A redis:// URL that leads to a primary with replicas, or to something sharded."""
import signal
import socket
import socketserver
import threading

import pytest

from harness import free_port, wait_until


def waits(primary):
    with primary.client() as client:
        calls = client.info("commandstats").get("cmdstat_wait", "calls=0")
    return int(calls.split(",")[0].removeprefix("calls="))


def is_waited_for(receiver, primary):
    before = waits(primary)
    assert receiver.deliver().outcome == (200, "accepted")
    return waits(primary) > before


def add_replica(make_redis, primary):
    replica = make_redis(f"replicaof 127.0.0.1 {primary.port}")
    primary("SET", "written", "yes")
    wait_until(lambda: b"master_link_status:up" in replica("INFO", "replication")
               and b"state=online" in primary("INFO", "replication"), "the replica")
    return replica


@pytest.fixture
def primary(make_redis):
    return make_redis("repl-diskless-sync no")


def test_writes_wait_for_replicas_as_they_come_and_go(make_receiver, make_redis, primary):
    receiver = make_receiver(server={"redis": primary.url}).start()
    assert not is_waited_for(receiver, primary)
    replica = add_replica(make_redis, primary)
    wait_until(lambda: is_waited_for(receiver, primary), "a WAIT")
    replica.kill()
    wait_until(lambda: not is_waited_for(receiver, primary), "no more WAIT")
    receiver.deliver("alone")
    wait_until(lambda: "alone" in receiver.hook.ids())


def test_a_write_that_a_replica_does_not_confirm_goes_to_the_spool(make_receiver, make_redis, primary):
    replica = add_replica(make_redis, primary)
    receiver = make_receiver(server={"redis": primary.url}).start("--role", "intake")
    assert is_waited_for(receiver, primary)
    replica.signal(signal.SIGSTOP)
    assert receiver.deliver("unconfirmed").status == 200
    receiver.wait_for_log("delivery.accepted", "id=unconfirmed", "stored=spool")
    assert not receiver.log_lines("redis.lost")


def test_relaxed_durability_waits_for_no_replica(make_receiver, make_redis, primary):
    add_replica(make_redis, primary)
    receiver = make_receiver(server={"redis": primary.url, "durability": "relaxed"}).start()
    assert not is_waited_for(receiver, primary)


def test_a_cluster_that_does_not_say_so_is_refused_for_crossslot(make_receiver, make_redis):
    node = make_redis("cluster-enabled yes")
    node("CLUSTER", "ADDSLOTS", *range(16384))

    class Proxy(socketserver.BaseRequestHandler):
        """Like a managed service, it hides the cluster behind it."""

        def handle(self):
            with socket.create_connection(("127.0.0.1", node.port)) as behind:
                answers = threading.Thread(target=self.answer, args=[behind])
                answers.start()
                while data := self.request.recv(1 << 16):
                    behind.sendall(data)
                behind.shutdown(socket.SHUT_RDWR)
                answers.join()

        def answer(self, behind):
            while data := behind.recv(1 << 16):
                self.request.sendall(data.replace(b"cluster_enabled:1", b"cluster_enabled:0"))

    port = free_port()
    with socketserver.ThreadingTCPServer(("127.0.0.1", port), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            receiver = make_receiver(server={"redis": f"redis://127.0.0.1:{port}"})
            assert "CROSSSLOT" in receiver.run("serve", status=2).stderr
        finally:
            proxy.shutdown()
