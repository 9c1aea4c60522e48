"""A real SMTP server, Debian's aiosmtpd, with TLS and a login."""
import asyncio
import email
import email.policy
import logging
import ssl
import threading
from collections import namedtuple

from aiosmtpd.smtp import SMTP, AuthResult

from .certificates import certificate
from .processes import wait_until

USER = "forms@agency.example"
PASSWORD = "correct-horse-battery"
logging.getLogger("mail.log").setLevel(logging.CRITICAL)


class Mail(namedtuple("Mail", "sender recipients raw")):
    """The envelope, and the message as it came."""

    @property
    def message(self):
        return email.message_from_bytes(self.raw, policy=email.policy.default)

    @property
    def text(self):
        return self.message.get_content().replace("\r\n", "\n")


class MailServer:
    """tls is starttls, implicit or none. With TLS, it takes mail only after a login.

    self.env is what forms-to-email needs to reach it. self.refusals maps a recipient, "DATA" or
    "QUIT" to the reply to give for it. Other options go to aiosmtpd's SMTP.
    """

    def __init__(self, folder, tls="starttls", name="IP:127.0.0.1", password=PASSWORD, **options):
        self.mails, self.logins, self.refusals, self.password = [], [], {}, password
        self.env = {"SMTP_HOST": "127.0.0.1", "SMTP_TLS": tls, "MAIL_FROM": USER}
        context = None
        if tls != "none":
            pem = certificate(folder, "mail", name)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pem, pem.with_suffix(".key"))
            self.env |= {"SMTP_USER": USER, "SMTP_PASSWORD": password, "SSL_CERT_FILE": str(pem)}
            options |= {"authenticator": self._authenticate, "auth_require_tls": tls == "starttls"}
        if tls == "starttls":
            options |= {"tls_context": context, "require_starttls": True}
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(self._loop.create_server(
            lambda: SMTP(self, hostname="mail.example", loop=self._loop, **options), "127.0.0.1", 0,
            ssl=context if tls == "implicit" else None))
        self.env["SMTP_PORT"] = str(self._server.sockets[0].getsockname()[1])
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

    def write_env_file(self, path):
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{name}={value}\n" for name, value in self.env.items()))
        return path

    def wait_for_mails(self, count=1):
        wait_until(lambda: len(self.mails) >= count, f"{count} mails")
        return self.mails

    def _authenticate(self, _server, _session, _envelope, mechanism, given):
        self.logins.append(mechanism)
        # Some servers echo what they were given.
        echo = "535 5.7.8 wrong password " + given.password.decode("ascii", "replace")
        right = tuple(given) == (USER.encode(), self.password.encode())
        return AuthResult(success=right, handled=False, message=None if right else echo)

    async def handle_RCPT(self, _server, session, envelope, address, _options):
        if "SMTP_USER" in self.env and not session.authenticated:
            return "530 5.7.0 log in first"
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, _server, _session, envelope):
        if "DATA" not in self.refusals:
            self.mails.append(Mail(envelope.mail_from, envelope.rcpt_tos, envelope.content))
        return self.refusals.get("DATA", "250 OK")

    async def handle_QUIT(self, *_):
        return self.refusals.get("QUIT", "221 Bye")

    async def _shut_down(self):
        self._server.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for session in sessions:
            session.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)

    def close(self):
        if not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
