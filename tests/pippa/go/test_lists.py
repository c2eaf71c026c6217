"""Forks, titles and search results on the phone, and what it says beside a turn."""

from playwright.sync_api import expect

from tests.pippa.go.network import ANSWER_STREAM, CREATE
from tests.support.browser import assert_accessible
from tests.support.model_server import STALL, Script
from tests.support.person import new_id


def fork(person, conversation_id):
    origin = {"conversation_id": conversation_id, "before_seq": 2}
    return person.call("POST", "/api/conversations", {"id": new_id(), "fork_of": origin})["id"]


def test_forks_are_marked_in_the_list_and_deleted_only_on_request(phone, engine, person):
    original = engine.import_conversation(person, [("One", "A"), ("Two", "B")], title="Trip")
    first, second = fork(person, original), fork(person, original)
    phone.go_to(f"#c={first}")
    expect(phone.questions).to_have_text(["One"])
    phone.tap("Conversations")
    expect(phone.sheet.locator(".rows a small")).to_have_text(["Fork", "Fork"])
    expect(phone.sheet.locator(f"a[href='#c={original}']")).not_to_contain_text("Fork")
    phone.tap("Close", "Conversation options", "Delete")
    expect(phone.sheet.get_by_role("listitem")).to_contain_text(["Trip · Original", "Fork"])
    assert_accessible(phone.page)
    phone.confirm("Delete")
    assert {each["id"] for each in person.call("GET", "/api/conversations")["results"]} == {original, second}

    phone.page.locator(f"#recent a[href='#c={original}']").tap()
    expect(phone.questions).to_have_count(2)
    phone.tap("Conversation options", "Delete")
    phone.page.get_by_label("Delete them too").check()
    phone.confirm("Delete")
    assert person.call("GET", "/api/conversations")["results"] == []


def test_erasing_a_turn_offers_to_clear_an_imported_title(phone, engine, person):
    conversation_id = engine.import_conversation(person, [("My PIN is 4417", "Noted.")], title="PIN 4417")
    phone.go_to(f"#c={conversation_id}")
    phone.tap("More", "Erase")
    expect(phone.sheet).to_contain_text("yours to erase")
    phone.tap("Erase")
    expect(phone.sheet).to_contain_text("Clear the title too?")
    phone.confirm("Clear the title")

    expect(phone.page.get_by_role("heading", level=1)).not_to_contain_text("4417")
    assert "4417" not in person.conversation(conversation_id)["title"]


def test_a_rename_or_an_edit_to_spaces_is_refused(phone, network):
    phone.ask("Hello")
    network.requests.clear()
    for opening, field, verb in (
        (("Conversation options", "Rename"), "Title", "Save"),
        (("More", "Ask it differently"), "Question", "Ask in a fork"),
    ):
        phone.tap(*opening)
        phone.page.get_by_role("textbox", name=field).fill(" \u3000 ")
        phone.tap(verb)
        expect(phone.sheet.get_by_role("alert")).to_contain_text("only spaces")
        phone.tap("Close")
    assert network.seen(f"PATCH|{CREATE}") == []


def test_search_gives_more_on_request_and_finds_titles(phone, engine, person):
    engine.import_conversation(person, [(f"Ferry {n}", "Yes.") for n in range(45)], title="Mortgage")
    phone.until(lambda: len(person.call("GET", "/api/search?q=ferry&limit=50")["results"]) == 45)
    rows = phone.page.locator(".excerpt")
    phone.tap("Conversations")
    phone.page.get_by_role("searchbox").fill("ferry")
    for shown in (20, 40):
        expect(rows).to_have_count(shown)
        phone.tap("Show more")
    expect(rows).to_have_count(45)
    expect(phone.page.get_by_role("button", name="Show more")).to_have_count(0)

    phone.page.get_by_role("searchbox").fill("mortgage")
    expect(rows.locator("mark")).to_have_text(["Mortgage"])


def test_the_end_of_an_older_window_is_not_offered_regenerate(phone, engine, person):
    conversation_id = engine.import_conversation(person, [(f"Q{n}", f"A{n}") for n in range(1, 61)])
    phone.go_to(f"#c={conversation_id}&turn=2")
    expect(phone.questions.last).to_have_text("Q20")
    regenerate = phone.page.get_by_role("button", name="Regenerate")
    expect(regenerate).to_have_count(0)
    phone.tap("Go to the latest")
    expect(regenerate).to_have_count(1)


def test_a_question_shows_every_character_and_its_files_say_what_was_not_read(phone):
    typed = "What is 2*3*4? And __init__.py?\n  C:\\Users\\me\\_x &amp; <i>"
    prices = ("상품,가격\n" + "사과 한 상자,9300원\n" * 20).encode("cp949")
    phone.attach(
        {"name": "broken.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.4 and no more"},
        {"name": "prices.csv", "mimeType": "text/csv", "buffer": prices},
    )
    expect(phone.page.locator("#tray li")).to_have_count(2)
    phone.ask(typed)

    assert phone.questions.inner_text() == typed
    broken, guessed = phone.person.turns(phone.conversation_id)[0]["attachments"]
    notes = [f"broken.pdf: {broken['problem']}", f"prices.csv: {guessed['notice']}"]
    expect(phone.turns.locator(".file-notes p")).to_have_text(notes)


def test_the_engines_word_that_the_model_is_slow_is_shown_with_stop(phone, network, engine):
    engine.model.queue(Script([STALL]))
    network.spoil(ANSWER_STREAM, (200, 'event: activity\ndata: {"sentence": "The model is slow."}\n\n'))
    phone.send("Anyone there?")

    expect(phone.waiting).to_contain_text("The model is slow.")
    phone.tap("Stop")
    expect(phone.log).to_contain_text("I stopped here.")
