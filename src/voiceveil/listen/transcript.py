"""The English words in a stretch of speech, as Whisper hears them."""

from collections.abc import Sequence

import torch
import transformers
from torch import Tensor

from voiceveil import hub
from voiceveil.device import Backend
from voiceveil.listen.encoder import ENCODER_FILES
from voiceveil.listen.pretrained import load_whisper, whisper_states
from voiceveil.units import LISTEN_RATE, Floats

RECOGNIZER = "openai/whisper-small"
RECOGNIZER_FILES = (*ENCODER_FILES, "generation_config.json", "tokenizer.json", "tokenizer_config.json")
_ENGLISH_ENOUGH = 0.15  # short or accented English is often given less than even odds
_MOST_TOKENS_PER_SECOND = 9  # stops Whisper when it loops
# Whisper was trained on windows of 30 s. Shorter ones cost less and do as well, given some silence after the speech.
_SHORTEST_WINDOW, _LONGEST_WINDOW, _SILENCE = 10, 30, 4  # seconds


class Recognizer:
    def __init__(self, backend: Backend) -> None:
        folder = hub.fetch(RECOGNIZER, RECOGNIZER_FILES)
        self._model, self._backend = load_whisper(folder, backend), backend
        self._extractor = transformers.WhisperFeatureExtractor.from_pretrained(folder)
        self._tokenizer = transformers.WhisperTokenizer.from_pretrained(folder)
        # "1905" could have been said in several ways. Without digits, Whisper spells out what it heard.
        banned = [
            number
            for token, number in self._tokenizer.get_vocab().items()
            if number > self._tokenizer.eos_token_id or set(token) & set("0123456789$%")
        ]
        self._banned = torch.tensor(banned + self._model.generation_config.suppress_tokens, device=backend.device)

    def __call__(self, clips: Sequence[Floats]) -> list[str | None]:
        """Each clip's text, or None if it is not English. Told to write English, Whisper would translate."""
        model, config, end = self._model, self._model.generation_config, self._tokenizer.eos_token_id
        heard, english = (self._encode(clips),), config.lang_to_id["<|en|>"]
        prompt = [
            config.decoder_start_token_id,
            english,
            config.task_to_id["transcribe"],
            config.no_timestamps_token_id,
        ]
        step = model(encoder_outputs=heard, decoder_input_ids=self._banned.new_tensor([prompt] * len(clips)))
        first = step.logits[:, 0]
        odds = (first[:, english] - first[:, list(config.lang_to_id.values())].logsumexp(1)).exp()
        texts: list[list[int] | None] = [[] if chance >= _ENGLISH_ENOUGH else None for chance in odds.tolist()]
        going = {number: text for number, text in enumerate(texts) if text is not None}
        while True:
            tokens = step.logits[:, -1].index_fill(1, self._banned, -torch.inf).argmax(1)
            for number, token in enumerate(tokens.tolist()):
                most = 8 + _MOST_TOKENS_PER_SECOND * len(clips[number]) // LISTEN_RATE
                if number in going and token != end and len(going[number]) < most:
                    going[number].append(token)
                else:
                    going.pop(number, None)
            if not going:
                return [None if text is None else self._tokenizer.decode(text) for text in texts]
            step = model(encoder_outputs=heard, decoder_input_ids=tokens[:, None], cache=step.cache)

    def _encode(self, clips: Sequence[Floats]) -> Tensor:
        """Where clips can share a batch, each gets a whole window, so that its neighbours make no difference."""
        seconds = max(map(len, clips)) // LISTEN_RATE + _SILENCE if self._backend.batch == 1 else _LONGEST_WINDOW
        window = min(max(seconds, _SHORTEST_WINDOW), _LONGEST_WINDOW) * LISTEN_RATE
        inputs = self._extractor(list(clips), sampling_rate=LISTEN_RATE, max_length=window, return_tensors="pt")
        encoder, mel = self._model.get_encoder(), inputs.input_features.to(self._backend.device)
        return encoder.layer_norm(whisper_states(encoder, mel, len(encoder.layers), self._backend)[-1])
