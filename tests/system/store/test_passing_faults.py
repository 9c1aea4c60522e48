"""A fault that passes costs no delivery once it is over."""
import http.client
import resource
import select

import pytest

from harness import event_body, sign, wait_until
from harness.disks import CannotMount, SmallDisk


def test_the_first_delivery_after_a_full_disk_is_stored(make_receiver, redis, tmp_path):
    try:
        disk = SmallDisk(tmp_path / "disk", 16)
    except CannotMount as error:
        pytest.skip(str(error))
    receiver = make_receiver(server={"redis": redis.url})
    receiver.state_dir.symlink_to(disk.folder)
    try:
        receiver.start()
        redis.kill()
        assert receiver.deliver().status == 200
        disk.fill()
        wait_until(lambda: receiver.request("GET", "/healthz").status == 503)
        disk.free()
        assert receiver.deliver().status == 200
    finally:
        disk.close()


def test_a_delivery_waits_for_the_descriptor_that_the_spool_needs(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    redis.kill()
    receiver.wait_for_log("redis.down")
    connection = http.client.HTTPConnection("127.0.0.1", receiver.port)
    connection.request("GET", "/healthz")
    connection.getresponse().read()

    limits = resource.prlimit(receiver.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(receiver.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    body = event_body("linkharbor", "held")
    connection.request("POST", "/main", body, sign("linkharbor", body))
    assert not select.select([connection.sock], [], [], 0.2)[0], "it was answered"
    resource.prlimit(receiver.pid, resource.RLIMIT_NOFILE, limits)
    assert connection.getresponse().status == 200
    connection.close()
    redis.start()
    assert receiver.hook.wait_for()[0].id == "held"
