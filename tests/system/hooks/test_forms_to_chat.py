"""forms-to-chat, against a mock, and what each service would make of its messages."""
import json
import random
import re
import time

import pytest

from harness.certificates import certificate
from harness.shipped import submission
from harness.web import WebService

TOKEN = "s3cr3tT0kenOfTheWebhook"
PATHS = {"slack": f"/services/T01/B01/{TOKEN}", "mattermost": f"/chat/hooks/{TOKEN}",
         "discord": f"/api/webhooks/123/{TOKEN}"}
MARKUP = ("@everyone @here @channel <!channel> <@U123> <@&1> <#C1> ~town *b* _i_ :smile: &lt; ||x||\n```\n"
          "[bank](https://evil.example) <https://evil.example|bank> ````` \n~~~\n# @all")
LEAD = submission({"name": "Ada"})


def units(text):
    return len(text.encode("utf-16-le")) // 2


def code_in(text):
    """The content of a message that is one code block."""
    inside = re.fullmatch(r"```\n(.*)\n```", text, re.S)[1]
    assert "``" not in inside
    return inside.replace("\u200b", "")


def shown_by_slack(message):
    [block] = message["blocks"]
    text = block["text"].pop("text")
    assert block == {"type": "section", "text": {"type": "plain_text", "emoji": False}}
    assert 0 < units(text) <= 3000
    assert not re.search(r"[<>]|&(?!amp;|lt;|gt;)", text + message["text"])
    assert message["mrkdwn"] is message["unfurl_links"] is message["unfurl_media"] is False
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def shown_by_mattermost(message):
    assert list(message) == ["text"] and len(message["text"]) <= 4000
    assert not re.search(r"<[!@]|<[^<|]+\|[^>]+>", message["text"])  # what it rewrites
    return code_in(message["text"]).replace("\u2223", "|")


def shown_by_discord(message):
    assert units(message["content"]) <= 2000
    assert (message["allowed_mentions"], message["flags"]) == ({"parse": []}, 4)
    return code_in(message["content"])


def shown(service, name):
    show = {"slack": shown_by_slack, "mattermost": shown_by_mattermost, "discord": shown_by_discord}[name]
    return [show(json.loads(body)) for _, _, body in service.requests]


@pytest.fixture
def chat(hook, service):
    def run(name="slack", body=LEAD, status=0, **env):
        result = hook("forms-to-chat", body, **{"CHAT_URL": service.origin + PATHS[name]} | env)
        output = result.stdout.decode()
        assert result.returncode == status, output
        assert TOKEN not in output and "Traceback" not in output
        return output
    return run


@pytest.mark.parametrize("name", PATHS)
def test_markup_stays_text(chat, service, name):
    chat(name, submission({"<!here>": MARKUP, "odd": "\0\ud83d"}, "```<!channel>", {"_ipAddress": "192.0.2.1"}))
    indented = MARKUP.replace("\n", "\n    ")
    assert shown(service, name) == [f"New submission: ```<!channel>\n\n<!here>: {indented}\nodd: \\x00\\ud83d"]
    [(path, headers, _)] = service.requests
    assert path == PATHS[name] + "?wait=true" * (name == "discord")
    assert headers["Content-Type"] == "application/json"
    assert headers["User-Agent"].startswith("DiscordBot (") == (name == "discord")


@pytest.mark.parametrize("name", PATHS)
def test_a_long_submission_is_split_and_stays_text(chat, service, name):
    text = "".join(random.Random(name).choices(["`", "```", "<", "&", "|", ">", "🎉", "@all", "é"], k=2500))
    chat(name, submission({"text": text}))
    parts = shown(service, name)
    assert len(parts) > 1 and "".join(parts) == f"New submission: Contact\n\ntext: {text}"


@pytest.mark.parametrize("name", PATHS)
def test_a_megabyte_does_not_flood_the_channel(chat, service, name):
    chat(name, submission({"text": "x" * 10**6}))
    assert shown(service, name)[5:] == ["The rest is too long to show. See the event evt_1 of forms."]


@pytest.mark.parametrize("name", PATHS)
def test_an_alert_is_posted(chat, service, name):
    chat(name, {"problem": "store", "state": "open", "text": "Redis is away."}, WEBHOOK_ALERT="Redis is away.",
         id=None, WEBHOOK_ENDPOINT=None)
    assert shown(service, name) == ["Alert: store\n\nRedis is away."]


def test_a_short_rate_limit_is_waited_out_and_repeats_no_part(chat, service):
    service.replies = [(200, {}, b""), (429, {"Retry-After": "0.5"}, b"")]
    began = time.monotonic()
    chat("discord", submission({"text": "x" * 2500}))
    assert time.monotonic() - began > 0.5
    first, refused, second = shown(service, "discord")
    assert first != refused == second


@pytest.mark.parametrize("seconds, requests", [("3600", 1), ("0", 4)])
def test_a_lasting_rate_limit_is_left_to_the_retries(chat, service, seconds, requests):
    service.replies = [(429, {"Retry-After": seconds}, b"rate_limited")] * 9
    assert "429: rate_limited" in chat(status=1)
    assert len(service.requests) == requests


@pytest.mark.parametrize("status", [302, 400, 404, 410, 500])
def test_a_refusal_is_retried_and_does_not_show_the_address(chat, service, status):
    service.replies = [(status, {"Location": service.origin}, f"no webhook {TOKEN}\n".encode())]
    assert chat(status=1) == f"127.0.0.1 answered {status}: no webhook [secret]\n"


def test_a_login_page_is_no_success(chat, service):
    page = {"Content-Type": "text/html; charset=utf-8"}
    service.replies = [(200, page, b"<html>Log in</html>"), (200, page, b"ok")]
    assert "web page" in chat(status=1)
    chat()


def test_the_certificate_is_checked(chat, tmp_path):
    pem = certificate(tmp_path, "chat", "IP:127.0.0.1")
    with WebService(pem) as server:
        assert "certificate verify failed" in chat(status=1, CHAT_URL=server.origin + PATHS["slack"])
        chat(CHAT_URL=server.origin + PATHS["slack"], SSL_CERT_FILE=str(pem))
    assert len(server.requests) == 1


def test_a_wrong_address_is_named_but_not_shown(chat, service):
    for url in [None, TOKEN, f"{service.origin}/hooks/{TOKEN} x", f"file:///hooks/{TOKEN}"]:
        assert "CHAT_URL" in chat(status=1, CHAT_URL=url)


def test_an_unusual_address_needs_its_service_named(chat, service):
    url = f"{service.origin}/relay/{TOKEN}?thread_id=7"
    assert "CHAT_SERVICE" in chat(status=1, CHAT_URL=url)
    chat(CHAT_URL=url, CHAT_SERVICE="Discord")
    assert [path for path, _, _ in service.requests] == [f"/relay/{TOKEN}?wait=true&thread_id=7"]
