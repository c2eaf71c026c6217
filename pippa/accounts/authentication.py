from contextlib import suppress

from django.db import OperationalError
from django.http import HttpRequest
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from pippa.accounts import devices
from pippa.accounts.models import Account, Device, Surface


class DeviceAuthentication(TokenAuthentication):
    """`Authorization: Bearer TOKEN`. The device becomes `request.auth`."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Account, Device]:
        device = devices.recognise(key)
        if device is None:
            raise AuthenticationFailed
        # Reading must go on working when the disk is full.
        with suppress(OperationalError):
            devices.note_seen(device)
        return device.account, device


def account_of(request: HttpRequest | Request) -> Account:
    """For views that only a logged-in person can reach."""
    assert isinstance(request.user, Account)
    return request.user


def surface_of(request: Request) -> str:
    return request.auth.surface if isinstance(request.auth, Device) else Surface.DESKTOP
