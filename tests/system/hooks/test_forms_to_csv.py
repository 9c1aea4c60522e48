"""forms-to-csv, and what it shares with the other hooks for forms."""
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.shipped import rows_of, submission


@pytest.fixture
def add(hook):
    def run(body, **options):
        result = hook("forms-to-csv", body, **options)
        assert result.returncode == 0, result.stdout
    return run


@pytest.fixture
def rows(tmp_path):
    """Their cells that are not empty, without the time."""
    return lambda: [{name: value for name, value in row.items() if value and name != "webhook_received_at"}
                    for row in rows_of(tmp_path / "forms.csv")]


def test_new_fields_get_columns_and_an_event_gets_one_row(add, rows):
    for _ in range(2):
        add(submission({"name": 'Zoë, "Z"\r\nBerg'}, "contact"), id="-1")
    add(submission({"tags": ["a", "b"], "webhook_consent": "x"}, "quote", {"consent": True, "id": 7}), id="2")
    add(submission({"name": "half \ud83d", "webhook_id": "1"}, None, {"_source": "web"}), id="3")
    assert rows() == [
        {"webhook_id": "'-1", "webhook_form": "contact", "name": 'Zoë, "Z"\r\nBerg'},
        {"webhook_id": "2", "webhook_form": "quote", "webhook_consent": "true", "tags": '["a","b"]',
         "webhook_consent_": "x", "webhook_sender_id": "7"},
        {"webhook_id": "3", "name": "half \\ud83d", "webhook_id_": "1", "_source": "web"}]


@pytest.mark.parametrize("value", [
    "[1,2]", '["1",2.50,1E400,null,true]', '{"é":[{"n":12345678901234567890123}]}', "1.10", "[" * 900 + "]" * 900,
], ids=lambda value: value[:12])
def test_a_value_keeps_its_types_and_digits(add, rows, value):
    add(json.dumps(submission({"v": "VALUE"})).replace('"VALUE"', value).encode())
    assert rows()[0]["v"] == value


def test_formulas_stay_text(add, rows):
    formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r\n=1", " =1", "＝1"]
    add(submission({formula: formula for formula in formulas}))
    assert list(rows()[0].items())[2:] == [("'" + formula, "'" + formula) for formula in formulas]


def test_columns_can_be_left_out(add, tmp_path):
    add(submission({"name": "Ada", "Your IBAN": "DE1", "=x": "1"}, meta={"_ipAddress": "192.0.2.1", "consent": {}}),
        CSV_OMIT=" _*,your iban , =x, webhook_*,")
    assert rows_of(tmp_path / "forms.csv") == [{"webhook_id": "evt_1", "name": "Ada"}]


def test_fields_past_the_last_column_share_one(add, rows):
    fields = {f"f{n}": n for n in range(600)}
    add(submission(fields))
    add(submission({"f0": 0, "late": "x", "webhook_more": "y"}), id="2")
    first, second = rows()
    assert len(first) == 500
    more = json.loads(first.pop("webhook_more"))
    assert {name: int(value) for name, value in first.items() if name in fields} | more == fields
    assert (second["f0"], second["webhook_more"]) == ("0", '{"late":"x","webhook_more_":"y"}')


def test_no_row_is_lost_to_concurrency_or_size(add, rows):
    with ThreadPoolExecutor(5) as threads:
        list(threads.map(lambda n: add(submission({f"f{n}": "x" * 200_000}), id=str(n)), range(5)))
    assert [len(row["f" + row["webhook_id"]]) for row in rows()] == [200_000] * 5


def test_a_test_submission_is_skipped(add, tmp_path):
    add(submission({"a": 1}, test=True))
    assert not os.listdir(tmp_path)


def test_a_file_that_cannot_be_used_is_retried(hook, tmp_path):
    (tmp_path / "forms.csv").write_text("webhook_id;name\r\n1;Zoe\r\n")
    for path, cause in [("forms.csv", b"separator"), ("missing/forms.csv", b"CSV_FILE")]:
        result = hook("forms-to-csv", submission({}), CSV_FILE=path)
        assert result.returncode == 1 and cause in result.stdout


@pytest.mark.parametrize("name", ["forms-to-csv", "forms-to-email", "forms-to-chat"])
def test_other_input_is_retried_and_the_setting_is_named(hook, name):
    for body in [b"not JSON \xff", [], {"form": "contact", "data": {"name": "Ada"}}]:
        result = hook(name, body)
        assert result.returncode == 1 and b'set "input = form"' in result.stdout


def test_only_input_that_can_never_be_read_is_given_up(hook):
    result = hook("forms-to-csv", b"[" * 100_000)
    assert result.returncode == 65 and b"nested too deeply" in result.stdout
