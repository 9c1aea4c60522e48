"""The configurations for a proxy on the receiver's own machine."""
import random
import re

import pytest

from harness import ROOT, Receiver, sign
from proxies import Caddy, Nginx, make_certificate
from sandbox import CLIENT, TOOLS, run
from traffic import DOMAIN, PATH, Sender, Traffic

MAX_BODY = 25 << 20
HOLDING = ["nginx", "caddy"]
ALL = [*HOLDING, "caddy-2.6"]


@pytest.fixture
def start(network, tmp_path):
    """Starts a receiver with a proxy before it."""
    def start(name, unix=False, **endpoint):
        (tmp_path / "sockets").mkdir()
        listen = f"unix:{tmp_path}/sockets/http" if unix else "127.0.0.1:8080"
        receiver = network(Receiver(server={"listen": listen}, path=PATH, **endpoint)).start()
        mounts = {"/run/sockets": tmp_path / "sockets"}
        if name == "nginx":
            site = (ROOT / "deploy/nginx/site.conf").read_text()
            (tmp_path / "site.conf").write_text(
                site.replace("127.0.0.1:8080", "unix:/run/sockets/http") if unix else site)
            proxy = Nginx("/usr/sbin/nginx", mounts | {
                "/etc/nginx/conf.d/webhooks.conf": tmp_path / "site.conf",
                "/etc/nginx/snippets/webhook-proxy.conf": ROOT / "deploy/nginx/webhook-proxy.conf",
                "/etc/nginx/tls": make_certificate(tmp_path / "tls")}, {}, tmp_path)
        else:
            env = {"WEBHOOK_DOMAIN": DOMAIN}
            if unix:
                env["WEBHOOK_UPSTREAMS"] = "unix//run/sockets/http"
            program, file = ((TOOLS / "bin/caddy", "Caddyfile") if name == "caddy"
                             else ("/usr/bin/caddy", "Caddyfile-2.6"))
            proxy = Caddy(program, mounts | {"/etc/caddy/Caddyfile": ROOT / "deploy/caddy" / file},
                          env, tmp_path)
        return receiver, network(proxy).ready()

    return start


@pytest.mark.parametrize("name", ALL)
def test_bodies_up_to_max_body_and_refusals_pass_unchanged(start, name):
    receiver, proxy = start(name)
    bodies = [random.Random(size).randbytes(size) for size in (1, 70_000, MAX_BODY)]
    for body in bodies:
        assert Sender(proxy.authority).deliver(body=body).outcome == (200, "accepted")
    assert [each.body for each in receiver.hook.wait_for(3)] == bodies
    sender = Sender(proxy.authority)
    sender.request("POST", PATH, iter([b"in ", b"chunks"]), sign("linkharbor", b"in chunks"))
    assert sender.getresponse().status == 200
    assert Sender(proxy.authority).deliver(secret="wrong").outcome == (401, "signature")

    sender = Sender(proxy.authority)
    sender.request("POST", PATH, b"x" * 8192, {"Content-Length": str(MAX_BODY + 1)})
    assert sender.getresponse().status == 413


@pytest.mark.parametrize("unix", [False, True], ids=["tcp", "unix"])
@pytest.mark.parametrize("name", ALL)
def test_the_log_names_the_sender_whatever_it_claims(start, name, unix):
    receiver, proxy = start(name, unix)
    assert Sender(proxy.authority).deliver(headers={"X-Forwarded-For": "192.0.2.1"}).status == 200
    assert f"client={CLIENT}" in receiver.wait_for_log("delivery.accepted").split()


@pytest.mark.parametrize("name", ALL)
def test_headers_pass_unchanged(start, name):
    receiver, proxy = start(name)
    headers = {"X-Tenant_Id": "a  b; C=%20", "User-Agent": "Sender/1"}
    assert Sender(proxy.authority).deliver("one", headers=headers).status == 200
    shown = receiver.run("events", "show", "main", "one").stdout
    for header, value in headers.items():
        assert re.search(f"(?i:{header}): +{value}$", shown, re.M), shown


@pytest.mark.parametrize("name", HOLDING)
def test_connections_to_the_receiver_are_kept(start, name):
    _, proxy = start(name, hook="true")
    for _ in range(5):
        assert Sender(proxy.authority).deliver().status == 200
    sockets = run("ss", "-Htna", "sport = :8080 or dport = :8080")
    assert len(set(re.findall(r"127\.0\.0\.1:(\d+)", sockets)) - {"8080"}) == 1


@pytest.mark.parametrize("unix", [False, True], ids=["tcp", "unix"])
@pytest.mark.parametrize("name", HOLDING)
def test_no_delivery_fails_during_a_restart_or_a_crash(start, name, unix):
    receiver, proxy = start(name, unix, hook="true")
    with Traffic(proxy.authority) as traffic:
        for end in (receiver.stop, receiver.kill):
            end()
            traffic.wait_until_held()
            receiver.start()
            traffic.wait_for_more()
    assert sorted(event["id"] for event in receiver.events()) == sorted(traffic.ids)


@pytest.mark.parametrize("name", HOLDING)
def test_a_restart_during_a_long_hook_keeps_no_sender_waiting(start, name):
    receiver, proxy = start(name, hook="trap '' TERM; echo begun; sleep 60")
    with Traffic(proxy.authority, pause=0.05) as traffic:
        receiver.wait_for_log("hook.output", "begun")
        receiver.configure(path=PATH, server={"listen": "127.0.0.1:8080"}, hook="true").restart()
        traffic.wait_for_more()
    assert traffic.longest_wait < 2
    assert sorted(event["id"] for event in receiver.events()) == sorted(traffic.ids)


@pytest.mark.parametrize("name", HOLDING)
def test_a_large_delivery_is_held_too(start, name):
    receiver, proxy = start(name, hook="true")
    with Traffic(proxy.authority, sizes=[3 << 20], pause=1) as traffic:
        receiver.stop()
        traffic.wait_until_held(2)
        receiver.start()
        traffic.wait_for_more()


def test_nginx_gives_up_with_503(start):
    receiver, proxy = start("nginx")
    receiver.stop()
    reply = Sender(proxy.authority).deliver()
    assert reply.outcome == (503, "unavailable") and reply.headers["Retry-After"]
