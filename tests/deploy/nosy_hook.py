"""A hook that looks around, to show what the sandbox setting keeps from it."""
import re

from harness import wait_until, write_script
from traffic import Sender

FOLDER = "/var/lib/webhook-receiver/site"
SCRIPT = f"""
    try() {{ if sh -c "$2" >/dev/null 2>&1; then printf ' %s' "$1"; fi; }}
    echo "it can:$(
        try write 'touch {FOLDER}/page'
        try configuration 'cat /etc/webhook-receiver/receiver.conf'
        try store 'cat /var/lib/webhook-receiver/state/redis/password.conf'
        try processes "cat /proc/$PPID/cmdline"
        try commands 'webhook-receiver events list'
    )."
    """


def check_sandbox(config_folder, reload, read_log):
    """Runs the hook without a sandbox, and then with one. FOLDER must exist."""
    write_script(config_folder / "nosy", SCRIPT)
    config = config_folder / "receiver.conf"
    shipped = config.read_text()
    for count, setting in enumerate(["", f"sandbox = {FOLDER}"], 1):
        config.write_text(re.sub(r"(?m)^hook .*", f"hook = ./nosy\n{setting}", shipped))
        reload()
        assert Sender().deliver().word == "accepted"
        wait_until(lambda: read_log().count("it can:") == count, "the hook")
    assert re.findall(r"it can: (.*?)\.", read_log()) == ["write configuration store processes commands", "write"]
