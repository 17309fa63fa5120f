"""The language and the words of a stretch of speech, as Whisper hears them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy.ndimage import median_filter
from tokenizers import Tokenizer
from torch import Tensor

from voiceveil import hub
from voiceveil.batching import stack
from voiceveil.device import Backend
from voiceveil.errors import UsageError
from voiceveil.listen.level import at_speech_level
from voiceveil.listen.whisper import STEP_RATE, Memory, Whisper
from voiceveil.plan import Word
from voiceveil.settings import Settings
from voiceveil.units import LISTEN_RATE, Floats

_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
_MOST_TOKENS_PER_SECOND = 9  # stops Whisper when it loops
_SURE = 0.6  # the least probability of a sure word's tokens
# Whisper was trained on windows of 30 s. Shorter ones cost less and do as well, given some silence after the speech.
_SHORTEST_WINDOW, _LONGEST_WINDOW, _SILENCE = 10, 30, 4  # seconds

Odds = dict[str, float]  # by language code


@dataclass(frozen=True)
class Heard:
    odds: Odds
    language: str  # that the words are written in. If another was spoken, Whisper translates or makes them up.
    words: list[Word]  # timed to within a few tenths of a second


class Recognizer:
    def __init__(self, backend: Backend, name: str = Settings.recognizer, languages: Sequence[str] = ("en",)) -> None:
        folder, self._backend, self.languages = hub.fetch(name, _FILES), backend, languages
        config, self._marks = (json.loads((folder / file).read_bytes()) for file in _FILES[:2])
        if not (self._marks.get("is_multilingual") and self._marks.get("alignment_heads")):
            raise UsageError(f"{name} is not a multilingual Whisper model, which it takes to tell languages apart")
        self._languages = {mark.strip("<|>"): token for mark, token in self._marks["lang_to_id"].items()}
        if unknown := set(languages) - set(self._languages):
            raise UsageError(f"{name} knows no language {min(unknown)}; give a code such as de or fr")
        self._model = Whisper(config, folder / _FILES[3], self._marks["alignment_heads"], backend)
        self._tokenizer = Tokenizer.from_file(str(folder / _FILES[2]))
        self._end = self._marks["eos_token_id"]
        self._banned = torch.zeros(config["vocab_size"], dtype=torch.bool, device=backend.device)
        self._banned[[*self._marks["suppress_tokens"], *range(self._end + 1, config["vocab_size"])]] = True

    def identify(self, clips: Sequence[Floats]) -> list[Odds]:
        return self._begin(clips)[1]

    def __call__(self, clips: Sequence[Floats], among: Sequence[str] = ()) -> list[Heard]:
        """Each is written in the likeliest of its own languages, or of those given."""
        memory, odds = self._begin(clips)
        languages = [max(among or self.languages, key=chances.__getitem__) for chances in odds]
        memory, marks = Memory.of(memory.heard), self._marks
        task = marks["task_to_id"]["transcribe"], marks["no_timestamps_token_id"]
        tokens = [[marks["decoder_start_token_id"], self._languages[code], *task] for code in languages]
        steps: list[list[tuple[int, float, Tensor]]] = [[] for _ in clips]
        going = dict(enumerate(steps))
        while going:
            logits, looks = self._write(tokens, memory)
            chances, tokens = (x.tolist() for x in logits.masked_fill(self._banned, -torch.inf).softmax(1).max(1, True))
            for number, own in list(going.items()):
                own.append((tokens[number][0], chances[number][0], looks[number]))
                if own[-1][0] == self._end or len(own) > 8 + _MOST_TOKENS_PER_SECOND * len(clips[number]) / LISTEN_RATE:
                    del going[number]
        return list(map(Heard, odds, languages, map(self._words, steps, clips, strict=True), strict=True))

    def _begin(self, clips: Sequence[Floats]) -> tuple[Memory, list[Odds]]:
        """Where clips can share a batch, each gets a whole window, so that its neighbours make no difference."""
        seconds = max(map(len, clips)) // LISTEN_RATE + _SILENCE if self._backend.batch == 1 else _LONGEST_WINDOW
        window = min(max(seconds, _SHORTEST_WINDOW), _LONGEST_WINDOW) * LISTEN_RATE
        padded = [np.pad(at_speech_level(clip), (0, window - len(clip))) for clip in clips]
        memory = self._model.listen(stack(padded, self._backend.device).float())
        logits, _ = self._write([[self._marks["decoder_start_token_id"]]] * len(clips), memory)
        chances = logits[:, list(self._languages.values())].softmax(1).tolist()
        return memory, [dict(zip(self._languages, row, strict=True)) for row in chances]

    def _write(self, tokens: list[list[int]], memory: Memory) -> tuple[Tensor, Tensor]:
        return self._model.write(torch.tensor(tokens, device=self._backend.device), memory)

    def _words(self, steps: list[tuple[int, float, Tensor]], clip: Floats) -> list[Word]:
        """The last step ends the text, and only marks a time."""
        tokens, chances, looks = zip(*steps, strict=True)
        times = _onsets(torch.stack(looks)[..., : len(clip) * STEP_RATE // LISTEN_RATE + 1].float().cpu().numpy())
        pieces = [self._tokenizer.decode([token]) for token in tokens[:-1]]
        edges = [number for number, piece in enumerate(pieces) if piece.startswith(" ") or not number]
        words = []
        for first, stop in pairwise([*edges, len(pieces)]):
            spoken = [number for number in range(first, stop) if pieces[number].strip(" .,?!…-\"'")]
            if spoken:
                text, sure = self._tokenizer.decode(tokens[first:stop]).strip(), min(chances[n] for n in spoken) > _SURE
                words.append(Word(text, times[first], times[spoken[-1] + 1], sure))
        return words


def _onsets(looks: Floats) -> list[float]:
    """From attention (tokens, heads, steps): the second at which each token begins, by dynamic time warping."""
    scores = median_filter((looks - looks.mean(0)) / (looks.std(0) + 1e-9), 7, axes=2).mean(1)
    totals = np.pad(scores.cumsum(1), ((0, 0), (1, 0)))
    best, entries = np.zeros(totals.shape[1]), []
    for total in totals:
        entries.append(best - total)
        best = np.maximum.accumulate(entries[-1]) + total
    onsets = [len(best) - 1]
    for entry in reversed(entries):
        onsets.append(int(entry[: onsets[-1] + 1].argmax()))
    return [onset / STEP_RATE for onset in onsets[:0:-1]]
