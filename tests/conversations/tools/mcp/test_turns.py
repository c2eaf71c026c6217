"""What a server returns reaches the model through a whole turn."""

import base64
import io

import pytest
from PIL import Image

from conversations import answering
from tests.support.in_process import fresh
from tests.support.mcp_server import SEND_NOTE
from tests.support.model_script import Script, Use

# An outside tool runs on a thread of its own, which must see the test's rows.
pytestmark = [pytest.mark.any_database, pytest.mark.django_db(transaction=True), pytest.mark.slow]


@pytest.fixture
def answer(scripted, mcp, program):
    """`answer(arguments)`: have the model call `send_note`, and return the step and the next request."""

    def run(arguments=None):
        mcp.check()
        mcp.choose(send_note="always")
        scripted.queue(Script([Use("notes__send_note", arguments or {"text": "hi"})]), "Done.")
        answering.answer_pending(mcp.context.turn.conversation_id)
        turn = fresh(mcp.context.turn)
        assert turn.reply.text == "Done."
        return turn.steps.get(), scripted.calls[1]

    return run


@pytest.mark.parametrize(("is_error", "status"), [(False, "done"), (True, "failed")])
def test_five_megabytes_are_cut_and_the_model_is_told(program, answer, is_error, status):
    program.answer({"type": "text", "text": "word " * 1_000_000}, isError=is_error)
    step, request = answer()
    assert (step.status, len(step.result) < 100_000, len(request.results[0]) < 100_000) == (
        status,
        True,
        True,
    )
    assert "The rest is left out" in request.results[0]


def test_a_picture_is_shown_to_the_model(program, answer):
    Image.new("RGB", (8, 8), "red").save(png := io.BytesIO(), "PNG")
    program.answer(
        {"type": "image", "mimeType": "image/png", "data": base64.b64encode(png.getvalue()).decode()}
    )
    step, request = answer()
    assert (step.picture_count, len(request.images)) == (1, 1)


@pytest.mark.parametrize(
    "text", [{"$ref": "#/$defs/Text"}, {"$ref": "#/$defs/Missing"}, {"type": "string", "pattern": r"\p{L}"}]
)
def test_a_schema_with_references_or_faults_costs_nothing(program, answer, text):
    schema = {"type": "object", "properties": {"text": text}, "$defs": {"Text": {"type": "string"}}}
    program.set(tools=[SEND_NOTE | {"inputSchema": schema}])
    step, request = answer()
    assert (step.status, len(program.calls)) == ("done", 1)
    assert "$ref" not in str(request.tools)


def test_a_crash_is_an_unknown_outcome_and_the_turn_is_still_answered(program, answer):
    program.crash()
    assert (answer()[0].status, len(program.calls)) == ("unknown", 1)
