"""Exports as people really save them, and files that are no export."""

import io
import json
import tracemalloc
import zipfile
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.archive.importer import import_archive
from conversations.archive.report import Report
from conversations.archive.sources import bundle, decoding
from conversations.limits import MEGABYTE
from pippa.errors import Refusal, TooLarge
from tests.support.exports import chatgpt, jsonl, log_records, picture, said, zipped
from tests.support.log_contents import all_exchanges, attached_files, turns, visible

pytestmark = pytest.mark.any_database

QUESTION, ANSWER = "제주도에 갈까?\n언제?", "좋아, 5월에 가자."
EXPECTED = [("여행", [(QUESTION, ANSWER)])]
TEXTS = {
    "log": jsonl(log_records("여행", (QUESTION, ANSWER)), ensure_ascii=False).decode(),
    "chatgpt": json.dumps([chatgpt("여행", QUESTION, ANSWER)], ensure_ascii=False, indent=2),
}
JSON = st.recursive(
    st.none() | st.text('"\\{}[],한😀 '),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('"}\\'), inner),
    max_leaves=8,
)


@pytest.mark.parametrize("form", TEXTS)
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("utf-32", "\n")],
)
def test_any_editors_encoding_and_line_ends_read_the_same(run_import, account, form, encoding, line_end):
    run_import(TEXTS[form].replace("\n", line_end).encode(encoding))

    assert all_exchanges(account) == EXPECTED


def test_korean_after_a_long_stretch_of_ascii_is_still_read(run_import, account):
    run_import(b" " * (MEGABYTE - 101) + TEXTS["chatgpt"].encode(), "chats.json")

    assert all_exchanges(account) == EXPECTED


@pytest.mark.parametrize("form", TEXTS)
def test_a_file_in_a_code_page_is_refused_with_the_remedy(run_import, account, form):
    with pytest.raises(Refusal, match=r"chats\.json is not Unicode text\. Save it as UTF-8"):
        run_import(TEXTS[form].encode("cp949"), "chats.json")

    assert all_exchanges(account) == []


def test_an_import_stopped_by_a_code_page_far_into_the_file_is_finished_by_the_mended_one(
    run_import, account
):
    early = json.dumps(chatgpt("Early", "q", "a"))
    text = f"[{early},{' ' * MEGABYTE}{TEXTS['chatgpt'][1:]}"
    with pytest.raises(Refusal, match="Save it as UTF-8"):
        run_import(text.encode("cp949"), "chats.json")
    run_import(text.encode(), "chats.json")

    assert sorted(all_exchanges(account)) == [("Early", [("q", "a")]), *EXPECTED]


@pytest.mark.any_database
@settings(max_examples=60)
@given(st.text(min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_is_never_taken_for_another_encoding(text, encoding):
    saved = json.dumps([{"text": text}], ensure_ascii=False)
    member = in_memory(saved.encode(encoding))

    assert b"".join(decoding.as_utf8(member)) == saved.encode()


def in_memory(content):
    return bundle.Member(PurePosixPath("export.json"), len(content), lambda: io.BytesIO(content))


@pytest.mark.any_database
@settings(max_examples=60)
@given(st.lists(st.dictionaries(st.just("k"), JSON), max_size=3), st.integers(1, 9))
def test_conversations_are_split_apart_wherever_the_chunks_fall(items, size):
    data = json.dumps(items, ensure_ascii=False).encode()

    pieces = decoding.objects(data[start : start + size] for start in range(0, len(data), size))

    assert [json.loads(piece.data) for piece in pieces] == items


def unpacked():
    pointer = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-A1"}
    chat = chatgpt("여행", said("user", pointer, QUESTION, content_type="multimodal_text"), ANSWER)
    return {"conversations.json": json.dumps([chat]).encode(), "file-A1-사진.png": picture()}


@pytest.mark.parametrize("separator", ["/", "\\"])
def test_a_zip_made_again_by_the_finder_or_windows_reads_the_same(run_import, account, separator):
    members = {"내보내기 2/": b"", "내보내기 2/.DS_Store": b"\0"}
    for name, content in unpacked().items():
        members |= {f"내보내기 2/{name}": content, f"__MACOSX/내보내기 2/._{name}": b"\0\5\x16\7"}

    run_import(zipped({name.replace("/", separator): content for name, content in members.items()}))

    assert all_exchanges(account) == EXPECTED
    assert attached_files(turns(visible(account)[0])[0]) == [("file-A1.png", picture())]


def test_the_folder_that_a_browser_unpacked_reads_the_same(account, tmp_path):
    for name, content in unpacked().items():
        (tmp_path / name).write_bytes(content)

    import_archive(account, tmp_path, report := Report(), lambda fraction: None)

    assert (all_exchanges(account), report.files) == (EXPECTED, 1)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (picture(), "not an export"),
        (b'[{"colour": "red"}]', "not an export"),
        (zipped({**unpacked(), "conversations-001.json": b"Access denied"}), "conversations-001.json is not"),
        (zipped({}), "not an export"),
        (zipped({"holiday.png": picture()}), "not an export"),
        (zipped(unpacked())[:-40], "damaged or cut short"),
        (zipped({"a.docx": zipped({"word/a.xml": b""})}, zipfile.ZIP_STORED)[:-40], "damaged or cut short"),
        (zipped(unpacked(), zipfile.ZIP_STORED).replace(b"mapping", b"mopping"), "damaged or cut short"),
        (zipped(unpacked(), zipfile.ZIP_BZIP2), "unusual compression"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_imported_says_why(run_import, account, content, said):
    with pytest.raises(Refusal, match=said):
        run_import(content)

    assert not account.conversations.exists()


def test_an_export_without_conversations_is_no_error(run_import):
    assert run_import(zipped({"conversations.json": []})).summary == ["Nothing new"]


@pytest.mark.parametrize("lost", [1, 30])
def test_a_download_cut_short_gives_its_whole_conversations_and_says_so(run_import, account, lost):
    whole = json.dumps([chatgpt("First", "q", "a"), chatgpt("Second", "q", "a")]).encode()

    with pytest.raises(Refusal, match="cut short"):
        run_import(whole[:-lost])

    assert [title for title, _ in all_exchanges(account)] == (["First", "Second"] if lost == 1 else ["First"])


@pytest.mark.parametrize("nested", [False, True])
def test_a_zip_that_expands_too_far_is_refused_before_anything_is_read(
    run_import, account, monkeypatch, nested
):
    monkeypatch.setattr(bundle, "ALWAYS_UNPACKED_BYTES", MEGABYTE)
    swollen = zipped({"conversations.json": TEXTS["chatgpt"].encode() + b" " * 8 * MEGABYTE})

    with pytest.raises(TooLarge, match="500 times"):
        run_import(zipped({"inner.zip": swollen}) if nested else swollen)

    assert not account.conversations.exists()


def test_an_export_past_the_stated_size_is_refused(run_import, monkeypatch):
    monkeypatch.setattr(bundle, "UNPACKED_BYTES", 100)

    for content in (TEXTS["log"].encode(), zipped(unpacked())):
        with pytest.raises(TooLarge, match="32 GB"):
            run_import(content)


def test_a_conversation_or_a_file_past_its_limit_costs_only_itself(run_import, account, monkeypatch):
    monkeypatch.setattr(decoding, "RECORD_BYTES", MEGABYTE)
    monkeypatch.setattr("conversations.limits.ATTACHMENT_BYTES", 10)
    huge = json.dumps([chatgpt("Huge", "word " * MEGABYTE)]).encode()

    report = run_import(zipped({"conversations-000.json": huge, **unpacked()}))

    assert all_exchanges(account) == EXPECTED
    assert report.names == {"too_long": ["Huge"], "too_large": ["file-A1.png (여행)"]}


@pytest.mark.slow
def test_memory_follows_the_largest_conversation_and_not_the_export(account, tmp_path):
    path = tmp_path / "conversations.json"
    path.write_text(
        json.dumps([chatgpt(str(number), "q", "a", padding="x" * MEGABYTE) for number in range(30)])
    )

    tracemalloc.start()
    import_archive(account, path, report := Report(), lambda fraction: None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert report.new == 30
    assert peak < 15 * MEGABYTE
