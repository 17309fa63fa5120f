"""Fresh files, with nothing in them but the samples given and, if it is asked for, a picture."""

import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import soundfile

from voiceveil.atomic import replacing
from voiceveil.blocks import excerpts, resampled, tiles
from voiceveil.media.formats import FORMATS, Format, extension
from voiceveil.media.picture import Picture
from voiceveil.media.read import Coding, Timeline
from voiceveil.units import SPEAK_RATE, Floats

_BLOCK = 16_384  # samples. One large write of Vorbis crashes libsndfile.
_BIT_RATES = {"libopus": 48_000, "libmp3lame": 64_000, "aac": 64_000}  # per channel
_LAYOUTS = ("mono", "stereo", "3.0", "4.0", "5.0", "5.1", "6.1", "7.1")
_SIXTEEN_BITS = ("flac", "alac")  # unless the source has more
_VORBIS_RATES = range(8000, 192_001)


def write(
    path: Path,
    blocks: Iterable[Floats],
    timeline: Timeline,
    given: int = SPEAK_RATE,
    coding: Coding | None = None,
    video: Path | None = None,
) -> None:
    """Write blocks at the `given` rate to the timeline's rate and length. If `blocks` raises, no file appears.

    `coding` is the source's, which is followed where the format allows. `video` is a file whose picture is copied.
    """
    form, coding = FORMATS[extension(path)], coding or Coding()
    codec = _codec(form, coding, timeline)
    rate = _rate(codec, coding.rate if codec == "libopus" and coding.rate else timeline.rate)
    count, shaped = round(timeline.samples * rate / timeline.rate), (b.reshape(-1, timeline.channels) for b in blocks)
    gaps = {round(at * rate / timeline.rate): round(length * rate) for at, length in coding.gaps if video}
    fitted = _fitted(resampled(shaped, given, rate), count, timeline.channels, gaps)
    with replacing(path) as draft:
        if codec == "vorbis":
            _write_vorbis(draft, fitted, rate, timeline.channels)
        else:
            _write(draft, fitted, form, codec, rate, timeline.channels, coding, video)


def _codec(form: Format, coding: Coding, timeline: Timeline) -> str:
    if "vorbis" in form.others and (coding.codec == "vorbis" or _rate("libopus", timeline.rate) != timeline.rate):
        # libsndfile does not put more channels into Vorbis's order.
        return "vorbis" if timeline.rate in _VORBIS_RATES and timeline.channels <= 2 else form.codec
    return coding.codec.replace("opus", "libopus") if coding.codec in form.others else form.codec


def _rate(codec: str, wanted: int) -> int:
    rates = av.Codec(codec, "w").audio_rates or [wanted]
    return min((rate for rate in rates if rate >= wanted), default=max(rates))


def _fitted(blocks: Iterator[Floats], count: int, channels: int, gaps: dict[int, int]) -> Iterator[Floats]:
    """Exactly `count` samples, and silence for the gaps. The renderer's last frame is whole, so it has a few more."""
    edges = sorted({0, count, *(place for place in gaps if place < count)})
    places = [(a + start, a + stop) for a, b in pairwise(edges) for start, stop in tiles(b - a, _BLOCK)]
    for (start, _), block in zip(places, excerpts(blocks, places, (channels,)), strict=True):
        yield np.pad(block.clip(-1, 1), ((gaps.get(start, 0), 0), (0, 0)))
    for _ in blocks:  # so that whatever makes them gets to its own checks
        pass


def _write_vorbis(draft: Path, blocks: Iterable[Floats], rate: int, channels: int) -> None:
    """PyAV's wheels have no Vorbis encoder worth using. In memory, since libsndfile's errors hide a full disk."""
    with soundfile.SoundFile(encoded := io.BytesIO(), "w", rate, channels, "VORBIS", None, "OGG") as sound:
        for block in blocks:
            sound.write(block)
    draft.write_bytes(encoded.getbuffer())


def _write(
    draft: Path,
    blocks: Iterable[Floats],
    form: Format,
    codec: str,
    rate: int,
    channels: int,
    coding: Coding,
    video: Path | None,
) -> None:
    options = {"fflags": "+bitexact"}  # no encoder tag
    if form.container == "wav":
        options["rf64"] = "auto"  # past 4 GB
    layout = _LAYOUTS[channels - 1] if channels <= len(_LAYOUTS) else f"{channels} channels"
    layout = "quad" if (codec, channels) == ("libopus", 4) else layout
    with av.open(f"file:{draft}", "w", form.container, options=options) as container, ExitStack() as inputs:
        picture = Picture.copying(video, container, coding.start, inputs) if video else None
        stream = container.add_stream(codec, rate, layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = channels * min(_BIT_RATES.get(codec, 0), 4 * rate)
        if codec in _SIXTEEN_BITS:
            stream.codec_context.format = ("s32" if coding.fine else "s16") + "p" * (codec == "alac")
        container.start_encoding()
        written = round(picture.sound_start * rate) if picture else 0
        for block in blocks:
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", layout)
            frame.sample_rate, frame.pts, frame.time_base = rate, written, Fraction(1, rate)
            written += len(block)
            if picture:
                picture.copy_until(written / rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if picture:
            picture.copy_until(float("inf"))
