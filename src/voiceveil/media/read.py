"""Any file that PyAV decodes, block by block."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np

from voiceveil.blocks import resampled
from voiceveil.errors import VoiceveilError
from voiceveil.units import LISTEN_RATE, Floats, Seconds

MOST_HOURS = 6
MOST_CHANNELS = 16
RATES = range(4000, 384_001)
_LOST_SECONDS = 0.25  # codecs pad and trim by less than this
# Containers whose stated length is exact. MP3 and raw AAC, for example, may only guess it from the bit rate.
_EXACT_LENGTH = ("flac", "mov", "aiff")
_SLIP = 0.02  # seconds by which a picture may run ahead of its sound
_RUN_UP, _OVERSHOOT = 1.0, 0.5  # seconds: for a decoder to settle before a part, and of one past the end of its file
_PADDING = 2048  # samples
_BLOCK = 32_768  # samples
_REMEMBERED = 120 * LISTEN_RATE  # samples. A recording with no more than this is decoded only once for listening.


@dataclass(frozen=True)
class Timeline:
    """The shape of a recording, which its output keeps."""

    rate: int
    samples: int
    channels: int = 1

    @property
    def seconds(self) -> float:
        return self.samples / self.rate


@dataclass(frozen=True, slots=True)
class Part:
    """Of a file: what a data set takes to be a recording."""

    channels: tuple[int, ...] = ()  # counted from 0; none stands for all
    start: Seconds = 0
    end: Seconds | None = None


WHOLE = Part()


@dataclass
class Coding:
    """How a recording was stored. None of it comes from tags."""

    codec: str = ""
    fine: bool = False  # with more than 16 bits
    rate: int = 0  # the one it was made at, where the decoder gives another
    start: Seconds = 0  # on the file's clock
    gaps: list[tuple[int, Seconds]] = field(default_factory=list)  # before which sample the clock skips, and how far


@dataclass(frozen=True)
class Recording:
    samples: Floats  # mono, at LISTEN_RATE
    timeline: Timeline


@contextmanager
def opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        # A playlist or a reference inside the file must not make FFmpeg open anything else.
        with path.open("rb") as file:
            if not file.peek(1):
                raise VoiceveilError("the file is empty")
            with av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
                yield container
    except av.FFmpegError as error:
        raise VoiceveilError(f"not audio that can be decoded ({error.strerror})") from error
    except OSError as error:
        raise VoiceveilError(f"cannot be read ({error.strerror})") from error


def has_audio(path: Path) -> bool:
    try:
        with opened(path) as container:
            return bool(container.streams.audio)
    except VoiceveilError:
        return False


class Tape:
    """A file's first audio track, which can be played any number of times and is never held whole or copied to disk.

    A damaged file is an error, never a shorter recording.
    """

    def __init__(self, path: Path, part: Part = WHOLE) -> None:
        self.path, self._part, self.coding = path, part, Coding()
        self._timeline: Timeline | None = None
        self._heard: list[Floats] | None = None
        with opened(path) as container:
            stream, self.tracks = _track(container), len(container.streams.audio)
            first = next(_blocks(container, stream, self.coding), None)  # a header can be wrong, as with HE-AAC
            self.rate: int = first[1] if first else stream.codec_context.sample_rate
            self.channels: int = first[0].shape[1] if first else stream.codec_context.channels
        if part.channels and max(part.channels) >= self.channels:
            raise VoiceveilError(f"it has no channel {max(part.channels) + 1}")
        self._origin, self.channels = self.coding.start, len(part.channels) or self.channels

    @property
    def timeline(self) -> Timeline:
        if self._timeline is None:
            for _ in self.play(self.rate):
                pass
        assert self._timeline
        return self._timeline

    def play(self, rate: int = LISTEN_RATE) -> Iterator[Floats]:
        """Blocks (samples, channels)."""
        if rate == LISTEN_RATE and self._heard is not None:
            yield from self._heard
            return
        kept, size = list[Floats](), 0
        for block in resampled(self._decoded(), self.rate, rate):
            kept = [*kept, block] if (size := size + block.size) <= _REMEMBERED else []
            yield block
        if rate == LISTEN_RATE and size <= _REMEMBERED:
            self._heard = kept

    def _decoded(self) -> Iterator[Floats]:
        part, count = self._part, 0
        with opened(self.path) as container:
            decoder = (stream := _track(container)).codec_context
            fine = decoder.format is not None and decoder.format.name[:3] == "s32"
            coding = Coding(decoder.codec.canonical_name, fine, _made_at(stream))
            first, stop = round(part.start * self.rate), None if part.end is None else round(part.end * self.rate)
            for place, block in self._placed(container, stream, coding):
                if stop is not None and place >= stop:
                    break
                if len(own := block[max(0, first - place) : None if stop is None else stop - place]):
                    count += len(own)
                    yield own[:, part.channels] if part.channels else own
        if (first and not count) or part.start + count / self.rate < (part.end or 0) - _OVERSHOOT:
            raise VoiceveilError(f"the stretch from {part.start:g} s that is listed for it runs past its end")
        if self._timeline not in (None, timeline := Timeline(self.rate, count, self.channels)):
            raise VoiceveilError("the file changed while it was worked on")
        self._timeline, self.coding = timeline, coding

    def _placed(
        self, container: av.container.InputContainer, stream: av.AudioStream, coding: Coding
    ) -> Iterator[tuple[int, Floats]]:
        """Blocks from a little before the part, each with the number of its first sample."""
        if skipping := self._part.start > 2 * _RUN_UP:
            container.seek(round((self._origin + self._part.start - _RUN_UP) / (stream.time_base or 1)), stream=stream)
        # The last frame of AAC is whole, and only the container knows how much of it is padding.
        end, count = round(_stated(stream) * self.rate) if container.format.name.startswith("mov") else 0, 0
        for block, rate in _blocks(container, stream, coding):
            if skipping:
                count, skipping = round((coding.start - self._origin) * rate), False
                if count > self._part.start * rate:
                    raise VoiceveilError(f"the place {self._part.start:g} s cannot be found in it")
            if 0 < count + len(block) - end < _PADDING and end:
                block = block[: max(0, end - count)]
            _check_limits(rate, block.shape[1], (count + len(block)) / rate)
            yield count, block
            count += len(block)
        if container.format.name.startswith(_EXACT_LENGTH) and count / self.rate < _stated(stream) - _LOST_SECONDS:
            raise VoiceveilError(
                f"the audio stops at {count / self.rate:.1f} s of {_stated(stream):.1f} s; the file is damaged"
            )


def read(path: Path) -> Recording:
    """All of a short recording, as the mean of its channels."""
    tape = Tape(path)
    channels = np.concatenate([np.zeros((0, tape.channels), np.float32), *tape.play()])
    return Recording(mono(channels), tape.timeline)


def mono(sound: Floats) -> Floats:
    """Of (samples, channels). A matrix product would wake BLAS's threads."""
    return np.einsum("sc,c->s", sound, mixing(np.einsum("sa,sb->ab", sound, sound)))


def mixing(products: np.ndarray) -> Floats:
    """From the channels' dot products: weights for their mean, with inverted ones turned over so that none cancel."""
    return (np.where(products[products.diagonal().argmax()] < 0, -1, 1) / len(products)).astype(np.float32)


def _track(container: av.container.InputContainer) -> av.AudioStream:
    if not container.streams.audio:
        raise VoiceveilError("there is no audio track")
    if (stream := container.streams.audio[0]).codec_context is None:
        raise VoiceveilError("the audio track is in a codec that cannot be decoded")
    _check_limits(stream.codec_context.sample_rate, stream.codec_context.channels, _stated(stream))
    return stream


def _stated(stream: av.AudioStream) -> Seconds:
    return float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0.0


def _made_at(stream: av.AudioStream) -> int:
    """Opus is always decoded at 48 kHz, and its header names the rate of its input (RFC 7845, section 5.1)."""
    header = stream.codec_context.extradata or b""
    return int.from_bytes(header[12:16], "little") if header.startswith(b"OpusHead") else 0


def _check_limits(rate: int, channels: int, seconds: float) -> None:
    if rate not in RATES:
        raise VoiceveilError(f"a sample rate of {rate} Hz is outside the limits of {RATES[0]} to {RATES[-1]} Hz")
    if channels > MOST_CHANNELS:
        raise VoiceveilError(f"{channels} channels are more than the limit of {MOST_CHANNELS}")
    if seconds > MOST_HOURS * 3600:
        raise VoiceveilError(f"longer than the limit of {MOST_HOURS} hours")


def _blocks(
    container: av.container.InputContainer, stream: av.AudioStream, coding: Coding
) -> Iterator[tuple[Floats, int]]:
    """Blocks (samples, channels) with their rate, which stays that of the first. Notes the clock in `coding`."""
    to_float = av.AudioResampler("flt", frame_size=_BLOCK)
    count, seconds, skipped, due, shape = 0, 0.0, 0.0, None, None

    def converted(frame: av.AudioFrame | None) -> Iterator[tuple[Floats, int]]:
        for done in to_float.resample(frame):
            block: Floats = np.frombuffer(memoryview(done.planes[0]), np.float32)
            block = block[: done.samples * done.layout.nb_channels].reshape(done.samples, -1)
            if not np.isfinite(block).all():
                raise VoiceveilError(f"the samples just before {seconds:.1f} s are not numbers")
            yield block, done.sample_rate

    try:
        for frame in container.decode(stream):
            if shape not in (None, shape := (frame.sample_rate, frame.layout.nb_channels)):
                raise VoiceveilError(f"the sample rate or channel count changes at {seconds:.1f} s")
            if (time := frame.time) is not None:
                if due is None:
                    coding.start = time - seconds
                elif time > due + _LOST_SECONDS:
                    raise VoiceveilError(f"{time - due:.1f} s of audio are missing at {seconds:.1f} s")
                elif (slip := time - coding.start - seconds - skipped) > _SLIP:
                    coding.gaps.append((count, slip))
                    skipped += slip
                due = time + frame.samples / frame.sample_rate
            seconds, frame.pts = (count := count + frame.samples) / frame.sample_rate, None
            yield from converted(frame)
        yield from converted(None)
    except av.FFmpegError as error:
        raise VoiceveilError(f"the audio is damaged at {seconds:.1f} s ({error.strerror})") from error
