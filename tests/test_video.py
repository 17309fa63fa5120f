"""Videos, and everything else that a container can hold."""

import av
import numpy as np
import pytest
from helpers import RATE, copied, tone

from voiceveil import VoiceveilError
from voiceveil.media.read import read

SECRET = "Jane Doe"
_LATE = 0.5  # seconds by which the sound starts after the picture


def film(path, sound, codec="libx264"):
    """With tags, a place, a chapter, cover art or an attachment, subtitles and a second audio track."""
    (subtitles := path.with_suffix(".srt")).write_text(f"1\n00:00:00,100 --> 00:00:00,900\n{SECRET}\n\n")
    with av.open(path, "w") as container, av.open(subtitles) as text:
        container.metadata.update(title=SECRET, artist=SECRET, location="+48.8577+002.2950/")
        container.set_chapters([{"id": 1, "start": 0, "end": 1, "time_base": 1, "metadata": {"title": SECRET}}])
        video = container.add_stream(codec, 10, width=64, height=64) if codec else None
        tracks = [container.add_stream("aac", RATE, layout="mono") for _ in range(2 * (sound is not None))]
        if path.suffix == ".mkv":
            cues = container.add_stream_from_template(text.streams[0], opaque=True)
            container.add_attachment("notes.txt", "text/plain", SECRET.encode())
        cover = container.add_stream("mjpeg", 1, width=64, height=64, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic.value
        for stream in container.streams:
            stream.metadata.update(title=SECRET, handler_name=SECRET)
        for stream, count in ((video, 30), (cover, 1)):
            for number in range(count if stream else 0):
                frame = av.VideoFrame.from_ndarray(np.full((64, 64, 3), 8 * number, np.uint8))
                frame.pts = number
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None) if stream else [])
        for track, samples in zip(tracks, (sound, tone(1, 500)), strict=False):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, round(_LATE * RATE)
            container.mux(track.encode(frame) + track.encode(None))
        for packet in (packet for packet in text.demux() if packet.size and path.suffix == ".mkv"):
            packet.stream = cues
            container.mux(packet)
    return path


def pictures(path):
    with av.open(path) as container:
        return [(round(frame.time, 3), frame.to_ndarray().tobytes()) for frame in container.decode(video=0)]


def onset(path):
    with av.open(path) as container:
        frame = next(frame for frame in container.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 0.1)
        return frame.time + np.argmax(np.abs(frame.to_ndarray()[0]) > 0.1) / frame.sample_rate


@pytest.mark.parametrize("keep_video", [False, True])
@pytest.mark.parametrize("name", ["in.mp4", "in.mov", "in.mkv"])
def test_only_the_sound_and_if_asked_the_picture_reach_the_output(name, keep_video, tmp_path):
    source = film(tmp_path / name, np.pad(tone(1), RATE // 2))
    target = copied(source, source.with_stem("out"), keep_video)
    assert SECRET.encode() in source.read_bytes()
    assert not [word for word in (SECRET.encode(), b"48.8577", b"x264", b"JFIF") if word in target.read_bytes()]
    with av.open(target) as container:
        assert sorted(stream.type for stream in container.streams) == ["audio", "video"][: 1 + keep_video]
        assert not container.chapters()
    if keep_video:
        assert pictures(target) == pictures(source)
        assert onset(target) == pytest.approx(onset(source), abs=0.005)


def test_cover_art_is_no_picture(tmp_path):
    target = copied(film(tmp_path / "in.mp4", tone(1), codec=None), tmp_path / "out.m4a", keep_video=True)
    with av.open(target) as container:
        assert [stream.type for stream in container.streams] == ["audio"]


def test_a_video_without_sound_or_in_a_format_without_room_for_it_is_an_error(tmp_path):
    with pytest.raises(VoiceveilError, match="no audio track"):
        read(film(tmp_path / "mute.mkv", None))
    for name in ("out.wav", "out.webm"):
        with pytest.raises(VoiceveilError, match="cannot hold its picture"):
            copied(film(tmp_path / "in.mp4", tone(1)), tmp_path / name, keep_video=True)


def test_a_run_says_what_became_of_the_picture(run, hello, tmp_path):
    words = film(tmp_path / "in.mp4", hello), "-o", tmp_path / "out.mp4", "--words", "keep"
    assert "picture of 1 video was left out" in (said := run(*words).stdout)
    assert "first of its 2 audio tracks" in said
    assert "Faces and lips are untouched" in run(*words, "--keep-video").stdout
    assert len(pictures(tmp_path / "out.mp4")) == 30
