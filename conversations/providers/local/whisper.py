"""Transcribe up to 30 seconds of 16 kHz mono WAV with a local Whisper model."""

import io
import wave
from pathlib import Path
from typing import Any

import torch
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration
from transformers.utils import logging

from ..transcripts import is_speech
from .weights import load

TOKENS_PER_SECOND = 16
"""More than anyone speaks. It ends the loops that Whisper falls into."""


class Whisper:
    def __init__(self, folder: Path) -> None:
        self._model, self._tokenizer = load(folder, WhisperForConditionalGeneration)
        self._features = WhisperFeatureExtractor.from_pretrained(folder, local_files_only=True)
        self._config = self._model.generation_config
        # It warns of its own defaults at every call.
        logging.get_logger("transformers.generation").setLevel(logging.ERROR)

    @torch.inference_mode()
    def transcribe(self, wav: bytes) -> str:
        with wave.open(io.BytesIO(wav)) as file:
            rate, frames = file.getframerate(), bytearray(file.readframes(file.getnframes()))
        samples = torch.frombuffer(frames, dtype=torch.int16) / 2**15
        features = self._features(samples.numpy(), sampling_rate=rate, return_tensors="pt").input_features
        # Encoding is most of the work, so it is done once, for the language and for the words.
        encoded = self._model.get_encoder()(features)
        start = torch.tensor([[self._config.decoder_start_token_id]])
        first = self._model(encoder_outputs=encoded, decoder_input_ids=start).logits[0, 0].softmax(-1)
        written = self._model.generate(
            encoder_outputs=encoded,
            max_new_tokens=min(round(TOKENS_PER_SECOND * (len(samples) / rate + 1)), 440),
            return_dict_in_generate=True,
            output_scores=True,
            **self._language(first),
        )
        scores = self._model.compute_transition_scores(
            written.sequences, written.scores, normalize_logits=True
        )
        no_speech = first[self._config.no_timestamps_token_id - 1]
        text: str = self._tokenizer.decode(
            written.sequences[0], skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text if is_speech(float(no_speech), float(scores.mean())) else ""

    def _language(self, first_token: Any) -> dict[str, str]:
        if not self._config.is_multilingual:
            return {}
        tokens = self._config.lang_to_id
        return {"task": "transcribe", "language": max(tokens, key=lambda name: first_token[tokens[name]])}
