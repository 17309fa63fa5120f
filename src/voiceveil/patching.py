"""`--voice keep`: surrogates made to fit the source's own sound."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import soxr
from scipy import signal
from scipy.ndimage import uniform_filter1d

from voiceveil.gate import FADE, Gate
from voiceveil.listen.lanes import Lane
from voiceveil.plan import Plan
from voiceveil.units import FRAME_RATE, LISTEN_RATE, SPEAK_RATE, Floats, samples_of

_AROUND = 3  # seconds each side of an edit that it is matched to
_WINDOW = 0.032  # seconds, for spectra
_SMOOTHING = 5  # of their bins
_MOST_BOOST = 4.0  # of a band over the level as a whole


def patches(
    lane: Lane, plan: Plan, rate: int, imitate: Callable[[Floats, Plan], Floats]
) -> Iterator[tuple[int, Floats]]:
    """Each surrogate's first sample and its sound. `imitate` speaks an excerpt anew, in a voice near its own."""
    edits, gate = [edit for edit in plan.edits if edit.surrogate], Gate(lane.muted)
    excerpts = [(max(0, math.floor(edit.start) - _AROUND), math.ceil(edit.end) + _AROUND) for edit in edits]
    clips = lane.clips([(start * FRAME_RATE, end * FRAME_RATE) for start, end in excerpts], rate)
    for edit, (start, end), source in zip(edits, excerpts, clips, strict=True):
        spoken = imitate(soxr.resample(source, rate, LISTEN_RATE), plan.excerpt(start, end))
        outside = (gate(start * rate, end * rate, rate) > 0) & (
            np.arange(start * rate, end * rate) < lane.seconds * rate
        )
        span = samples_of(edit.start - start, edit.end - start, rate)
        sound = _patch(source, soxr.resample(spoken, SPEAK_RATE, rate)[: len(source)], outside, span, rate)
        first = max(0, span.start - math.ceil(FADE * rate))
        yield start * rate + first, sound[first : span.stop + math.ceil(FADE * rate)]


def _patch(source: Floats, spoken: Floats, outside: np.ndarray, span: slice, rate: int) -> Floats:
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
    places, fade = np.arange(len(source)), FADE * rate
    window = np.clip(np.minimum(places - span.start, span.stop - places) / fade + 1, 0, 1)
    return (stft.istft(new, k1=len(source) + size)[: len(source)] * window).astype(np.float32)
