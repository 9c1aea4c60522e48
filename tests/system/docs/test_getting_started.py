"""The walk-through works as printed."""
import re
import subprocess

from harness import ROOT, wait_until

ADDRESS = "127.0.0.1:8080"


def test_the_walk_through_loses_a_lead_and_gets_it_back(receiver):
    page = (ROOT / "docs/getting-started.md").read_text()
    assert re.findall(r"^listen = (.*)", page, re.M) == [ADDRESS]
    page = page.replace(ADDRESS, f"127.0.0.1:{receiver.port}")
    secret, hook, config, send, look, fail, list_dead, replay = re.findall(r"```sh\n(.*?)```", page, re.S)

    def shell(block):
        prelude = 'program=$1; webhook-receiver() { "$program" "$@"; }\n'
        return subprocess.run(["bash", "-ec", prelude + block, "bash", receiver.program], text=True,
                              cwd=receiver.folder, stdout=subprocess.PIPE, check=True,
                              env=receiver.env | {"WEBHOOK_RECEIVER_CONFIG": "receiver.conf"}).stdout

    def wait_for(state, count):
        wait_until(lambda: len(receiver.events("--state", state)) == count, f"{count} {state}")

    shell(secret + hook + config)
    receiver.start()
    assert "200 accepted" in shell(send)
    wait_for("done", 1)
    assert "form.submitted" in shell(look)

    assert "200 accepted" in shell(fail)
    wait_for("dead", 1)
    assert "leads/all.txt" in shell(list_dead)

    shell(replay)
    wait_for("done", 2)
    assert len((receiver.folder / "leads/all.txt").read_text().splitlines()) == 2
