"""Authenticate device tokens, and find a request's account, device and surface."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import OperationalError
from django.db.models import QuerySet
from django.http import HttpRequest
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from pippa.accounts import devices
from pippa.accounts.models import Account, Device, Surface
from pippa.base.json_rows import Rows, in_one_row, packed, unpacked
from pippa.base.prepared import among, prepared


class DeviceAuthentication(TokenAuthentication):
    """Authentication by `Authorization: Bearer TOKEN`. The device becomes `request.auth`."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Account, Device]:
        device = devices.recognise(key)
        if device is None:
            raise AuthenticationFailed
        # Reading must go on working when the disk is full.
        with suppress(OperationalError):
            devices.record_last_seen(device)
        return device.account, device


def account_id_in(request: HttpRequest) -> int | None:
    """Return the account that a token or a session's cookie stands for, before any middleware has run."""
    with suppress(AuthenticationFailed):
        if found := DeviceAuthentication().authenticate(Request(request)):
            return int(found[0].pk)
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    return auth.get_user(request).pk


def account_of(request: HttpRequest | Request) -> Account:
    """Return the account of a request that is known to be logged in."""
    assert isinstance(request.user, Account)
    return request.user


def device_of(request: HttpRequest | Request) -> Device | None:
    """Return the device whose token the request bears, or None for a browser's session."""
    return request.auth if isinstance(request, Request) and isinstance(request.auth, Device) else None


@dataclass(frozen=True)
class Access:
    """What let the reader of a long response in: a device or a session, under the password of the time."""

    account_id: int
    password: str = field(repr=False)
    device_id: int | None
    session_key: str | None = field(repr=False)

    @classmethod
    def of(cls, request: HttpRequest | Request) -> "Access":
        account, device = account_of(request), device_of(request)
        credential = (device.pk, None) if device else (None, request.session.session_key)
        return cls(account.pk, account.password, *credential)


def still_valid(accesses: Collection[Access]) -> set[Access]:
    """Leave out those whose device was revoked, browser signed out, password changed or account disabled.

    The database is asked each time, because any process may have done that.
    """
    passwords = set(map(tuple, unpacked(_passwords([each.account_id for each in accesses]))))
    rows = unpacked(_paired([each.device_id for each in accesses if each.device_id]))
    if session_keys := {each.session_key for each in accesses if each.session_key}:
        rows += in_one_row(Session.objects.filter(pk__in=session_keys), "pk")
    credentials = {key for (key,) in rows}
    return {
        each
        for each in accesses
        if (each.account_id, each.password) in passwords
        and (each.device_id or each.session_key) in credentials
    }


@prepared
def _passwords(account_ids: list[int]) -> QuerySet[Account, Rows | None]:
    return packed(Account.objects.filter(pk__in=among(account_ids), is_active=True), "pk", "password")


@prepared
def _paired(device_ids: list[int]) -> QuerySet[Device, Rows | None]:
    return packed(Device.objects.filter(pk__in=among(device_ids), revoked_at=None), "pk")


def surface_of(request: Request) -> str:
    return request.auth.surface if isinstance(request.auth, Device) else Surface.DESKTOP
