"""Any file that PyAV decodes, as mono samples for listening."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import soxr

from voiceveil.errors import VoiceveilError
from voiceveil.units import LISTEN_RATE, Floats

MOST_HOURS = 6
MOST_CHANNELS = 16
RATES = range(4000, 384_001)
_LOST_SECONDS = 0.25  # codecs pad and trim by less than this
# Containers whose stated length is exact. MP3 and raw AAC, for example, may only guess it from the bit rate.
_EXACT_LENGTH = ("flac", "mov", "aiff")


@dataclass(frozen=True)
class Timeline:
    """The length of a recording at its own rate, which its output keeps."""

    rate: int
    samples: int

    @property
    def seconds(self) -> float:
        return self.samples / self.rate


@dataclass(frozen=True)
class Recording:
    samples: Floats  # mono, at the rate that was asked for
    timeline: Timeline


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        # A playlist or a reference inside the file must not make FFmpeg open anything else.
        with path.open("rb") as file:
            if not file.peek(1):
                raise VoiceveilError("the file is empty")
            with av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore") as container:
                yield container
    except av.FFmpegError as error:
        raise VoiceveilError(f"not audio that can be decoded ({error.strerror})") from error
    except OSError as error:
        raise VoiceveilError(f"cannot be read ({error.strerror})") from error


def has_audio(path: Path) -> bool:
    try:
        with _opened(path) as container:
            return bool(container.streams.audio)
    except VoiceveilError:
        return False


def read(path: Path, rate: int = LISTEN_RATE) -> Recording:
    """The first audio track. A damaged file is an error, never a shorter recording."""
    with _opened(path) as container:
        return _read_track(container, rate)


def _read_track(container: av.container.InputContainer, wanted: int) -> Recording:
    if not container.streams.audio:
        raise VoiceveilError("there is no audio track")
    stream = container.streams.audio[0]
    if stream.codec_context is None:
        raise VoiceveilError("the audio track is in a codec that cannot be decoded")
    stated = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0.0
    _check_limits(stream.rate, stream.channels, stated)
    rate, count, blocks, resampler = stream.rate, 0, [], None
    for block, rate in _blocks(container, stream):
        count += len(block)
        _check_limits(rate, block.shape[1], count / rate)
        resampler = resampler or soxr.ResampleStream(rate, wanted, block.shape[1])
        blocks.append(resampler.resample_chunk(block))
    if container.format.name.startswith(_EXACT_LENGTH) and count / rate < stated - _LOST_SECONDS:
        raise VoiceveilError(f"the audio stops at {count / rate:.1f} s of {stated:.1f} s; the file is damaged")
    if resampler is None:
        return Recording(np.zeros(0, np.float32), Timeline(rate, 0))
    blocks.append(resampler.resample_chunk(block[:0], last=True))
    return Recording(_mono(np.concatenate(blocks)), Timeline(rate, count))


def _check_limits(rate: int, channels: int, seconds: float) -> None:
    if rate not in RATES:
        raise VoiceveilError(f"a sample rate of {rate} Hz is outside the limits of {RATES[0]} to {RATES[-1]} Hz")
    if channels > MOST_CHANNELS:
        raise VoiceveilError(f"{channels} channels are more than the limit of {MOST_CHANNELS}")
    if seconds > MOST_HOURS * 3600:
        raise VoiceveilError(f"longer than the limit of {MOST_HOURS} hours")


def _blocks(container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[tuple[Floats, int]]:
    """Blocks (samples, channels) with their rate, which stays that of the first."""
    to_float = av.AudioResampler("flt")
    seconds, due, shape = 0.0, None, None
    try:
        for frame in container.decode(stream):
            if shape not in (None, shape := (frame.sample_rate, frame.layout.nb_channels)):
                raise VoiceveilError(f"the sample rate or channel count changes at {seconds:.1f} s")
            if frame.time is not None:
                if due is not None and frame.time > due + _LOST_SECONDS:
                    raise VoiceveilError(f"{frame.time - due:.1f} s of audio are missing at {seconds:.1f} s")
                due = frame.time + frame.samples / frame.sample_rate
            for converted in to_float.resample(frame):
                block: Floats = np.frombuffer(memoryview(converted.planes[0]), np.float32)
                block = block[: converted.samples * shape[1]]
                if not np.isfinite(block).all():
                    raise VoiceveilError(f"the samples at {seconds:.1f} s are not numbers")
                yield block.reshape(-1, shape[1]), frame.sample_rate
            seconds += frame.samples / frame.sample_rate
    except av.FFmpegError as error:
        raise VoiceveilError(f"the audio is damaged at {seconds:.1f} s ({error.strerror})") from error


def _mono(channels: Floats) -> Floats:
    """The mean of the channels, with inverted ones turned over so that they don't cancel."""
    if channels.shape[1] == 1:
        return channels[:, 0]
    products = channels.T @ channels
    signs = np.where(products[products.diagonal().argmax()] < 0, -1, 1).astype(np.float32)
    return np.dot(channels, signs / len(signs))
