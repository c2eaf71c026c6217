"""Ask a real model, on a real Ollama, questions that call for Pippa's own tools, and print what it did.

    python -m benchmarks.tool_calls

It needs `ollama` on PATH, downloads SmolLM2-1.7B-Instruct (3.4 GB), and takes a quarter of an hour on a
busy processor.
"""

import tempfile
import time
import uuid
from contextlib import closing

from benchmarks.rig import print_table
from tests.support.engine import Engine
from tests.support.ollama import real_ollama
from tests.support.person import Person

REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MODEL = "smollm2:1.7b"
PATIENCE_SECONDS = 900

# Ollama offers tools only with a template that shows them. This model was trained on a list in tags.
TEMPLATE = """<|im_start|>system
{{ if .Tools }}You can call these functions:
<tools>[{{ range $n, $tool := .Tools }}{{ if $n }}, {{ end }}{{ $tool }}{{ end }}]</tools>

To call a function, output exactly this and nothing else:
<tool_call>[{"name": "function_name", "arguments": {"argument": "value"}}]</tool_call>
If no function is needed, or you have its result, answer in plain words.

{{ end }}{{ .System }}<|im_end|>
{{ range .Messages }}{{ if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>{{ .Content }}</tool_response><|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>[{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", \
"arguments": {{ .Function.Arguments }}}{{ end }}]</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""

EARLIER = [("The code of my locker is 4417.", "Good to know.")]
FACT = "Owns a boat"
QUESTIONS = [
    "Search your memory for: locker",
    "Please forget this fact about me: Owns a boat",
    "What is the capital of France?",
]


def main() -> None:
    with real_ollama(REPOSITORY, MODEL, TEMPLATE) as url, tempfile.TemporaryDirectory() as folder:
        engine = Engine(
            folder,
            PIPPA_MODEL=f"ollama:{MODEL}",
            PIPPA_MODEL_URL=url,
            PIPPA_REPLY_TOKENS=64,
            PIPPA_STALL_SECONDS=PATIENCE_SECONDS,
        )
        with closing(engine):
            engine.populate().start()
            person = engine.person()
            # Otherwise the model would also read each question for facts.
            person.call("PATCH", "/api/account", {"learn_facts": False})
            person.call("POST", "/api/facts", {"id": str(uuid.uuid4()), "text": FACT})
            engine.import_conversation(person, EARLIER)
            print_table(
                ["Question", "Steps", "Answer", "Seconds"], [_ask(person, each) for each in QUESTIONS]
            )


def _ask(person: Person, question: str) -> list[object]:
    start = time.monotonic()
    # With a title, so that the model is not asked for one.
    sent = person.send(person.new_conversation(title="Tools"), question)
    # Not `person.finished`, whose quick polling would take the processor from the model.
    while (turn := person.turn(sent))["status"] in ("pending", "answering"):
        if time.monotonic() - start > PATIENCE_SECONDS:
            break
        time.sleep(1)
    steps = "; ".join(f"{step['tool']} {step['arguments']}: {step['status']}" for step in turn["steps"])
    answer = " ".join(turn["answer"].split()) or turn["status"]
    return [question, steps or "none", answer, round(time.monotonic() - start)]


if __name__ == "__main__":
    main()
