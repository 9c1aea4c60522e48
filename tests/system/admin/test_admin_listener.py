"""Who gets what from the admin listener, and its limits."""
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from harness import ROOT, wait_until
from harness.admin import TOKEN, Admin

ROUTES = re.findall(r'\{"(GET|POST)", "([^"]+)"', (ROOT / "server/admin/api/api.c").read_text())


def test_is_off_by_default_and_never_public(make_receiver):
    plain = make_receiver().start()
    assert not plain.log_lines("admin.")
    both = Admin(make_receiver()).receiver
    for path in ("/", "/metrics", "/api/status", "/main.js"):
        assert both.request("GET", path, headers={"Authorization": f"Bearer {TOKEN}"}).status == 404


def test_says_which_port_it_got(receiver):
    admin = Admin(receiver, server={"admin_listen": "127.0.0.1:0"})
    admin.port = int(re.search(r"listen=127.0.0.1:(\d+)", receiver.wait_for_log("admin.ready"))[1])
    assert admin.metrics()["redis_up"] == 1


def test_without_a_token_only_metrics_are_served(receiver):
    admin = Admin(receiver, token=None)
    assert admin.metrics()
    for path in ("/", "/main.js", "/api/status"):
        answer = admin.request("GET", path, headers={"Authorization": "Bearer "}, token=None)
        assert answer.status == 404 and "admin_token_file" in answer.json["error"]


def test_every_route_needs_the_token_and_is_documented(receiver):
    admin = Admin(receiver)
    manual = (ROOT / "docs/api.md").read_text()
    documented = set(re.findall(r"`(GET|POST) /api/([^`?]+)`", manual))
    assert documented == {(method, re.sub(r":(\w+)", lambda name: name[1].upper(), path))
                          for method, path in ROUTES}
    for method, pattern in ROUTES:
        path = "/api/" + re.sub(r":\w+", "1", pattern.replace(":endpoint", "main"))
        for token in (None, "wrong", TOKEN[:-1], TOKEN + "x", TOKEN.upper()):
            assert admin.request(method, path, token=token).status == 401
        assert admin.request(method, f"{path}?token={TOKEN}", token=None).status == 401
        assert admin.request("PUT", path).status == 405
    assert admin.request("GET", "/api/status", headers={"Authorization": f"bearer  {TOKEN} "}).status == 200
    assert TOKEN not in receiver.log


def test_a_reload_changes_the_token(receiver):
    admin = Admin(receiver)
    admin.token_file.write_text("another-token-of-a-good-length\r\n")
    receiver.run("reload")
    assert admin.request("GET", "/api/status").status == 401
    assert admin.request("GET", "/api/status", token="another-token-of-a-good-length").status == 200


def test_another_site_cannot_act_even_if_a_proxy_adds_the_token(receiver):
    admin = Admin(receiver)
    pause = "/api/endpoints/main/pause"
    for headers in ({"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"},
                    {"Origin": "http://other.example"}, {"Origin": "null"}):
        assert admin.request("POST", pause, headers=headers).status == 403
    assert admin.request("GET", pause).status == 405
    preflight = admin.request("OPTIONS", pause, headers={"Origin": "http://other.example"})
    assert not [name for name in preflight.headers if name.lower().startswith("access-control")]
    assert admin.get("status")["endpoints"][0]["paused"] is False

    ours = {"Origin": "http://proxy.example", "X-Requested-With": "dashboard"}
    assert admin.request("POST", pause, headers=ours).status == 200


def test_serves_the_dashboard_alone_and_confined(receiver):
    admin = Admin(receiver)
    folder = ROOT / "server/admin/dashboard"
    for file in folder.rglob("*.*"):
        answer = admin.request("GET", f"/{file.relative_to(folder)}", token=None)
        assert answer.body == file.read_bytes()
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and answer.headers["X-Content-Type-Options"] == "nosniff"
    for path in ("/../../store/lua/prelude.lua", "/prelude.lua", "//index.html", "/api/", "/api/x"):
        assert admin.request("GET", path).status == 404


def test_answers_a_long_query_string_at_once(receiver):
    admin = Admin(receiver)
    for query in "&".join(f"p{n}=1" for n in range(1000)), "q=" + "x" * 20000:
        answer = admin.request("GET", f"/api/events?{query}")
        assert answer.status == 414 and "at most" in answer.json["error"]
    assert admin.request("GET", "/api/events?limit=1").status == 200


def test_refuses_a_large_body(receiver):
    admin = Admin(receiver)
    assert admin.request("POST", "/api/events/search", b"{}".ljust(65536)).status == 200
    assert admin.request("POST", "/api/events/search", b"{}".ljust(65537)).status == 413


def test_ends_a_request_that_trickles_in(receiver):
    admin = Admin(receiver, server={"request_timeout": "1s"})
    with socket.create_connection(("127.0.0.1", admin.port)) as slow:
        slow.sendall(b"GET /metrics HTTP/1.1\r\nX-Slow: ")
        with pytest.raises(ConnectionError):
            wait_until(lambda: slow.sendall(b"x"), "the connection to be closed")


def test_long_work_holds_up_neither_metrics_nor_a_stop(make_receiver, redis):
    # A pause has to wait for a frozen receiver that holds an event, until its lease runs out.
    frozen = make_receiver(server={"redis": redis.url, "stop_timeout": "1ms"})
    frozen.hook.then("exec sleep 60")
    frozen.start().deliver()
    frozen.hook.wait_for()
    receiver = make_receiver()
    admin = Admin(receiver, server={"redis": redis.url})
    frozen.signal(signal.SIGSTOP)
    with ThreadPoolExecutor(17) as pool:
        pauses = [pool.submit(admin.request, "POST", "/api/endpoints/main/pause") for _ in range(17)]
        one_too_many = next(as_completed(pauses)).result()
        assert one_too_many.status == 503 and "16 calls are under way" in one_too_many.json["error"]
        wait_until(lambda: admin.metrics()['paused{endpoint="main"}'])
        assert sum(pause.done() for pause in pauses) == 1
        receiver.stop()
    assert not receiver.log_lines("admin.paused"), "the stop waited for them"
