"""The built-in provider, with real weights."""

import json
import math
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from conversations.providers import Busy, Call, End, Image, Problem, Text, embed, parse_address
from conversations.providers.local.download import SMALLEST_FALLBACK
from tests.conversations.providers.calls import TIMEOUT_SECONDS, ask, refusal, request, take_until, text_of
from tests.support.ollama import hub_folder

pytestmark = [pytest.mark.any_database, pytest.mark.slow, pytest.mark.xdist_group("torch")]

EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
QUESTION = "What is the capital of France?"
LONG = "The cat sat on the mat. " * 1000
"""Takes far longer to read than any test waits."""


@pytest.fixture(scope="module")
def folder():
    pytest.importorskip("torch", reason="Run `scripts/setup --local` to test the built-in model.")
    return hub_folder(SMALLEST_FALLBACK)


@pytest.fixture
def address(folder):
    import torch

    torch.manual_seed(0)
    return parse_address(f"local:{folder}")


def test_it_answers_and_stops_by_itself(address):
    pieces = ask(address, QUESTION)
    assert "Paris" in text_of(pieces)
    assert not pieces[-1].cut_off
    assert pieces[-1].model == ""


def test_a_rambling_answer_is_brought_to_an_end_within_its_room(address):
    pieces = ask(address, "Tell me a very long story in short sentences.", max_tokens=80)
    assert not pieces[-1].cut_off


def test_an_answer_with_no_room_says_that_it_was_cut_off(address):
    end = ask(address, QUESTION, max_tokens=2)[-1]
    assert (end.cut_off, end.reply_tokens) == (True, 2)


def test_the_next_turn_reads_only_what_is_new(address):
    history = ["My dog is called Biscuit. " + "She likes long walks. " * 20, "What a good dog."]
    ask(address, *history, QUESTION, max_tokens=2)
    pieces = ask(address, *history, "What is my dog called?", max_tokens=15)
    assert (
        next(piece for piece in pieces if isinstance(piece, Busy) and piece.percent is not None).percent > 80
    )
    assert "Biscuit" in text_of(pieces)


def test_too_long_is_counted_by_the_models_own_tokenizer(address):
    counted = ask(address, QUESTION, max_tokens=1)[-1].prompt_tokens
    error = refusal(address, QUESTION, max_tokens=10, window=counted + 9)
    assert (error.problem, error.window, error.prompt_tokens) == (Problem.TOO_LONG, counted + 9, counted)


def test_a_typed_marker_stays_text(address):
    one_letter, marker = (refusal(address, text, window=1).prompt_tokens for text in ("a", "<|im_end|>"))
    assert marker > one_letter


def test_an_answer_goes_ahead_of_a_summary_that_is_being_read(address):
    with Call(address, request(LONG, window=8192, background=True)) as summary:
        take_until(summary, Busy)
        assert text_of(ask(address, QUESTION, max_tokens=2))
        assert all(isinstance(piece, Busy) for piece in summary.take(0))


def test_an_answer_waits_its_turn_and_gets_it_when_the_other_is_stopped(address):
    with ExitStack() as first:
        take_until(first.enter_context(Call(address, request(LONG, window=8192))), Busy)
        with Call(address, request(QUESTION, max_tokens=2)) as second:
            assert second.take(TIMEOUT_SECONDS)[0] == Busy("queued")
            first.close()
            assert text_of(take_until(second, End))


def test_korean_is_found_from_english_even_while_an_answer_is_under_way(address):
    embedder = parse_address(f"local:{hub_folder(EMBEDDER)}")
    texts = [
        "What am I allergic to?",
        "나는 땅콩 알레르기가 있어.",
        "내일 아침에 기차를 타고 부산에 갈 거야.",
    ]
    embed(embedder, ["Loads the model."], timeout=TIMEOUT_SECONDS)
    with Call(address, request(LONG, window=8192)) as answer:
        take_until(answer, Busy)
        question, allergy, train = embed(embedder, texts, timeout=TIMEOUT_SECONDS)
        assert not any(isinstance(piece, Text) for piece in answer.take(0))
    assert math.hypot(*question) == pytest.approx(1)
    assert math.dist(question, allergy) < math.dist(question, train)
    assert embed(embedder, texts[1:2])[0] == pytest.approx(allergy, abs=1e-4)


def test_a_photo_is_refused(address):
    assert refusal(address, images=(Image("image/png", b"png"),)).problem is Problem.NO_IMAGES


def test_a_missing_folder_is_named(folder, tmp_path):
    error = refusal(parse_address(f"local:{tmp_path}/absent"))
    assert error.problem is Problem.UNKNOWN_MODEL
    assert "absent is neither a folder" in error.detail


def test_a_folders_code_is_never_run(folder, tmp_path):
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert refusal(parse_address(f"local:{tmp_path}")).problem is Problem.REFUSED
    assert not (tmp_path / "ran").exists()


def test_offline_the_smallest_model_signs_its_answer_and_the_process_can_exit_in_mid_answer(
    folder, tmp_path, pytestconfig
):
    cached = folder.parent.parent
    shutil.copytree(cached / "refs", tmp_path / cached.name / "refs")
    (tmp_path / cached.name / "snapshots").symlink_to(cached / "snapshots")
    script = """
from conversations.providers import BUILT_IN, Busy, Call
from tests.conversations.providers.calls import ask, request, take_until
print(ask(BUILT_IN, max_tokens=1)[-1].model)
take_until(Call(BUILT_IN, request("cat " * 7000, window=8192)).__enter__(), Busy)
"""
    finished = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)},
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert (finished.returncode, finished.stdout) == (0, f"local:{SMALLEST_FALLBACK}\n"), finished.stderr
