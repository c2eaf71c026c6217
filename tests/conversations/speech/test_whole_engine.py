"""A voice note from the terminal, through a running engine, to its answer."""

from tests.support.terminal import Terminal


def test_the_terminal_sends_a_voice_note_and_says_what_was_heard(new_engine, note, tmp_path):
    engine = new_engine(PIPPA_SPEECH_MODEL="openai:whisper").start()
    engine.model.transcribe = lambda sound: "What is the time?"
    (tmp_path / "note.webm").write_bytes(note)
    done = Terminal(tmp_path, engine.person()).run("ask", "--voice-note", "note.webm")

    assert (done.stdout, "I heard: What is the time?" in done.stderr) == ("Here is my answer.\n", True)
    assert engine.model.calls[0].question.endswith("What is the time?")
