"""Audio in and out."""

import av
import numpy as np
import pytest
from helpers import RATE, likeness, noise, save, tone

from voiceveil import VoiceveilError
from voiceveil.media.read import Timeline, read
from voiceveil.media.write import FORMATS, write


@pytest.mark.parametrize("rate", [8000, 22050, 96000])
@pytest.mark.parametrize("form", FORMATS)
def test_what_is_written_reads_back(form, rate, tmp_path):
    write(path := tmp_path / f"a:b.{form}", np.split(tone(1.025, rate=24000), 3), Timeline(rate, rate + 1))
    recording = read(path)
    assert likeness(tone(1), recording.samples) > 0.85
    if form in ("wav", "flac", "aiff"):
        assert recording.timeline == Timeline(rate, rate + 1)
    else:
        assert recording.timeline.seconds == pytest.approx(1, abs=0.13)


@pytest.mark.parametrize("form", FORMATS)
def test_an_empty_recording_can_be_written(form, tmp_path):
    write(tmp_path / f"out.{form}", [], Timeline(RATE, 0))
    assert [path.name for path in tmp_path.iterdir()] == [f"out.{form}"]


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (0, 1), (1, 0, 0, -1, 0, 0, 1, 0, 0, 1)])
def test_channels_never_cancel(gains, tmp_path):
    samples = read(save(tmp_path / "in.wav", tone(1)[:, None] * gains)).samples
    assert likeness(tone(1), samples) > 0.99
    assert samples.std() > 0.05


@pytest.mark.parametrize("form", ["flac", "m4a", "opus", "mp3"])
def test_damage_in_the_middle_is_an_error_that_names_the_place(form, tmp_path):
    write(path := tmp_path / f"in.{form}", [noise(30, 0.2)], Timeline(RATE, 20 * RATE))
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) * 6 // 10] = bytes(len(data) * 6 // 10 - len(data) // 2)
    path.write_bytes(data)
    with pytest.raises(VoiceveilError, match=r"at \d+\.\d s"):
        read(path)


def test_a_video_gives_its_sound_and_one_without_sound_an_error(tmp_path):
    for name, with_sound in (("talk.mkv", True), ("mute.mkv", False)):
        with av.open(tmp_path / name, "w") as container:
            video = container.add_stream("mpeg4", 10, width=32, height=32)
            if with_sound:
                audio = container.add_stream("flac", RATE, layout="mono")
                frame = av.AudioFrame.from_ndarray(tone(1)[None], "flt", "mono")
                frame.sample_rate, frame.pts = RATE, 0
                container.mux(audio.encode(frame) + audio.encode(None))
            picture = av.VideoFrame(32, 32, "yuv420p")
            picture.pts = 0
            container.mux(video.encode(picture) + video.encode(None))
    assert read(tmp_path / "talk.mkv").timeline == Timeline(RATE, RATE)
    with pytest.raises(VoiceveilError, match="no audio track"):
        read(tmp_path / "mute.mkv")


def test_a_playlist_cannot_pull_in_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "other.wav", tone(1))
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(VoiceveilError):
        read(tmp_path / "list.wav")


def test_input_past_a_limit_is_refused(tmp_path, monkeypatch):
    with pytest.raises(VoiceveilError, match="sample rate of 1000 Hz"):
        read(save(tmp_path / "slow.wav", tone(1), 1000))
    with pytest.raises(VoiceveilError, match="17 channels"):
        read(save(tmp_path / "wide.wav", np.zeros((100, 17))))
    monkeypatch.setattr("voiceveil.media.read.MOST_HOURS", 1 / 3600)
    with pytest.raises(VoiceveilError, match="longer than the limit"):
        read(save(tmp_path / "long.wav", tone(2)))
