"""Register, pair and revoke devices, and look them up by token."""

import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import get_random_string
from django.utils.translation import gettext as _

from pippa.accounts.models import Account, Device, PairingCode, fingerprint
from pippa.base.prepared import first, prepared
from pippa.base.text import one_line
from pippa.errors import Refusal

CODE_LIFE = timedelta(minutes=10)
# Typed on a phone, so without the characters that look like one another.
CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
LAST_SEEN_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True)
class Offer:
    code: str
    expires_at: datetime


def register(account: Account, name: str, surface: str) -> tuple[Device, str]:
    """Create a device, and return it with its token, which is not stored and cannot be shown again."""
    token = f"pippa_{secrets.token_urlsafe(32)}"
    device = Device.objects.create(
        account=account, name=one_line(name, 100), surface=surface, token_fingerprint=fingerprint(token)
    )
    return device, token


def offer_code(account: Account, offered_by: Device | None = None) -> Offer:
    now = timezone.now()
    code = get_random_string(8, CODE_ALPHABET)
    PairingCode.objects.filter(expires_at__lt=now).delete()
    PairingCode.objects.create(
        account=account,
        code_fingerprint=fingerprint(code),
        offered_by=offered_by,
        password_fingerprint=fingerprint(account.password),
        expires_at=now + CODE_LIFE,
    )
    return Offer(f"{code[:4]}-{code[4:]}", now + CODE_LIFE)


@transaction.atomic
def pair(code: str, name: str, surface: str) -> tuple[Device, str]:
    typed = re.sub(r"[\s-]", "", code).upper()
    offered = (
        PairingCode.objects.select_for_update()
        .filter(code_fingerprint=fingerprint(typed), expires_at__gt=timezone.now())
        .first()
    )
    if offered is None or offered.is_withdrawn:
        raise Refusal("pairing_code_invalid", _("That code is wrong, used or expired. Make a new one."))
    offered.delete()
    return register(offered.account, name, surface)


def recognise(token: str) -> Device | None:
    return first(_with_token(fingerprint(token)))


@prepared
def _with_token(token_fingerprint: str) -> QuerySet[Device]:
    valid = Device.objects.filter(revoked_at=None, account__is_active=True)
    return valid.filter(token_fingerprint=token_fingerprint).select_related("account")


def record_last_seen(device: Device) -> None:
    now = timezone.now()
    if device.last_seen_at is None or now - device.last_seen_at > LAST_SEEN_PRECISION:
        Device.objects.filter(pk=device.pk).update(last_seen_at=now)


def rename(device: Device, name: str) -> None:
    device.name = one_line(name, 100)
    device.save(update_fields=["name"])


def revoke(devices: QuerySet[Device]) -> int:
    return devices.filter(revoked_at=None).update(revoked_at=timezone.now())
