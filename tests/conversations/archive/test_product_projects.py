"""Other products' projects and folders, and conversations that they kept apart."""

from itertools import permutations

import pytest

from conversations import log, reading
from conversations.facts import suggestions
from conversations.log import files, projects
from tests.support.exports import chatgpt, claude, id_of, open_webui, zipped
from tests.support.log_contents import visible

GARDEN = {
    "uuid": id_of("Garden"),
    "name": "Garden",
    "description": "The allotment",
    "prompt_template": "Answer as a gardener.",
    "docs": [
        {"filename": "beds.md", "content": "Bed 2: leeks"},
        {"filename": "plan.pdf", "content": "North"},
    ],
}
PARTS = {
    "conversations-000.zip": {
        "conversations.json": [claude("Leeks", "q", "a") | {"project_uuid": GARDEN["uuid"]}]
    },
    "memories-000.zip": {"memories/me.json": {"project_memories": {GARDEN["uuid"]: "The soil is clay."}}},
    "projects-000.zip": {f"projects/{GARDEN['uuid']}.json": GARDEN},
}


def described(account):
    return [
        (
            project.name,
            project.instructions,
            [(each.name, files.path(each.file_key).read_text()) for each in project.attachments],
            [each.title for each in visible(account) if each.project == project],
        )
        for project in reading.projects(account)
    ]


WHOLE = [
    ("Garden", "Answer as a gardener.", [("beds.md", "Bed 2: leeks"), ("plan.pdf.txt", "North")], ["Leeks"])
]


def test_claudes_projects_come_with_instructions_and_files_and_the_rest_is_named(run_import, account):
    starter = {"uuid": "s", "name": "How to use Claude", "is_starter_project": True, "docs": []}
    listed = [GARDEN, starter, {"uuid": "b", "name": "Broken", "docs": 7}]

    report = run_import(zipped(PARTS["conversations-000.zip"] | {"projects.json": listed}))

    assert described(account) == WHOLE
    assert report.summary == ["1 new conversation", "1 turn", "2 files", "1 project"]
    assert [note.names for note in report.notes] == [
        ["How to use Claude"],
        ["Broken (projects.json)"],
        ["description: 1"],
    ]


@pytest.mark.any_database
@pytest.mark.parametrize("order", [*permutations(PARTS), None])
def test_claudes_zips_give_the_same_in_any_order_or_all_in_one(run_import, account, order):
    zips = {name: zipped(members) for name, members in PARTS.items()}
    exports = {name: zips[name] for name in order} if order else {"all.zip": zipped(zips)}

    for name, content in exports.items():
        run_import(content, name)

    assert described(account) == WHOLE
    assert [(each.text, each.project_name) for each in suggestions.waiting(account)] == [
        ("The soil is clay.", "Garden")
    ]
    assert {run_import(content, name).summary[0] for name, content in exports.items()} == {"Nothing new"}


def test_accepted_notes_join_their_projects_instructions_once_it_is_here(run_import, account, api):
    run_import(zipped(PARTS["memories-000.zip"]))
    decision = {"accept": [suggestions.waiting(account).get().public_id]}

    early = api.post("/api/suggestions/decisions", decision, format="json")
    run_import([GARDEN])
    api.post("/api/suggestions/decisions", decision, format="json")

    assert (early.status_code, early.json()["error"]["code"]) == (409, "project_missing")
    assert described(account)[0][1] == "Answer as a gardener.\n\nThe soil is clay."


def test_what_the_person_changed_in_a_project_stays_and_new_instructions_are_offered(run_import, account):
    run_import([GARDEN])
    [project] = reading.projects(account)
    projects.update_project(account, project.public_id, name="Plot", instructions="Mine.", attachments=[])

    again = run_import([GARDEN])
    run_import([GARDEN | {"prompt_template": "Answer in verse."}])

    assert (again.summary, described(account)) == (["Nothing new"], [("Plot", "Mine.", [], [])])
    assert [each.text for each in suggestions.waiting(account)] == ["Answer in verse."]


@pytest.mark.parametrize(("product", "field"), [(chatgpt, "gizmo_id"), (open_webui, "folder_id")])
def test_conversations_that_share_an_id_share_a_project_for_the_person_to_name(
    run_import, account, product, field
):
    keys = {"A": "g-p-1", "B": "g-p-2", "C": "g-p-1", "D": None}

    report = run_import([product(title, "q", "a", **{field: key}) for title, key in keys.items()])

    assert sorted(titles for *_, titles in described(account)) == [["A", "C"], ["B"]]
    assert sorted(report.names["unnamed_projects"]) == sorted(name for name, *_ in described(account))


def test_a_conversation_is_placed_and_kept_apart_once_and_then_left_as_the_person_sets_it(
    run_import, account
):
    run_import([chatgpt("Chat", "q", "a")])
    later = [chatgpt("Chat", "q", "a", gizmo_id="g-p-1", is_do_not_remember=True)]

    report = run_import(later)
    [placed] = visible(account)
    log.update_conversation(account, placed.public_id, project_id=None, kept_apart=False)
    run_import(later)

    assert (report.extended, bool(placed.project), placed.kept_apart) == (1, True, True)
    assert [(each.project, each.kept_apart) for each in visible(account)] == [(None, False)]


def test_a_deleted_project_stays_deleted(run_import, account):
    run_import([GARDEN])
    projects.delete_project(account, GARDEN["uuid"])

    report = run_import(zipped({name: zipped(members) for name, members in PARTS.items()}))

    assert (described(account), report.names["deleted_projects"]) == ([], ["Garden"])
    assert ([each.project for each in visible(account)], list(suggestions.waiting(account))) == ([None], [])


def test_deleting_a_project_erases_the_notes_that_were_waiting_for_it(run_import, account):
    run_import(zipped(PARTS["projects-000.zip"] | PARTS["memories-000.zip"]))
    assert suggestions.waiting(account).count() == 1
    projects.delete_project(account, GARDEN["uuid"])
    assert list(account.suggestions.values_list("status", "text")) == [("declined", "")]
