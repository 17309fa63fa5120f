"""Audio in and out."""

import av
import numpy as np
import pytest
import soundfile
import soxr
from helpers import RATE, copied, likeness, noise, save, tone

from voiceveil import VoiceveilError
from voiceveil.media.formats import FORMATS
from voiceveil.media.output import Output
from voiceveil.media.read import Tape, Timeline, read
from voiceveil.media.write import write


@pytest.mark.parametrize("rate", [8000, 22050, 96000])
@pytest.mark.parametrize("form", FORMATS)
def test_what_is_written_reads_back(form, rate, tmp_path):
    write(path := tmp_path / f"a:b.{form}", np.split(tone(1.025, rate=24000), 3), Timeline(rate, rate + 1))
    recording = read(path)
    assert likeness(tone(1), recording.samples) > 0.85
    if form in ("wav", "flac", "aiff"):
        assert recording.timeline == Timeline(rate, rate + 1)
    else:
        assert recording.timeline.seconds == pytest.approx(1, abs=0.16 if form == "aac" else 0.13)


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


@pytest.mark.parametrize(
    ("ending", "subtype", "rate", "channels"),
    [
        *(("wav", subtype, 44100, 2) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        ("wav", "ULAW", 8000, 2),
        ("wav", "ALAW", 8000, 1),
        ("wav", "PCM_16", 48000, 12),
        ("aiff", "PCM_24", 48000, 3),
        ("flac", "PCM_16", 22050, 6),
        ("flac", "PCM_24", 96000, 2),
        ("ogg", "VORBIS", 44100, 2),
        ("ogg", "OPUS", 16000, 1),
        ("mp3", "MPEG_LAYER_III", 44100, 2),
    ],
)
def test_what_comes_out_is_stored_like_what_went_in(ending, subtype, rate, channels, tmp_path):
    sound = np.column_stack([tone(1.01, 150 + 40 * number, rate) for number in range(channels)])
    soundfile.write(source := tmp_path / f"in.{ending}", sound, rate, subtype)
    before, after = map(soundfile.info, (source, target := copied(source, tmp_path / f"out.{ending}")))
    assert (after.subtype, after.samplerate, after.channels, after.frames) == (subtype, rate, channels, before.frames)
    assert all(
        likeness(old, new) > 0.9 for old, new in zip(sound.T, soundfile.read(target, always_2d=True)[0].T, strict=True)
    )


@pytest.mark.parametrize("channels", [2, 4, 6])
@pytest.mark.parametrize("form", ["m4a", "opus", "webm", "mkv", "ogg"])
def test_channels_keep_their_order(form, channels, tmp_path):
    sound = np.column_stack([tone(1, 60 + 13 * number, 44100) for number in range(channels)])
    write(path := tmp_path / f"out.{form}", [sound], Timeline(44100, len(sound), channels), 44100)
    back = np.concatenate(list(Tape(copied(path, tmp_path / f"again.{form}")).play(44100)))
    assert [np.argmax([likeness(old, new) for old in sound.T]) for new in back.T] == list(range(channels))
    assert len(back) == pytest.approx(len(sound), abs=1 if form in ("m4a", "opus", "ogg") else 1100)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        ("WAV", "GSM610"),
        ("WAV", "IMA_ADPCM"),
        ("WAV", "MS_ADPCM"),
        ("RF64", "PCM_16"),
        ("W64", "PCM_16"),
        ("NIST", "PCM_16"),
        ("NIST", "ULAW"),
    ],
)
def test_telephone_and_archive_formats_are_read(container, subtype, tmp_path):
    soundfile.write(tmp_path / "in", tone(1, rate=8000), 8000, subtype, format=container)
    assert likeness(soxr.resample(tone(1, rate=8000), 8000, RATE), read(tmp_path / "in").samples) > 0.85


def test_a_tag_that_is_not_utf_8_does_not_stop_the_reading(tmp_path):
    with soundfile.SoundFile(path := tmp_path / "in.wav", "w", RATE, 1) as sound:
        sound.title = "Jos?"
        sound.write(tone(1))
    path.write_bytes(path.read_bytes().replace(b"Jos?", "José".encode("latin-1"), 1))
    assert read(path).timeline == Timeline(RATE, RATE)


def test_amr_and_wma_are_read(tmp_path):
    (tmp_path / "in.amr").write_bytes(b"#!AMR\n" + 50 * (b"\x3c" + bytes(31)))  # frames of 20 ms at 12.2 kbit/s
    assert read(tmp_path / "in.amr").timeline == Timeline(8000, 8000)
    with av.open(tmp_path / "in.wma", "w") as container:
        stream = container.add_stream("wmav2", RATE, layout="mono", bit_rate=32_000)
        frame = av.AudioFrame.from_ndarray(tone(1)[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    assert likeness(tone(1), read(tmp_path / "in.wma").samples) > 0.85


@pytest.mark.parametrize("rate", [44100, 48000])
def test_five_minutes_of_stereo_ogg_are_written_whole(rate, tmp_path):
    sound = np.tile(np.column_stack([tone(1, 200, rate), tone(1, 300, rate)]), (300, 1))
    write(tmp_path / "out.ogg", [sound], timeline := Timeline(rate, len(sound), 2), rate)
    assert Tape(tmp_path / "out.ogg").timeline == timeline


def test_too_many_channels_for_a_format_are_refused_before_any_work(tmp_path):
    with pytest.raises(VoiceveilError, match="mp3 holds at most 2 channels"):
        Output(tmp_path / "out.mp3", Tape(save(tmp_path / "in.wav", np.zeros((100, 3)))))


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
