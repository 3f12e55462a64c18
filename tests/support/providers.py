"""A mail server and an SMS gateway on loopback, which remember what they were sent."""

import json
import socket
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.site import Site, reply


class MailServer:
    """`options` go to aiosmtpd: `tls_context` offers STARTTLS, and `ssl_context` speaks TLS from the start."""

    def __init__(self, login=None, **options):
        self.mails = []
        self.recipients = []
        self.refusal = None
        """The answer to every recipient, such as "451 Try later"."""
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.url = f"smtp://127.0.0.1:{self.port}"
        if login:
            options |= {"auth_required": True, "auth_require_tls": False, "authenticator": self._authenticate}
        self._login = login
        self._controller = Controller(self, "127.0.0.1", self.port, server_hostname="mail.test", **options)

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    def _authenticate(self, server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login.decode(), given.password.decode()) == self._login, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.refusal or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.recipients += envelope.rcpt_tos
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


class SmsGateway(Site):
    """It has SMSEagle's API, whose Apprise URL names a host. `channel_url` is for a channel of the kind `sms`."""

    PATH = "/jsonrpc/sms"

    def __init__(self):
        super().__init__()
        self.pages[self.PATH] = reply(body='{"result": {"status": "ok"}}', content_type="application/json")
        self.channel_url = f"smseagle://gateway-token@127.0.0.1:{self.port}/+15555550123"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    @property
    def texts(self):
        return [json.loads(seen.body)["params"]["message"] for seen in self.requests(self.PATH)]
