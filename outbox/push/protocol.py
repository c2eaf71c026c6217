"""Encrypt a push (RFC 8291), sign it (RFC 8292) and post it (RFC 8030)."""

import time
from base64 import urlsafe_b64encode
from datetime import timedelta
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from django.conf import settings

from outbox.push.models import PushKey, Subscription
from pippa.base.http import guard

if TYPE_CHECKING:
    from py_vapid import Vapid

SECONDS = 10
SIGNATURE_LIFE = timedelta(hours=12)
"""Services refuse more than a day, by their own clocks."""
FIXED_SUBJECT = "mailto:pippa@example.com"
LOCAL_DOMAINS = ("localhost", "local", "internal", "lan", "home", "arpa", "test", "invalid")


def public_key() -> str:
    return _encoded_public_key(_signing_key())


def is_public_key(point: bytes) -> bool:
    """Return whether these bytes are a point on the curve that browsers use."""
    from cryptography.hazmat.primitives.asymmetric import ec

    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
    except ValueError:
        return False
    return len(point) == 65


def post(subscription: Subscription, content: bytes, life: timedelta) -> guard.Response:
    """Hand content to the subscription's push service, to be kept for `life` if the device is away."""
    import http_ece
    from cryptography.hazmat.primitives.asymmetric import ec

    body = http_ece.encrypt(
        content,
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=bytes(subscription.p256dh),
        auth_secret=bytes(subscription.auth),
    )
    headers = {
        "Authorization": _authorization(subscription.endpoint),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(int(life.total_seconds())),
        "Urgency": "high",
    }
    return guard.post(subscription.endpoint, body, headers=headers, max_bytes=4096, seconds=SECONDS)


def subject() -> str:
    """Return the contact that a signature names. Apple answers 403 to one at a local name."""
    address = urlsplit(settings.PIPPA_PUBLIC_URL)
    name, _, domain = (address.hostname or "").rpartition(".")
    is_public = name and domain[:1].isalpha() and domain not in LOCAL_DOMAINS
    return settings.PIPPA_PUBLIC_URL if is_public and address.scheme == "https" else FIXED_SUBJECT


def _authorization(endpoint: str) -> str:
    # `Vapid.sign` would refuse a subject with a port, and a service at an IPv6 address.
    from py_vapid.jwt import sign

    key, url = _signing_key(), guard.parse(endpoint)
    claims = {
        "aud": f"{url.scheme}://{url.netloc.decode()}",
        "exp": int(time.time() + SIGNATURE_LIFE.total_seconds()),
        "sub": subject(),
    }
    return f"vapid t={sign(claims, key.private_key)},k={_encoded_public_key(key)}"


def _signing_key() -> "Vapid":
    from py_vapid import Vapid

    if (stored := PushKey.objects.first()) is None:
        key = Vapid()
        key.generate_keys()
        stored, _ = PushKey.objects.get_or_create(pk=1, defaults={"private_key": key.private_pem().decode()})
    return Vapid.from_pem(stored.private_key.encode())


def _encoded_public_key(key: "Vapid") -> str:
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    point = key.public_key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return urlsafe_b64encode(point).rstrip(b"=").decode()
