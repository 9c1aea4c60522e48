"""The image on its own."""
import re
import shutil

import pytest

from examples import Examples
from harness import ROOT, SECRET, write_script
from image import VOLUME
from nosy_hook import FOLDER, check_sandbox
from sandbox import CLIENT, run
from traffic import Sender, wait_for_events

pytestmark = pytest.mark.xdist_group("image")


@pytest.fixture
def volume(image, tmp_path):
    return image.new_volume(tmp_path / "volume")


@pytest.fixture
def start(image, network, volume, tmp_path):
    def start(env=None, mounts=None):
        return network(image.run({VOLUME: volume} | (mounts or {}), env or {}, tmp_path / "log"))

    return start


def test_a_secret_is_all_that_it_needs(image, start, volume):
    container = start({"LINKHARBOR_SECRET": SECRET}).ready()
    assert f"{VOLUME}/events.jsonl" in container.log.split("\n")[0]
    assert list(image.config["Volumes"]) == [VOLUME]
    assert "listen=0.0.0.0:8080" in container.log
    assert Sender().deliver("one", headers={"X-Forwarded-For": "192.0.2.1"}).word == "accepted"
    container.wait_for_log(f"client={CLIENT}")
    assert Sender().deliver("two", secret="wrong").status == 401
    assert wait_for_events(["one"], volume / "events.jsonl")[0]["body"]["event"] == "form.submitted"

    assert container.exec("stat", "-c", "%u", "/proc/1") == "10001\n"
    assert container.exec("cat", "/proc/1/cmdline") == "webhook-receiver\0serve\0"
    container.stop()

    container = start({"LINKHARBOR_SECRET": SECRET}).ready()
    assert Sender().deliver("one").word == "duplicate"
    assert "one" in container.exec("webhook-receiver", "events", "list")
    container.exec("webhook-receiver", "send", "linkharbor")


def test_the_health_check_asks_the_receiver(image, start):
    kind, *check = image.config["Healthcheck"]["Test"]
    assert kind == "CMD"
    start({"LINKHARBOR_SECRET": SECRET}).ready().exec(*check)


def test_a_new_secret_in_the_mounted_folder_needs_only_a_reload(start, tmp_path):
    (secrets := tmp_path / "secrets").mkdir()
    (secrets / "linkharbor").write_text("the old one\n")
    container = start(mounts={"/run/secrets": secrets}).ready()
    assert Sender().deliver().status == 401
    (secrets / "linkharbor").write_text(SECRET + "\n")
    container.exec("webhook-receiver", "reload")
    assert Sender().deliver().word == "accepted"


def test_it_stops_though_a_mounted_hook_does_not(start, tmp_path):
    (config := tmp_path / "config").mkdir()
    write_script(config / "stubborn", "trap '' TERM; echo \"begun by $(id -u)\"; sleep 600")
    (config / "receiver.conf").write_text(
        (ROOT / "deploy/docker/receiver.conf").read_text().replace(
            "/usr/local/share/webhook-receiver/hooks/append-jsonl", "./stubborn"))
    container = start({"LINKHARBOR_SECRET": SECRET}, {"/etc/webhook-receiver": config}).ready()
    assert "default hook" not in container.log
    assert Sender().deliver().word == "accepted"
    container.wait_for_log("begun by 10001").stop()
    assert int(re.search(r"stop_timeout_ms=(\d+)", container.log)[1]) <= 8000  # of Docker's 10 s


def test_a_sandbox_holds_in_the_image(start, tmp_path):
    (config := tmp_path / "config").mkdir()
    shutil.copy(ROOT / "deploy/docker/receiver.conf", config)
    container = start({"LINKHARBOR_SECRET": SECRET}, {"/etc/webhook-receiver": config}).ready()
    container.exec("mkdir", FOLDER)
    check_sandbox(config, lambda: container.exec("webhook-receiver", "reload"), lambda: container.log)


def test_hooks_have_their_tools_and_no_compiler(start):
    container = start({"LINKHARBOR_SECRET": SECRET}).ready()
    container.exec("sh", "-ec", "curl --version; jq -n 1; test -s /etc/ssl/certs/ca-certificates.crt")
    container.exec("sh", "-c", "command -v gcc", status=127)


def test_the_example_hooks_work_as_printed(start, network, volume, tmp_path):
    (config := tmp_path / "config").mkdir()
    run("install", "-d", "-o", "10001", srv := tmp_path / "srv", srv / "www")
    examples = Examples(network, config, srv / "www")
    start(mounts={"/etc/webhook-receiver": config, "/srv": srv}).ready()
    examples.check(volume)


def test_no_secret_or_event_enters_the_build(image, tmp_path):
    private = ["secrets/linkharbor", "state/identity", "deploy/compose/.env", ".git/config",
               "deploy/compose/config/secrets/lobsite", "deploy/compose/tls/privkey.pem", "receiver.conf"]
    for name in [*private, "server/cli/main.c"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    shutil.copy(ROOT / ".dockerignore", tmp_path)
    (tmp_path / "Dockerfile").write_text("FROM scratch\nCOPY . /\n")
    run(*image.buildah, "bud", "--isolation", "chroot", "--tag", "context", tmp_path)
    container = run(*image.buildah, "from", "--pull-never", "context").strip()
    root = run(*image.buildah, "mount", container).strip()
    assert run("find", root, "-type", "f", "-printf", "%P\n").split() == ["server/cli/main.c"]
