"""Read the answer of `/audio/transcriptions`, and judge as Whisper does whether anybody spoke."""

import math
from typing import Any

from .base import Problem, ProviderError, Transcript


def is_speech(no_speech_probability: float, mean_log_probability: float) -> bool:
    """Doubt that there is speech is overruled only by words that the model is sure of."""
    return no_speech_probability < 0.6 or mean_log_probability > -0.5


def parse(answer: Any) -> Transcript:
    if not isinstance(answer, dict) or not isinstance(answer.get("text"), str):
        raise ProviderError(Problem.REFUSED, "That is no transcript. Does the address end in /v1?")
    segments = answer.get("segments") or []
    spoken = [
        each for each in segments if is_speech(each.get("no_speech_prob") or 0, each.get("avg_logprob") or 0)
    ]
    text = answer["text"] if spoken == segments else " ".join(each["text"] for each in spoken)
    seconds = float(answer.get("duration") or 0)
    return Transcript(text, seconds if 0 < seconds < math.inf else None)
