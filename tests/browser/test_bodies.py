"""The dashboard shows what was sent."""
import gzip
import json
import random
from urllib.parse import urlencode

import pytest

from harness import wait_until
from harness.admin import Admin
from page import IDS, MARKUP


def test_what_a_visitor_typed_stays_text(page, receiver):
    admin = Admin(receiver, hook="cat; exit 65")
    values = {MARKUP: MARKUP, "__proto__": "x", "link": "javascript:alert(1)", "name": "a\u202eb\0c\ud83d",
              "long": "w" * 3000, "scripts": "Жук 漢字 שלום 🙂\r\nnext", "choices": ["a", {"b": None}], "none": {}}
    body = json.dumps({"id": MARKUP, "event": "form.submitted", "data": {"values": values}})
    body = body[:-3] + ', "big": 12345678901234567890, "twice": 1.0, "twice": 1e999}}}'
    receiver.deliver(type=MARKUP)
    receiver.deliver(body=body.encode(), headers={"X-Note": MARKUP})
    admin.wait_for_events(2, state="dead")

    page.sign_in(admin.url + "#/events?" + urlencode({"type": "*", "search": "<img"}))
    page.wait_for(MARKUP, IDS)
    page.wait_for(MARKUP, "tbody a")
    page.open_event(admin.events()[0])
    assert page.table("Form values") == [
        (MARKUP, MARKUP), ("__proto__", "x"), ("link", "javascript:alert(1)"),
        ("name", r"a\u202eb\u0000c\ud83d"), ("long", values["long"]), ("scripts", values["scripts"]),
        ("choices[0]", "a"), ("choices[1].b", "null"), ("none", "{}"),
        ("big", "12345678901234567890"), ("twice", "1.0"), ("twice", "1e999")]
    assert page.texts(".attempt pre") == [body]
    page.emulate(width=360)
    for form in ("JSON", "Raw", "Fields"):
        page.click(form)
        page.wait_for("12345678901234567890", ".body")
        if form == "JSON":
            assert json.loads(page.texts(".body pre")[0]) == json.loads(body)
        assert page.texts("main img, main script") == []
        assert page.fits_its_width()
    assert page.run("return window.hacked") is None
    assert page.run("try { document.body.innerHTML = 'x' } catch (error) { return error.name }") == "TypeError"
    wait_until(lambda: page.run("return faults.length"), "the breach to be reported")
    assert all("trusted" in fault.lower() for fault in page.faults())


def test_every_kind_of_body_is_shown(page, receiver):
    admin = Admin(receiver, hook="true")
    page.sign_in(admin.url)
    huge = json.dumps({"text": "é" * 1_000_000}, ensure_ascii=False).encode()
    for body, content_type, shown in [
        (b"", "text/plain", "The body is empty"),
        (b"<xml>a</xml>", "text/xml", "<xml>a</xml>"),
        (b"name=a+b%21", "application/x-www-form-urlencoded", "a b!"),
        (b"\x89PNG\xff", "image/png", "89 50 4e 47 ff"),
        (b"[" * 50000 + b"1" + b"]" * 50000, "application/json", "[0][0]1"),
        (json.dumps(list(range(5000))).encode(), "application/json", "first 1,000 fields"),
        (huge, "application/json", "too large to lay out"),
    ]:
        receiver.deliver(body=body, headers={"Content-Type": content_type})
        page.open_event(admin.events()[0])
        page.wait_for(shown, ".body")
    page.click("Download")
    assert page.download(f"main-{admin.events()[0]['id'].replace(':', '-')}.json") == huge


def test_downloads_are_named_after_their_events(page, receiver):
    admin = Admin(receiver, hook="true")
    page.sign_in(admin.url)
    for id, name in [("lead_1", "main-lead_1.json"), ("../a b.html", "main-a-b-html.json")]:
        receiver.deliver(id)
        page.open_event(admin.events()[0])
        page.click("Download")
        assert json.loads(page.download(name))["id"] == id


def test_a_long_message_is_whole_or_says_that_it_is_folded(page, receiver):
    admin = Admin(receiver, hook="seq 300; exit 65")
    lines = [f"line {number}" for number in range(200)]
    receiver.deliver(data={"values": {"message": "\n".join(lines[:40]), "essay": "\n".join(lines)}})
    page.sign_in(admin.url)
    page.open_event(admin.wait_for_events(1, state="dead")[0])

    def cut():
        return page.run("""return [...document.querySelectorAll('main *')]
            .filter((e) => getComputedStyle(e).overflowY !== 'visible' && e.scrollHeight > e.clientHeight + 2)
            .map((e) => e.parentElement.querySelector('summary')?.textContent)""")

    assert cut() == ["Show all 301 lines", "Show all 200 lines"]
    page.click("Show all 301 lines")
    page.click("Show all 200 lines")
    assert cut() == []


@pytest.mark.parametrize("text", ["A" * 100_000, "\u0644" * 50_000], ids=["capitals", "joined letters"])
def test_one_endless_word_is_set_in_short_pieces_wherever_it_stands(page, receiver, text):
    """The time to wrap a word grows with the square of its length."""
    admin = Admin(receiver, hook="cat; exit 65")
    body = json.dumps({"id": "long", "event": "form.submitted", "data": {"values": {"message": text, text: "x"}}},
                      ensure_ascii=False)
    receiver.deliver(body=body.encode(), headers={"X-Long": "A" * 6000})
    page.sign_in(admin.url)
    page.open_event(admin.wait_for_events(1, state="dead")[0])
    assert dict(page.table("Form values"))["message"].startswith(text)
    for layout in ("Fields", "JSON", "Raw"):
        page.click(layout)
        assert page.run("""const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
            let longest = 0;
            while (texts.nextNode()) longest = Math.max(longest, ...texts.currentNode.data.split(/[ \\n]/).map((w) => w.length));
            return longest""") == 1000
        assert page.fits_its_width()


def test_invisible_characters_are_spelled_out_but_emoji_are_not(page, receiver):
    admin = Admin(receiver, hook="true")
    unseen = "\u200b\u200e\u2060\ufeff\u00ad\u200d\u061c\u3164\ufe0f\U000e0041"
    emoji = "\U0001f468\u200d\U0001f469\u200d\U0001f467 \u2764\ufe0f \U0001f44d\U0001f3fd"
    body = {"id": "a\u200bb", "event": "form.submitted", "data": {"values": {"name": f"a{unseen}b", "mood": emoji}}}
    receiver.deliver(body=("\ufeff" + json.dumps(body, ensure_ascii=False)).encode())
    spelled = json.dumps(f"a{unseen}b").strip('"')
    page.sign_in(admin.url + "#/events")
    page.wait_for_all("tbody .subject a", [spelled])
    page.open_event(admin.events()[0])
    assert page.table("Form values") == [("name", spelled), ("mood", emoji)]
    page.click("Raw")
    assert page.texts(".body pre")[0].startswith(r'\ufeff{"id": "a\u200bb"')


@pytest.mark.parametrize("body, content_type", [
    (b"name=Ren%E9e+M%FCller", "application/x-www-form-urlencoded; charset=ISO-8859-1"),
    (b"name=Ren\xe9e+M\xfcller", 'application/x-www-form-urlencoded; charset="windows-1252"'),
    (b"name=Ren%C3%A9e+M%C3%BCller", "application/x-www-form-urlencoded; charset=ISO-8859-1"),
    (b'{"name": "Ren\xe9e M\xfcller"}', "application/json; charset=latin1"),
])
def test_a_declared_character_set_keeps_its_accents(page, receiver, body, content_type):
    admin = Admin(receiver, hook="true")
    receiver.deliver(body=body, headers={"Content-Type": content_type})
    page.sign_in(admin.url)
    page.open_event(admin.events()[0])
    assert page.table("Fields") == [("name", "Renée Müller")]


def test_a_compressed_body_is_shown_decoded_and_downloaded_as_sent(page, receiver):
    admin = Admin(receiver, hook="true")
    body = gzip.compress(json.dumps({"id": "packed", "event": "form.submitted", "data": {"values": {"a": "b"}}}).encode())
    receiver.deliver(body=body, headers={"Content-Encoding": "gzip"})
    page.sign_in(admin.url)
    page.open_event(admin.events()[0])
    assert page.table("Form values") == [("a", "b")]
    page.click("Download")
    assert page.download("main-packed.json.gz") == body


def test_every_senders_form_has_one_shape_and_its_row_says_who_wrote(page, receiver):
    admin = Admin(receiver, {name: {"sender": name, "hook": "true"} for name in ("linkharbor", "lobsite", "legalstack")})
    fields = {"topic": "Prices", "Your name": "Ann Lee", "mail": "ann@example.com"}
    receiver.deliver("one", endpoint="linkharbor", data={"form_name": "Quote", "values": fields})
    receiver.deliver("two", endpoint="lobsite", type="form.submission", data=fields)
    receiver.deliver("three", endpoint="legalstack", type="interface.submitted", data=fields | {"_ip": "192.0.2.1"})
    receiver.deliver("four", endpoint="linkharbor", type="page.published", data={"values": fields})
    page.emulate(width=360)
    page.sign_in(admin.url + "#/events")
    page.wait_for_all("tbody .subject a", ["page.published"] + ["Ann Lee, ann@example.com"] * 3)
    assert page.is_on_screen(IDS), "what is no form is told apart by its id"
    assert page.fits_its_width()
    for event in admin.events()[1:]:
        page.open_event(event)
        assert page.table("Form values") == list(fields.items())


def random_value(chance, depth=0):
    def text():
        return "".join(chance.choices('a"\\{}[],: \n\u00e9\U0001f642', k=chance.randrange(5)))

    size = range(chance.randrange(4))
    return chance.choice([
        text, lambda: chance.randrange(-10 ** 25, 10 ** 25), lambda: chance.choice([None, True, 0.5]),
        lambda: [random_value(chance, depth + 1) for _ in size],
        lambda: {text(): random_value(chance, depth + 1) for _ in size},
    ][:5 if depth < 4 else 3])()


def leaves(value, path=()):
    if not value or not isinstance(value, (list, dict)):
        return [[list(path), value if isinstance(value, str) else json.dumps(value)]]
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for step, member in members for leaf in leaves(member, (*path, step))]


def test_any_json_is_laid_out_as_python_reads_it(page, receiver):
    chance = random.Random(6)
    values = [random_value(chance) for _ in range(500)]
    page.driver.get(Admin(receiver).url)
    laid_out = page.run("""
        return import(new URL('base/json.js', location)).then(({ tokensOf, indented, leavesOf }) => (
          arguments[0].map(tokensOf).map((tokens) => [
            [...indented(tokens)].map(({ text }) => text).join(''),
            [...leavesOf(tokens)].map(({ path, text }) => [path, text])])));
        """, [json.dumps(value, indent=chance.choice([None, 0, "\t"])) for value in values])
    assert laid_out == [[json.dumps(value, indent=2), leaves(value)] for value in values]


def test_the_row_of_a_large_form_says_who_wrote(page, receiver):
    admin = Admin(receiver, hook="true")
    for name in ("Ann", "Bob"):
        receiver.deliver(data={"values": {"name": name, "message": "A" * 100_000}})
    page.sign_in(admin.url + "#/events")
    page.wait_for_all("tbody .subject a", ["Bob", "Ann"])


@pytest.mark.parametrize("part, name", [("data", r"hurt\u202e"), ("linkharbor", "damaged-")])
def test_a_damaged_event_is_shown_as_that_and_can_be_deleted(page, receiver, part, name):
    admin = Admin(receiver)
    receiver.run("pause", "main")
    receiver.deliver("hurt\u202e", data={"values": {"name": "Ann"}})
    spoil = """local record = redis.call('HGET', KEYS[1], ARGV[1])
               redis.call('HSET', KEYS[1], ARGV[1], (record:gsub(ARGV[2], ARGV[2]:upper(), 1)))"""
    receiver.redis("EVAL", spoil, 1, "webhook-receiver:{main}:events", admin.events()[0]["token"], part)
    page.sign_in(admin.url + "#/events")
    page.wait_for_all("tbody .state", ["Damaged"])
    page.wait_for(f'Event "{name}', "main .banner")
    page.find("tbody a").click()
    page.wait_for_all("h1 .badge", ["Damaged"])
    page.wait_for("is not shown", ".body")
    assert page.texts("main button") == ["Delete"]
    page.click("Delete")
    page.click("Delete", within="dialog")
    page.wait_for("No events yet")
