"""Another speaker encoder, in ONNX as WeSpeaker exports it: Kaldi filterbanks (batch, steps, 80) in, embeddings out."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from voiceveil import hub
from voiceveil.errors import VoiceveilError
from voiceveil.int8 import open_session
from voiceveil.listen.level import at_speech_level
from voiceveil.units import LISTEN_RATE, Floats

_WINDOW, _HOP, _SIZE, _BANDS = 400, 160, 512, 80
_GRID, _SHORTEST = 25, 75  # steps. Windows are rounded so that neighbours share them, since each costs a whole pass.


@cache
def _triangles() -> Floats:
    mels = np.log1p(fft.rfftfreq(_SIZE, 1 / LISTEN_RATE) / 700)
    edges = np.linspace(np.log1p(20 / 700), mels[-1], _BANDS + 2)
    return (1 - np.abs(mels[:, None] - edges[1:-1]) / (edges[1] - edges[0])).clip(0).astype(np.float32)


def filterbank(samples: Floats) -> Floats:
    """Kaldi's, with a Hamming window and no dither, on the scale of 16-bit samples."""
    frames = sliding_window_view(32768 * samples, _WINDOW)[::_HOP]
    frames = frames - frames.mean(1, keepdims=True)
    emphasized = (frames - 0.97 * np.pad(frames, ((0, 0), (1, 0)), "edge")[:, :-1]) * np.hamming(_WINDOW)
    power = np.abs(fft.rfft(emphasized.astype(np.float32), _SIZE)) ** 2
    return np.log(np.maximum(np.einsum("tf,fb->tb", power, _triangles()), np.finfo(np.float32).eps))


class WeSpeaker:
    def __init__(self, name: str) -> None:
        path = hub.fetch_onnx(name)
        try:
            self._session = open_session(str(path))
            (self._input,) = (given.name for given in self._session.get_inputs())
            self.width = len(self._embed(np.zeros((_SHORTEST, _BANDS), np.float32)))
        except Exception as error:  # onnxruntime's errors share no base class
            raise VoiceveilError(
                f"{path} is not a speaker encoder that takes (batch, steps, {_BANDS}) filterbanks"
            ) from error

    def _embed(self, banks: Floats) -> Floats:
        (vector,) = self._session.run(None, {self._input: (banks - banks.mean(0))[None]})[-1]
        return vector / (np.linalg.norm(vector) + 1e-12)

    def __call__(self, clip: Floats, windows: Sequence[tuple[int, int]]) -> Floats:
        """A unit vector for each stretch of samples."""
        banks = filterbank(np.pad(at_speech_level(clip), (0, _WINDOW + _GRID * _HOP)))

        @cache
        def embed(start: int, stop: int) -> Floats:
            return self._embed(np.resize(banks[start:stop], (max(_SHORTEST, len(banks[start:stop])), _BANDS)))

        rounded = (np.divide(windows, _HOP * _GRID).round().astype(int) * _GRID).tolist()
        return np.array([embed(start, max(stop, start + _GRID)) for start, stop in rounded])
