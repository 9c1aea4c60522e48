"""What a forward signs passes the Standard Webhooks library."""
import base64

from harness.outcomes import deliver_all
from harness.web import WebService
from test_libraries import library

OLD, NEW, OTHER = ("whsec_" + base64.b64encode(key * 32).decode() for key in (b"\xfe", b"\0", b"x"))


def test_the_library_verifies_a_forward_with_either_secret(make_receiver):
    ids = ["evt_1", "with.dots", "Zoë 😀", "line\r\nbreak", " x" * 200]
    with WebService() as app:
        receiver = make_receiver(hook=None, forward=app.url, forward_secret=[OLD, NEW], input="form").start()
        deliver_all(receiver, *ids, data={"form_name": "Quote", "values": {"name": "Zoë 😀"}})
        jobs = [{"headers": dict(request.headers), "body": request.body.decode()}
                for request in app.wait_for(len(ids))]
    changes = [{"secret": OLD}, {"secret": NEW}, {"secret": OTHER}, {"secret": OLD, "body": "{}"}]
    assert library("standard-webhooks", *(job | change for job in jobs for change in changes)) == [
        True, True, False, False] * len(ids)
