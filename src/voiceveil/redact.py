"""What edits do to samples: blank them, cover them with a tone, or patch new speech into the source's own."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import signal
from scipy.ndimage import uniform_filter1d

from voiceveil.plan import Edit
from voiceveil.units import FRAME_RATE, SPEAK_RATE, Floats, frames_of

_FADE = 0.008  # seconds
_TONE_HERTZ, _TONE_LEVEL = 1000, 0.05
_WINDOW = 0.032  # seconds, for spectra
_SMOOTHING = 5  # of their bins
_MOST_BOOST = 4.0  # of a band over the level as a whole


def samples_of(edit: Edit, rate: int) -> slice:
    """Whole frames, as the script has them."""
    frames = frames_of(edit.start, edit.end)
    return slice(frames.start * rate // FRAME_RATE, -(-frames.stop * rate // FRAME_RATE))


def blank(samples: Floats, edits: Iterable[Edit], rate: int) -> None:
    """In place. The fades lie outside the edits, so that nothing of what is inside is left."""
    fade = np.linspace(0, 1, round(_FADE * rate), dtype=np.float32)
    for span in (samples_of(edit, rate) for edit in edits):
        samples[span] = 0
        for side in (samples[: span.start][::-1][: len(fade)], samples[span.stop :][: len(fade)]):
            side *= fade[: len(side)]


def with_tones(blocks: Iterable[Floats], edits: Sequence[Edit], rate: int = SPEAK_RATE) -> Iterator[Floats]:
    """Over each identifier."""
    spans, position = [samples_of(edit, rate) for edit in edits if edit.kind != "unheard"], 0
    for block in blocks:
        block, number = block.copy(), bisect_right(spans, position, key=lambda span: span.stop)
        while number < len(spans) and (span := spans[number]).start < position + len(block):
            places = np.arange(max(span.start, position), min(span.stop, position + len(block)))
            level = _TONE_LEVEL * np.minimum(1, np.minimum(places - span.start, span.stop - places) / (_FADE * rate))
            block[places - position] = level * np.sin(2 * np.pi * _TONE_HERTZ / rate * places)
            number += 1
        position += len(block)
        yield block


def patch(source: Floats, spoken: Floats, outside: np.ndarray, span: slice, rate: int) -> Floats:
    """What to add to a blanked excerpt, from the same excerpt spoken anew. `outside` marks what no edit touches.

    The words around the span are in both, so the ratio of their spectra gives the source's level and bandwidth. The
    source's quietest moments give the colour of its background, which is made anew from noise.
    """
    stft = signal.ShortTimeFFT(signal.get_window("hann", size := 2 * round(_WINDOW * rate / 2)), size // 2, rate)
    noise = np.random.default_rng(span.start).standard_normal(len(source))
    old, new, hiss = (stft.stft(np.pad(sound, (0, size))) for sound in (source, spoken, noise))
    usable = np.abs(stft.stft(np.pad(~outside, (0, size), constant_values=True).astype(float))[0]) < 1e-6
    if usable.any() and (ours := np.abs(new[:, usable]) ** 2).any():
        theirs = np.abs(old[:, usable]) ** 2
        floor = theirs[:, theirs.sum(0) <= np.quantile(theirs.sum(0), 0.1)].mean(1)
        wanted, made, floor = (uniform_filter1d(p, _SMOOTHING).clip(0) for p in (theirs.mean(1), ours.mean(1), floor))
        gain = np.sqrt(np.minimum(wanted / (made + 1e-12), _MOST_BOOST**2 * wanted.sum() / made.sum()))
        new = new * gain[:, None] + hiss * np.sqrt(floor / np.mean(np.abs(hiss) ** 2))[:, None]
    places, fade = np.arange(len(source)), _FADE * rate
    window = np.clip(np.minimum(places - span.start, span.stop - places) / fade + 1, 0, 1)
    return (stft.istft(new, k1=len(source) + size)[: len(source)] * window).astype(np.float32)
