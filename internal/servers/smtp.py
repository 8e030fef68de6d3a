"""A mail server on aiosmtpd that delivers nowhere: it writes each message, as Python reads it, to a JSON file.

Arguments: certificate, key, user, password, size limit, and the ports of its four kinds of listener.
"""
import asyncio
import base64
import email
import email.policy
import json
import os
import ssl
import sys
import time

from aiosmtpd.smtp import SMTP, AuthResult

certificate, key, user, password, size_limit, *ports = sys.argv[1:]
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(certificate, key)


def authenticate(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (user.encode(), password.encode()), handled=False)


class Keeper:
    def __init__(self):
        self.seen = set()

    async def handle_RCPT(self, server, session, envelope, address, options):
        first = address not in self.seen
        self.seen.add(address)
        if address.startswith("unknown@"):
            return "550 5.1.1 No such user"
        if address.startswith("greylisted@") and first:
            return "450 4.2.0 Try again later"
        if address.startswith("full@"):
            return "452 4.2.2 Mailbox full"
        if len(envelope.rcpt_tos) == 100:
            return "452 4.5.3 Too many recipients"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        kept = {
            "Sender": envelope.mail_from,
            "Recipients": envelope.rcpt_tos,
            "Encrypted": server.transport.get_extra_info("ssl_object") is not None,
            "Raw": base64.b64encode(envelope.content).decode(),
            "Headers": {name.lower(): [str(value) for value in message.get_all(name)] for name in message.keys()},
            "Parts": [
                {"Type": p.get_content_type(), "Filename": p.get_filename(), "Content": base64.b64encode(p.get_payload(decode=True)).decode()}
                for p in message.walk()
                if not p.is_multipart()
            ],
        }
        with open("unfinished", "w") as file:
            json.dump(kept, file)
        os.rename("unfinished", f"{time.time_ns()}.json")
        return "250 OK"


async def main():
    keeper = Keeper()
    login = {"authenticator": authenticate, "auth_required": True}
    kinds = [
        (None, {**login, "tls_context": context, "require_starttls": True}),
        (context, {**login, "auth_require_tls": False, "auth_exclude_mechanism": ["PLAIN"]}),
        (None, {"tls_context": context, "enable_SMTPUTF8": True}),
        (None, {"authenticator": authenticate, "auth_require_tls": False}),
    ]
    for port, (implicit, settings) in zip(ports, kinds):
        await asyncio.get_running_loop().create_server(
            lambda settings=settings: SMTP(keeper, hostname="localhost", data_size_limit=int(size_limit), **settings),
            "127.0.0.1", int(port), ssl=implicit,
        )
    print("serving", flush=True)
    await asyncio.Event().wait()


asyncio.run(main())
