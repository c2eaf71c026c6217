import random
import uuid
import zipfile
from io import BytesIO

import pytest
from PIL import Image

from conversations import log
from conversations.attachments import notices, readers
from conversations.log import files
from conversations.models import Job
from tests.support import samples
from tests.support.in_process import run_jobs

pytestmark = [pytest.mark.any_database, pytest.mark.slow]

NOTE = "사물함 번호\n  4821 입니다."


@pytest.fixture
def read(account):
    def read(name, content):
        attachment = log.store_attachment(account, uuid.uuid4(), [content], name=name)[0]
        run_jobs("read")
        attachment.refresh_from_db()
        assert files.path(attachment.file_key).read_bytes() == content
        return attachment

    return read


def picture_of(attachment):
    return Image.open(BytesIO(files.picture_path(attachment.file_key).read_bytes()))


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp949", "\r\n")]
)
def test_text_reads_the_same_however_it_was_saved(read, encoding, line_end):
    assert read("note.txt", f"{NOTE}\n".replace("\n", line_end).encode(encoding)).text == NOTE


@pytest.mark.parametrize(
    ("note", "encoding"),
    [
        ("25°C", "utf-8"),
        ("\x1b[31mred\x1b[0m", "utf-8"),
        ("우유, 계란, 두부", "cp949"),
        ("It’s fine", "cp1252"),
        ("会議は三時です。", "cp932"),
    ],
)
def test_a_note_of_a_few_words_is_not_misread(read, note, encoding):
    assert read("note.txt", note.encode(encoding)).text == note


def test_a_note_that_begins_like_a_picture_is_a_note(read):
    assert read("car.txt", b"BMW service is due in March.").text == "BMW service is due in March."


@pytest.mark.parametrize(("kind", "name"), [("HEIF", "a.heic"), ("HEIF", "a.jpg"), ("JPEG", "a.jpg")])
def test_a_photo_goes_upright_downsized_and_without_its_location(read, kind, name):
    photo = samples.sideways_photo(kind)
    assert b"Secret place" in photo
    attachment = read(name, photo)
    picture = picture_of(attachment)
    assert (picture.format, picture.size) == ("JPEG", (320, 1280))
    assert picture.getpixel((160, 100))[0] > 200 > picture.getpixel((160, 1100))[0]
    assert not picture.getexif()
    assert b"Secret place" not in files.picture_path(attachment.file_key).read_bytes()


@pytest.mark.parametrize(("mode", "colour", "level"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 0x8000, 128)])
def test_transparent_and_deep_pictures_keep_their_look(read, mode, colour, level):
    attachment = read("a.png", samples.saved(Image.new(mode, (8, 8), colour).save, "PNG"))
    assert picture_of(attachment).getpixel((4, 4)) == (level,) * 3


@pytest.mark.parametrize("encryption", [{}, {"user_password": ""}])
def test_a_pdf_is_read_by_page(read, encryption):
    assert (
        read("a.pdf", samples.pdf("One", "", "Three", **encryption)).text
        == "[Page 1]\nOne\n\n[Page 3]\nThree"
    )


def test_a_word_file_is_read_as_it_shows(read):
    text = read("lease.docx", samples.word_file()).text
    assert text == "The rent is 740\nDeposit | 1,480\nSigned.\n\n임대차 계약서"


def other_zip(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("holiday/notes.xml", "<notes/>")


@pytest.mark.parametrize(
    ("problem", "make"),
    [
        ("damaged", lambda: samples.sideways_photo("JPEG")[:2000]),
        ("damaged", lambda: samples.word_file()[:2000]),
        ("empty", lambda: b""),
        ("locked", lambda: samples.pdf("One", user_password="secret")),
        ("no_text", lambda: samples.pdf("")),
        ("old_format", lambda: b"HWP Document File V3.00 \x1a\1\2\3\4\5"),
        ("too_heavy", lambda: samples.saved(Image.new("1", (16_000, 16_000)).save, "PNG")),
        ("unknown_kind", lambda: samples.saved(other_zip)),
        ("unknown_kind", lambda: random.Random(1).randbytes(4000)),
    ],
)
def test_a_file_that_cannot_be_read_is_kept_and_says_why(read, problem, make):
    attachment = read("file", make())
    assert (attachment.reading, attachment.problem) == ("unreadable", problem)
    assert notices.explain(problem).endswith(".")


def test_a_very_long_file_is_read_in_part_and_says_so(read):
    attachment = read("log.txt", b"Nothing happened today.\n" * 100_000)
    assert (len(attachment.text), attachment.problem) == (readers.MOST_CHARACTERS, "partly_read")


def test_a_fault_of_the_machine_is_not_blamed_on_the_file(account):
    attachment = log.store_attachment(account, uuid.uuid4(), [b"Words"], name="a.txt")[0]
    files.path(attachment.file_key).unlink()
    run_jobs("read")
    attachment.refresh_from_db()
    assert attachment.reading == "waiting"
    assert "FileNotFoundError" in Job.objects.get(kind="read").error
