"""A push service on a loopback port. It checks each signature, and decrypts each body as a browser would.

Both are written from the RFCs with `cryptography` alone, so they do not share a mistake with the engine's
libraries.
"""

import json
import os
import re
import threading
import time
import uuid
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

MOST_BYTES = 4096
CURVE = ec.SECP256R1()


def encoded(content):
    return urlsafe_b64encode(content).rstrip(b"=").decode()


def decoded(text):
    return urlsafe_b64decode(text + "==")


@dataclass
class Received:
    content: dict
    claims: dict
    headers: dict


@dataclass
class Mailbox:
    """One subscription. Each of `answers` is a `(status, headers)` to give, or an event to wait for."""

    endpoint: str
    signer: str
    key: ec.EllipticCurvePrivateKey = field(default_factory=lambda: ec.generate_private_key(CURVE))
    auth: bytes = field(default_factory=lambda: os.urandom(16))
    answers: list = field(default_factory=list)
    received: list[Received] = field(default_factory=list)
    tries: int = 0

    @property
    def point(self):
        return self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)

    @property
    def subscription(self):
        return {
            "endpoint": self.endpoint,
            "keys": {"p256dh": encoded(self.point), "auth": encoded(self.auth)},
        }

    @property
    def contents(self):
        return [each.content for each in self.received]

    @property
    def bodies(self):
        return [content["body"] for content in self.contents]

    def decrypt(self, body):
        salt, sender, record = body[:16], body[21 : 21 + body[20]], body[21 + body[20] :]
        shared = self.key.exchange(ec.ECDH(), ec.EllipticCurvePublicKey.from_encoded_point(CURVE, sender))
        secret = HKDF(SHA256(), 32, self.auth, b"WebPush: info\0" + self.point + sender).derive(shared)
        key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(secret)
        nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(secret)
        padded = AESGCM(key).decrypt(nonce, record, None).rstrip(b"\0")
        assert padded.endswith(b"\2")
        return json.loads(padded[:-1])

    def verify(self, authorization):
        signed, signature, signer = re.fullmatch(r"vapid t=(.+)\.(.+), ?k=(.+)", authorization).groups()
        assert signer == self.signer
        halves = decoded(signature)[:32], decoded(signature)[32:]
        ec.EllipticCurvePublicKey.from_encoded_point(CURVE, decoded(signer)).verify(
            encode_dss_signature(*map(int.from_bytes, halves)), signed.encode(), ec.ECDSA(SHA256())
        )
        claims = json.loads(decoded(signed.partition(".")[2]))
        assert self.endpoint.startswith(f"{claims['aud']}/push/")
        assert 0 < claims["exp"] - time.time() <= 86_400
        assert re.match("mailto:|https://", claims["sub"])
        assert "localhost" not in claims["sub"]
        return claims


class PushService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.mailboxes, self.faults = {}, []

    def subscribe(self, signer):
        path = f"/push/{uuid.uuid4().hex}"
        self.mailboxes[path] = Mailbox(f"http://{self.host}{path}", signer)
        return self.mailboxes[path]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mailbox, body = self.server.mailboxes[self.path], self.rfile.read(int(self.headers["Content-Length"]))
        mailbox.tries += 1
        answer = mailbox.answers.pop(0) if mailbox.answers else (201, {})
        if isinstance(answer, threading.Event):
            answer.wait()
            answer = 201, {}
        status, headers = answer
        try:
            assert len(body) <= MOST_BYTES
            assert (self.headers["Content-Encoding"], self.headers["TTL"].isdecimal()) == ("aes128gcm", True)
            claims = mailbox.verify(self.headers["Authorization"])
            received = Received(mailbox.decrypt(body), claims, dict(self.headers))
        except Exception as fault:
            self.server.faults.append(fault)
            status = 400
        if status == 201:
            mailbox.received.append(received)
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": "0", **headers}.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *args):
        pass


@contextmanager
def push_service():
    with PushService() as service:
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield service
        finally:
            service.shutdown()
    assert service.faults == []
