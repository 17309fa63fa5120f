"""A video's picture, copied as it is beside new sound."""

import io
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import av
from av.bitstream import BitStreamFilterContext
from av.stream import Disposition

from voiceveil.media.read import opened
from voiceveil.units import Seconds

# The units in which closed captions and a camera's notes travel among the pictures: SEI, user data and metadata.
_NOTES = {"h264": "6", "hevc": "39|40", "mpeg2video": "178", "av1": "5"}


def _moving(container: av.container.InputContainer) -> av.VideoStream | None:
    """Cover art is no picture."""
    return next(
        (stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic), None
    )


def picture_codec(path: Path) -> str | None:
    with opened(path) as container:
        return _codec(stream) if (stream := _moving(container)) else None


def holds(container_name: str, codec: str) -> bool:
    with av.open(io.BytesIO(), "w", container_name) as trial:
        return codec in trial.supported_codecs


def _codec(stream: av.VideoStream) -> str:
    return stream.codec_context.codec.canonical_name if stream.codec_context else "an unknown codec"


class Picture:
    def __init__(
        self,
        source: av.container.InputContainer,
        stream: av.VideoStream,
        target: av.container.OutputContainer,
        start: Seconds,
    ) -> None:
        """`start` is when the sound begins on the source's clock. On ours, the earlier of the two begins at 0."""
        assert stream.time_base
        zero = min(start, float((stream.start_time or 0) * stream.time_base))
        self.sound_start, self._shift = start - zero, round(zero / stream.time_base)
        self._target, self._stream = target, target.add_stream_from_template(stream, opaque=True)
        self._stream.metadata.clear()
        units = _NOTES.get(_codec(stream))
        self._filter = BitStreamFilterContext(
            f"filter_units=remove_types={units}" if units else "null", stream, self._stream
        )
        self._packets = self._cleaned(source.demux(stream))

    @classmethod
    def copying(
        cls, path: Path, target: av.container.OutputContainer, start: Seconds, inputs: ExitStack
    ) -> Picture | None:
        source = inputs.enter_context(opened(path))
        return cls(source, stream, target, start) if (stream := _moving(source)) else None

    def _cleaned(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        for packet in (packet for packet in packets if packet.size):
            time_base = packet.time_base
            for clean in self._filter.filter(packet):
                clean.time_base = time_base
                clean.pts, clean.dts = (None if at is None else at - self._shift for at in (clean.pts, clean.dts))
                yield clean

    def copy_until(self, time: Seconds) -> None:
        for packet in self._packets:
            reached, packet.stream = float((packet.dts or packet.pts or 0) * (packet.time_base or 0)), self._stream
            self._target.mux(packet)
            if reached >= time:
                return
