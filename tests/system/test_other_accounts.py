"""A member and a stranger try every route with the owner's ids, in its path, its query and its body."""

import json
import re
from functools import cache
from itertools import product
from urllib.parse import urlencode

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.test import Client
from drf_spectacular.generators import SchemaGenerator

from conversations.models import ModelProfile
from pippa.accounts.models import Account
from pippa.preferences import connections
from tests.support.in_process import signed_in
from tests.support.person import new_id
from tests.system.routes import belongings, fetch, parameters, routes

pytestmark = pytest.mark.any_database

WORD = "quillwort"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PUBLIC = ("/healthz", "/translations.js", "/api/schema", "/accounts/", "/go/", "/admin/login/")
OWNERS = (
    *("/api/connections", "/api/models/choices", "/settings/model/", "/settings/connections/"),
    *("/settings/tools/", "/settings/household/", "/admin/"),
)
EVERYONES = ("/settings/connections/usage", "/settings/model/", "/settings/model/status", "/admin/login/")
"""The Model page tells a member which model answers."""
OTHER_PARAMETERS = {
    "number": 1,
    "name": "home",
    "token": "none",
    "object_id": 1,
    "id": 1,
    "content_type_id": 1,
}

NAMES = {
    "conversation_id": ("conversation_id", "conversation_ids", "conversation"),
    "project_id": ("project_id", "project"),
    "attachment_id": ("attachments",),
    "suggestion_id": ("accept", "decline", "listed", "ticked"),
    "request_id": ("turn",),
}
"""The fields that refer to each kind of thing."""
NEW_IDS = ("id", "request_id", "seal_id")
NEW_THINGS = {"conversations": "conversation_id", "facts": "fact_id", "projects": "project_id"}
VALUES = {
    **dict.fromkeys(("text", "title", "name", "instructions"), "Changed"),
    **dict.fromkeys(("attempt", "before_seq", "minutes"), 1),
    **dict.fromkeys(("approved", "pinned", "paused"), True),
    "cron": "0 8 * * *",
    "q": "like",
}
FORM = {"since": 0, "first": 0, "kind": "say", "every": "day", "time": "08:00", "time_zone": "UTC", **VALUES}

NEVER_SUCCEEDS = {"/api/attachments/{attachment_id}/picture", "/api/turns/{request_id}/snooze"}
"""These refuse their own account too, since the file is no picture and the turn no reminder."""


@cache
def api_schema():
    return SchemaGenerator().get_schema(public=True)


class Requests:
    """The requests for a route. The API's fields come from its schema, and a page gets those of any form."""

    def __init__(self, theirs, own):
        self.theirs, self.own = theirs, own
        self.schema = api_schema()
        self.references = {name: theirs[kind] for kind, names in NAMES.items() for name in names}

    def of(self, route):
        names = parameters(route)
        choices = [
            dict.fromkeys([self.theirs[name], self.own[name]])
            if name in self.own
            else [OTHER_PARAMETERS[name]]
            for name in names
        ]
        for values in product(*choices):
            path = route.format(**dict(zip(names, values, strict=True)))
            is_api = route in self.schema["paths"]
            yield from self._to_api(route, path) if is_api else self._to_page(route, path)

    def _to_page(self, route, path):
        kind = "project_id" if "project" in route else "reminder_id"
        new = {
            "public_id": self.theirs[kind],
            "fork_id": self.theirs["conversation_id"],
            "request_id": new_id(),
        }
        fields = FORM | self.references | new | {"fact_id": self.theirs["fact_id"]}
        # In a conversation's own address, `turn` is a number. `since` is a day in a search.
        left_out = (
            {"turn"} if route in ("/", "/c/{conversation_id}") else {"since"} if "search" in route else ()
        )
        query = urlencode({name: value for name, value in fields.items() if name not in left_out})
        yield "GET", path, "", ""
        yield "GET", f"{path}?{query}", "", ""
        form = "application/x-www-form-urlencoded"
        yield "POST", f"{path}?{query}", query, form
        yield (
            "POST",
            path,
            urlencode(dict.fromkeys(NAMES["suggestion_id"], self.theirs["suggestion_id"])),
            form,
        )
        yield from ((method, path, "", "") for method in METHODS[2:])

    def _to_api(self, route, path):
        for method, operation in self.schema["paths"][route].items():
            asked = {
                each["name"]: each["schema"]
                for each in operation.get("parameters", [])
                if each["in"] == "query"
            }
            content = (
                operation.get("requestBody", {}).get("content", {}).get("application/json", {"schema": {}})
            )
            queries = self._variants({"properties": asked}, route)
            for query, body in product(queries, self._variants(content["schema"], route)):
                yield (
                    method.upper(),
                    f"{path}?{urlencode(query | {'after': 0} if route == '/api/events' else query)}",
                    json.dumps(body),
                    "application/json",
                )

    def _variants(self, schema, route):
        """A valid object, and then that object with each of its ids in turn replaced by the owner's."""
        schema = self._resolved(schema)
        plain, foreign = {}, []
        for name, field in schema.get("properties", {}).items():
            field = self._resolved(field)
            is_required, is_list = name in schema.get("required", ()), "items" in field
            if "properties" in field:
                foreign += [{name: each} for each in self._variants(field, route)[1:]]
            elif name in NEW_IDS:
                plain[name] = new_id()
                kind = "request_id" if name != "id" else NEW_THINGS.get(route.split("/")[2], "reminder_id")
                foreign.append({name: self.theirs[kind]})
            elif field.get("items", field).get("format") == "uuid":
                [kind] = [kind for kind, names in NAMES.items() if name in names]
                own, theirs = ([ids[kind]] if is_list else ids[kind] for ids in (self.own, self.theirs))
                plain |= {name: own} if is_required else {}
                foreign.append({name: theirs})
            elif name in VALUES:
                plain[name] = VALUES[name]
        return [plain, *(plain | each for each in foreign)]

    def _resolved(self, schema):
        schema = schema.get("allOf", [schema])[0]
        return (
            self.schema["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
            if "$ref" in schema
            else schema
        )


def tables():
    """Every row of every table, as its columns."""
    with connection.cursor() as cursor:
        found = {}
        for model in apps.get_models(include_auto_created=True):
            columns = [field.column for field in model._meta.concrete_fields]
            names = ", ".join(map(connection.ops.quote_name, columns))
            cursor.execute(f"SELECT {names} FROM {model._meta.db_table}")
            found[model] = [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
    return found


def harm(theirs):
    """Name the tables in which one of their rows has changed, or a row that is not theirs refers to one."""
    for model, rows in tables().items():
        if any(row not in rows for row in theirs[model]):
            yield model.__name__
        for field in (each for each in model._meta.concrete_fields if each.is_relation):
            keys = {row[field.target_field.column] for row in theirs[field.related_model]}
            if any(row[field.column] in keys and row not in theirs[model] for row in rows):
                yield f"{model.__name__}.{field.name}"


def attempt(client, request, theirs=None):
    """Make a request and undo it. Return its status, its text and the harm that it did."""
    statements = []

    def record(execute, statement, *rest):
        statements.append(statement.split(None, 1)[0])
        return execute(statement, *rest)

    cookies = client.cookies.output(attrs=[], header="", sep=";")
    with transaction.atomic():
        with connection.execute_wrapper(record):
            status, text = fetch(client, *request)
        harmed = list(harm(theirs)) if theirs and {"INSERT", "UPDATE", "DELETE"} & set(statements) else []
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.load(cookies)
    return status, text, harmed


def faults_at(route, requests, browser, is_closed, theirs, their_ids):
    """Yield what these requests show or change, and each that gets through where it should not."""
    allowed = METHODS
    for request in (each for each in requests if each[0] in allowed):
        status, text, faults = attempt(browser, request, theirs)
        headers = text.partition("} ")[0]
        if status == 405:
            allowed = re.search(r"'Allow': '(.*?)'", headers)[1]
        faults += [
            value
            for value in (WORD, *their_ids.values())
            if value in text.lower() and value not in str(request)
        ]
        is_refused = status in (401, 403, 405) or re.search(r"/login/\?next=|'Location': '/admin/'", headers)
        if status >= 500 or (is_closed and not is_refused):
            faults.append(status)
        if faults:
            yield f"{request[0]} {route}: {faults}"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_no_route_shows_or_changes_another_accounts_things(db, scripted):
    scripted.respond = lambda call: WORD
    owner = Account.objects.create_superuser("owner")
    their_browser, their_ids = signed_in(owner), belongings(owner, WORD)
    connections.add("home", "openai", f"{scripted.url}/v1", WORD)
    # Any account's answer refines what is known of the model.
    theirs = tables() | {ModelProfile: []}
    scripted.reset()
    member = Account.objects.create_user("member")
    as_member, as_owner = Requests(their_ids, belongings(member, "fern")), Requests(their_ids, their_ids)
    browser, stranger, faults, never_succeeded = signed_in(member), Client(), [], set()

    for route in routes():
        # The admin decides who may come in before it looks at a request.
        requests = list(as_member.of(route))[: 1 if route.startswith("/admin/") else None]
        is_owners = route.startswith(OWNERS) and route not in EVERYONES
        is_public = route.startswith(PUBLIC) or route == "/api/devices"
        one_a_method = {each[0]: each for each in reversed(requests)}.values()
        faults += faults_at(route, requests, browser, is_owners, theirs, their_ids)
        faults += faults_at(route, one_a_method, stranger, not is_public, theirs, their_ids)
        # The requests are sound: with the same ids, their own account gets through.
        if {*parameters(route)} & {*their_ids} and not any(
            attempt(their_browser, request)[0] < 400 for request in as_owner.of(route)
        ):
            never_succeeded.add(route)

    assert not faults, "\n".join([*faults, *never_succeeded])
    assert never_succeeded == NEVER_SUCCEEDS, never_succeeded
    assert browser.post("/settings/model/").status_code == 403
    assert WORD not in json.dumps([call.body for call in scripted.calls])
