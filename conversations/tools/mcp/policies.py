"""Apply and save the owner's choices: who may use a server, whether it is trusted, and each tool's consent.

What a choice allows holds only for the server and the tool that it was made for. What it forbids holds for
any of that name.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from django.db import transaction

from conversations.tools.mcp.models import Consent, ListedTool, Policy
from conversations.tools.mcp.servers import Server
from pippa.accounts.models import Account
from pippa.base.database import sqlite_write_lock


@dataclass(frozen=True)
class Choices:
    """The choices that hold for a server as it is configured now."""

    trusted: bool = False
    member_ids: frozenset[int] = frozenset()
    consents: Mapping[str, list[str]] = field(default_factory=dict)
    lapsed: bool = False
    """They were made before the server's configuration changed."""

    def admit(self, account: Account) -> bool:
        return account.is_superuser or account.pk in self.member_ids

    def chosen(self, tool: ListedTool) -> Consent | None:
        if tool.name not in self.consents or self.has_lapsed(tool):
            return None
        return Consent(self.consents[tool.name][0])

    def has_lapsed(self, tool: ListedTool) -> bool:
        """Whether the tool was always allowed, and has changed since."""
        consent, fingerprint = self.consents.get(tool.name, ["", ""])
        return consent == Consent.ALWAYS and fingerprint != tool.fingerprint

    def only_reads(self, tool: ListedTool) -> bool:
        return self.trusted and tool.read_only

    def consent(self, tool: ListedTool) -> Consent:
        return self.chosen(tool) or (Consent.ALWAYS if self.only_reads(tool) else Consent.ASK)


def choices(server: Server) -> Choices:
    policy = Policy.objects.filter(name=server.name).first()
    if policy is None:
        return Choices()
    if policy.fingerprint != server.fingerprint:
        return Choices(consents=policy.consents, lapsed=True)
    return Choices(policy.trusted, frozenset(policy.members.values_list("pk", flat=True)), policy.consents)


def save(
    server: Server,
    *,
    trusted: bool,
    members: Iterable[Account],
    consents: Iterable[tuple[ListedTool, str]],
) -> None:
    """Store the choices. An empty consent is the default, and a tool that is not named keeps its own."""
    with sqlite_write_lock(), transaction.atomic():
        policy = Policy.objects.select_for_update().get_or_create(name=server.name)[0]
        for tool, consent in consents:
            policy.consents.pop(tool.name, None)
            if consent:
                policy.consents[tool.name] = [consent, tool.fingerprint]
        policy.fingerprint, policy.trusted = server.fingerprint, trusted
        policy.save()
        policy.members.set(members)
