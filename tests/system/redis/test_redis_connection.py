"""Reaching a shared Redis, and refusing one that could lose an event."""
import re
from urllib.parse import quote

import pytest

from harness import ROOT, free_port, wait_until
from harness.certificates import certificate

PASSWORD = "p@ss/w:rd#1,%zebra"
ESCAPED = quote(PASSWORD, safe="")


def assert_works(receiver):
    receiver.start()
    receiver.wait_for_log("redis.up", "shared")
    assert [receiver.deliver("one").word for _ in range(2)] == ["accepted", "duplicate"]
    run, = receiver.hook.wait_for()
    assert "zebra" not in receiver.log + repr(run.env)
    assert not receiver.redis_socket.exists()


def refusal(receiver):
    errors = receiver.run("serve", status=2).stderr
    assert "zebra" not in errors
    return errors


def test_a_password_and_a_database_from_the_environment(make_receiver, make_redis):
    redis = make_redis(password=PASSWORD)
    url = f"redis://:{ESCAPED}@localhost:{redis.port}/3"
    assert_works(make_receiver(server={"redis_env": "REDIS_URL"}, env={"REDIS_URL": url}))
    with redis.client() as client:
        assert list(client.info("keyspace")) == ["db3"]


def test_a_unix_socket_from_a_file(make_receiver, make_redis):
    redis = make_redis(password=PASSWORD)
    receiver = make_receiver(server={"redis_file": "url"})
    (receiver.folder / "url").write_text(f"unix://:{ESCAPED}@{redis.socket}\r\n")
    assert_works(receiver)


def test_the_acl_rules_of_the_manual_are_enough(make_receiver, redis):
    manual = (ROOT / "docs/scaling.md").read_text().replace("\\\n", " ")
    rules = re.search(r"ACL SETUSER receiver (.*)", manual).group(1).replace("'", "").split()
    redis("ACL", "SETUSER", "receiver", *[rule.replace("PASSWORD", PASSWORD) for rule in rules])
    url = f"redis://receiver:{ESCAPED}@127.0.0.1:{redis.port}/1"
    receiver = make_receiver(server={"redis": url}, retry="1ms", coalesce="yes")
    assert_works(receiver)
    receiver.hook.then("exit 1")
    receiver.deliver("large", data={"text": "x" * 200000})
    receiver.wait_for_log("hook.dead")
    for command in ("status", "events list --search x", "events show main large", "pause main",
                    "events replay main one", "backup copy", "resume main",
                    "erase --search xxx --yes"):
        receiver.run(*command.split())
    denied = [dict(zip(entry[::2], entry[1::2]))[b"object"] for entry in redis("ACL", "LOG")]
    assert denied == []


@pytest.mark.parametrize("url, cause", [
    ("redis://127.0.0.1:{port}", "wants a password"),
    ("redis://:wrong-zebra@127.0.0.1:{port}", "refuses the user or password"),
    ("redis://nobody:{password}@127.0.0.1:{port}", "refuses the user or password"),
    ("redis://:{password}@127.0.0.1:{port}/99", "database number"),
])
def test_wrong_credentials_stop_the_start(make_receiver, make_redis, url, cause):
    url = url.format(port=make_redis(password=PASSWORD).port, password=ESCAPED)
    assert cause in refusal(make_receiver(server={"redis": url}))


def test_a_redis_that_echoes_an_unknown_auth_leaks_no_password(make_receiver, make_redis):
    redis = make_redis('rename-command AUTH ""')
    refusal(make_receiver(server={"redis": f"redis://:zebra@127.0.0.1:{redis.port}"}))


WEAK = [
    ("appendonly no", "appendonly yes"),
    ("appendfsync everysec", "appendfsync always"),
    ("no-appendfsync-on-rewrite yes", "no-appendfsync-on-rewrite no"),
]


@pytest.mark.parametrize("setting, cure", WEAK)
def test_weak_persistence_needs_relaxed_durability(make_receiver, make_redis, setting, cure):
    redis = make_redis(setting)
    assert cure in refusal(make_receiver(server={"redis": redis.url}))
    assert redis("DBSIZE") == 0
    assert_works(make_receiver(server={"redis": redis.url, "durability": "relaxed"}))


@pytest.mark.parametrize("policy", ["allkeys-lru", "volatile-ttl"])
def test_eviction_is_always_refused(make_receiver, make_redis, policy):
    server = {"redis": make_redis(f"maxmemory-policy {policy}").url, "durability": "relaxed"}
    assert "maxmemory-policy noeviction" in refusal(make_receiver(server=server))


def test_a_cluster_and_a_newer_format_are_refused(make_receiver, make_redis):
    cluster, newer = make_redis("cluster-enabled yes"), make_redis()
    assert "Cluster" in refusal(make_receiver(server={"redis": cluster.url}))
    newer("HSET", "webhook-receiver:meta", "format", 3)
    assert "upgrade" in refusal(make_receiver(server={"redis": newer.url}))


@pytest.mark.parametrize("hidden", ['rename-command CONFIG ""',
                                    "user default on nopass ~* +@all -config"])
def test_a_redis_that_hides_config_needs_relaxed_durability(make_receiver, make_redis, hidden):
    redis = make_redis(hidden)
    errors = refusal(make_receiver(server={"redis": redis.url}))
    assert "hides appendfsync" in errors and "durability = relaxed" in errors
    assert_works(make_receiver(server={"redis": redis.url, "durability": "relaxed"}))


def test_a_redis_that_comes_back_weaker_counts_as_away(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    redis("CONFIG", "SET", "appendfsync", "everysec")
    redis("CLIENT", "KILL", "TYPE", "normal")
    receiver.wait_for_log("redis.down", "appendfsync always")
    assert receiver.deliver("spooled").outcome == (200, "accepted")
    assert redis("KEYS", "*:id:*") == []
    redis("CONFIG", "SET", "appendfsync", "always")
    assert [run.id for run in receiver.hook.wait_for()] == ["spooled"]


def test_a_flushed_script_cache_loses_nothing(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    redis("SCRIPT", "FLUSH")
    assert receiver.deliver("one").status == 200
    wait_until(lambda: redis("ZCARD", "webhook-receiver:{main}:done") == 1)
    assert receiver.hook.ids() == ["one"]
    assert redis("HLEN", "webhook-receiver:{main}:events") == 1


@pytest.fixture
def tls_redis(make_redis, tmp_path):
    """Takes the name in its certificate, and returns its TLS port and that certificate."""
    def make(subject):
        port, pem = free_port(), certificate(tmp_path, "redis", subject)
        make_redis(f"tls-port {port}", f"tls-cert-file {pem}", "tls-auth-clients no",
                   f"tls-key-file {pem.with_suffix('.key')}", password=PASSWORD)
        return port, pem
    return make


@pytest.mark.parametrize("host, subject", [("localhost", "DNS:localhost"),
                                           ("127.0.0.1", "IP:127.0.0.1")])
def test_tls_carries_small_and_large_events(make_receiver, tls_redis, host, subject):
    port, pem = tls_redis(subject)
    receiver = make_receiver(server={"redis": f"rediss://:{ESCAPED}@{host}:{port}",
                                     "redis_ca_file": pem})
    assert_works(receiver)
    body = bytes(range(256)) * 12000
    assert receiver.deliver(body=body).word == "accepted"
    assert receiver.hook.wait_for(2)[1].body == body
    assert not receiver.log_lines("redis.down")


@pytest.mark.parametrize("host, subject, authority", [
    ("localhost", "DNS:localhost", "the system's"),
    ("localhost", "DNS:localhost", "another"),
    ("localhost", "DNS:other.test", "its own"),
    ("127.0.0.1", "DNS:localhost", "its own"),
])
def test_tls_refuses_an_untrusted_or_misnamed_certificate(make_receiver, tls_redis, tmp_path, host,
                                                          subject, authority):
    port, pem = tls_redis(subject)
    ca_file = {"its own": pem, "another": certificate(tmp_path, "another", subject)}.get(authority)
    server = {"redis": f"rediss://:{ESCAPED}@{host}:{port}", "redis_ca_file": ca_file}
    assert "certificate is not trusted" in refusal(make_receiver(server=server))
