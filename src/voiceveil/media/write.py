"""Fresh mono files, with nothing in them but the samples given."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
import soxr

from voiceveil.atomic import replacing
from voiceveil.media.formats import FORMATS, extension
from voiceveil.media.read import Timeline
from voiceveil.units import SPEAK_RATE, Floats


def write(path: Path, blocks: Iterable[Floats], timeline: Timeline, given: int = SPEAK_RATE) -> None:
    """Write blocks at the `given` rate to the timeline's rate and length. If `blocks` raises, no file appears."""
    form = FORMATS[extension(path)]
    rates = av.Codec(form.codec, "w").audio_rates or [timeline.rate]
    rate = min((rate for rate in rates if rate >= timeline.rate), default=max(rates))
    options = {"fflags": "+bitexact"}  # no encoder tag
    if form.container == "wav":
        options["rf64"] = "auto"  # past 4 GB
    with replacing(path) as draft, av.open(f"file:{draft}", "w", form.container, options=options) as container:
        stream = container.add_stream(form.codec, rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = min(form.bit_rate, 4 * rate)
        container.start_encoding()
        written = 0
        for block in _fitted(blocks, given, rate, round(timeline.samples * rate / timeline.rate)):
            frame = av.AudioFrame.from_ndarray(
                (block.clip(-1, 1)[None] * 32767).round().astype(np.int16), "s16", "mono"
            )
            frame.sample_rate, frame.pts = rate, written
            written += len(block)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def _fitted(blocks: Iterable[Floats], given: int, rate: int, count: int) -> Iterator[Floats]:
    """Exactly `count` samples at `rate`. The renderer's last frame is whole, so it may differ by a little."""
    resampler = soxr.ResampleStream(given, rate, 1)
    for block in blocks:
        if len(resampled := resampler.resample_chunk(block)[:count]):
            count -= len(resampled)
            yield resampled
    if count:
        yield np.pad(resampler.resample_chunk(np.zeros(0, np.float32), last=True), (0, count))[:count]
