"""The English words in a stretch of speech, as Whisper hears them."""

import torch
import transformers

from voiceveil import hub
from voiceveil.listen.encoder import ENCODER_FILES, load_whisper, whisper_states
from voiceveil.units import LISTEN_RATE, Floats

RECOGNIZER = "openai/whisper-small"
RECOGNIZER_FILES = (*ENCODER_FILES, "generation_config.json", "tokenizer.json", "tokenizer_config.json")
_ENGLISH_ENOUGH = 0.15  # short or accented English is often given less than even odds
_MOST_TOKENS_PER_SECOND = 9  # stops Whisper when it loops
# Whisper was trained on windows of 30 s. Shorter ones cost less and do as well, given some silence after the speech.
_SHORTEST_WINDOW, _LONGEST_WINDOW, _SILENCE = 10, 30, 4  # seconds


class Recognizer:
    def __init__(self, device: torch.device) -> None:
        folder = hub.fetch(RECOGNIZER, RECOGNIZER_FILES)
        self._model = load_whisper(folder, device)
        self._extractor = transformers.WhisperFeatureExtractor.from_pretrained(folder)
        self._tokenizer = transformers.WhisperTokenizer.from_pretrained(folder)
        # "1905" could have been said in several ways. Without digits, Whisper spells out what it heard.
        self._banned = [
            number
            for token, number in self._tokenizer.get_vocab().items()
            if number > self._tokenizer.eos_token_id or set(token) & set("0123456789$%")
        ] + self._model.generation_config.suppress_tokens

    @torch.no_grad()
    def __call__(self, samples: Floats) -> str | None:
        """The text of up to 30 s, or None if it is not English. Told to write English, Whisper would translate."""
        model, config = self._model, self._model.generation_config
        window = min(max(len(samples) // LISTEN_RATE + _SILENCE, _SHORTEST_WINDOW), _LONGEST_WINDOW) * LISTEN_RATE
        mel = self._extractor(samples, sampling_rate=LISTEN_RATE, max_length=window, return_tensors="pt").input_features
        encoder = model.get_encoder()
        heard = (
            encoder.layer_norm(whisper_states(encoder, mel.to(model.device, model.dtype), len(encoder.layers))[-1]),
        )
        english = config.lang_to_id["<|en|>"]
        prompt = [
            config.decoder_start_token_id,
            english,
            config.task_to_id["transcribe"],
            config.no_timestamps_token_id,
        ]
        step = model(encoder_outputs=heard, decoder_input_ids=torch.tensor([prompt], device=model.device))
        first = step.logits[0, 0].float()
        if (first[english] - first[list(config.lang_to_id.values())].logsumexp(0)).exp() < _ENGLISH_ENOUGH:
            return None
        tokens: list[int] = []
        for _ in range(8 + _MOST_TOKENS_PER_SECOND * len(samples) // LISTEN_RATE):
            scores = step.logits[0, -1]
            scores[self._banned] = -torch.inf
            if (token := scores.argmax()) == self._tokenizer.eos_token_id:
                break
            tokens.append(int(token))
            step = model(encoder_outputs=heard, decoder_input_ids=token[None, None], cache=step.cache)
        return self._tokenizer.decode(tokens)
