"""Who spoke when, and whose voice is kept, with the real models."""

import kaldi_native_fbank
import numpy as np
import pytest
from helpers import RATE, SENTENCES, in_turn, likeness, load, noise, pitch_of, save, tone, toy_encoder, wer
from hypothesis import given
from hypothesis import strategies as st

import voiceveil
from voiceveil import UsageError
from voiceveil.listen.diarize import diarize
from voiceveil.listen.pieces import Pieces
from voiceveil.listen.wespeaker import filterbank
from voiceveil.media.rttm import read_turns
from voiceveil.plan import Turn

ANSWERS = [
    "We walked along the river until the sun went down behind the hills.",
    "It was the best summer that I can remember having as a child.",
]
LINE = "SPEAKER {} 1 {:.2f} {:.2f} <NA> <NA> {} <NA> <NA>\n"


@pytest.fixture(scope="module")
def parts(say, sentences):
    first, second = (say(text, speaker=3) for text in ANSWERS)
    return [sentences[0], first, sentences[1], second, sentences[2]]


@pytest.fixture
def veil(loaded, tmp_path):
    def veil(sound, **settings):
        source, chosen = save(tmp_path / "in.wav", sound), {"words": "keep", "vault": tmp_path / "vault"} | settings
        report = voiceveil.anonymize(source, tmp_path / "out.wav", voiceveil.Settings(**chosen))
        if report.failures:
            return report.failures[0].cause
        return load(tmp_path / "out.wav"), report.accounts[source].speakers

    return veil


def rttm(path, places, labels, name="in"):
    lines = (
        LINE.format(name, p.start / RATE, (p.stop - p.start) / RATE, who) for p, who in zip(places, labels, strict=True)
    )
    with path.open("a") as file:
        file.writelines(lines)
    return path


def semitones(first, second):
    return abs(12 * np.log2(pitch_of(first) / pitch_of(second)))


def who_speaks(people, place):
    return [
        n for n, person in enumerate(people) for a, b in person.turns if a < (place.start + place.stop) / 2 / RATE < b
    ]


def test_each_speaker_gets_one_voice_of_their_own(parts, veil, hear, tmp_path):
    sound, places = in_turn(*parts)
    output, people = veil(sound)
    assert [who_speaks(people, place) for place in places] == [[0], [1], [0], [1], [0]]
    assert semitones(output[places[0]], output[places[1]]) > 2
    assert max(semitones(output[places[n]], output[places[n + 2]]) for n in range(3)) < 1.5
    assert wer(" ".join([SENTENCES[0], ANSWERS[0], SENTENCES[1]]), hear(output[: places[2].stop])) < 0.1
    (turns,) = read_turns(tmp_path / "vault" / "turns").values()
    assert (len(turns), len({turn.speaker for turn in turns})) == (5, 2)


def test_in_one_voice_nothing_is_left_of_who_is_higher_and_a_count_is_followed(parts, veil):
    sound, places = in_turn(*parts)
    output, _ = veil(sound, voices="one")
    assert semitones(sound[places[0]], sound[places[1]]) > 3 > 1.5 > semitones(output[places[0]], output[places[1]])
    assert [len(veil(sound, speakers=count)[1]) for count in (1, 3)] == [1, 3]


def test_a_far_quieter_speaker_is_converted_and_not_dropped(parts, veil, hear):
    sound, places = in_turn(parts[0], 0.03 * parts[1], parts[2])
    output, _ = veil(sound + noise(len(sound) / RATE, 1e-4), words="replace")
    assert wer(ANSWERS[0], hear(output[places[1]])) < 0.1
    assert output[places[1]].std() > 0.5 * output[places[0]].std()


def test_a_name_that_is_a_whole_turn_gets_its_own_speakers_voice(parts, say, veil):
    sound, places = in_turn(
        parts[1], say("And what is your name?"), say("Margaret Whitfield.", speaker=3), parts[0], parts[3]
    )
    _, people = veil(sound, words="replace")
    assert [who_speaks(people, place) for place in places] == [[0], [1], [0], [1], [0]]


def test_a_label_keeps_its_voice_across_recordings_and_runs(parts, veil, tmp_path):
    sound, places = in_turn(*parts[:2])
    before, _ = veil(sound, rttm=rttm(tmp_path / "a.rttm", places, ["Ann", "Bob"]))
    sound, others = in_turn(parts[1], parts[2])
    after, _ = veil(sound, rttm=rttm(tmp_path / "b.rttm", others, ["bob", "Abe"]))
    assert semitones(before[places[1]], after[others[0]]) < 0.3
    assert min(semitones(before[places[0]], before[places[1]]), semitones(after[others[0]], after[others[1]])) > 2


@pytest.mark.parametrize("given_turns", [False, True])
def test_a_kept_interviewer_lets_no_sample_of_the_other_through(given_turns, parts, veil, tmp_path):
    sound, places = in_turn(*parts, gap=-0.5)
    who = (
        {"rttm": rttm(tmp_path / "who.rttm", places, "ababa"), "keep_speaker": "A"}
        if given_turns
        else {"keep_speaker": "0:01", "speakers": 2}  # so much overlap in so little speech can make one of them
    )
    output, people = veil(sound, **who)
    copied = np.convolve((np.abs(output - sound) < 1e-4) & (np.abs(sound) > 0.003), np.ones(200), "same") > 30
    assert not any(copied[place].any() for place in places[1::2])
    assert all(likeness(part, output[place]) < 0.3 for part, place in zip(parts[1::2], places[1::2], strict=True))
    assert copied[places[0]].mean() > 0.15
    assert (people[0].kept > 1, people[1].kept) == (True, None)


def test_identifiers_go_for_a_kept_speaker_too(parts, say, veil, hear):
    sound, places = in_turn(
        parts[0], parts[1], say("This is Margaret Whitfield, and I have one more question for you."), parts[3]
    )
    output, _ = veil(sound, keep_speaker="0:01", words="replace")
    assert likeness(sound[places[0]], output[places[0]]) > 0.9
    assert "one more question" in (heard := hear(output[places[2]]))
    assert not {"margaret", "whitfield"} & set(heard.split())


def test_no_voice_is_kept_on_a_guess(parts, veil):
    assert "no other speaker" in veil(in_turn(*parts[::2])[0], keep_speaker="0:01")
    assert "nobody speaks around 100 s" in veil(in_turn(*parts)[0], keep_speaker="1:40")
    assert "channel 2 has no speech of its own" in veil(in_turn(*parts)[0], keep_speaker="channel2")


def test_another_speaker_encoder_decides_who_speaks(parts, tmp_path):
    """This one hears how much each band varies, in which our two speakers are alike."""
    toy_encoder(tmp_path / "toy.onnx")
    source, settings = (
        save(tmp_path / "in.wav", in_turn(*parts)[0]),
        voiceveil.Settings(speaker_encoder=str(tmp_path), words="keep", fast=True),
    )
    assert voiceveil.anonymize(source, tmp_path / "out.wav", settings).voices == 1
    (tmp_path / "toy.onnx").write_text("not a model")
    with pytest.raises(voiceveil.VoiceveilError, match="not a speaker encoder"):
        voiceveil.anonymize(source, tmp_path / "out.wav", settings)


def test_our_filterbank_is_kaldis():
    options, sound = kaldi_native_fbank.FbankOptions(), tone(0.3) + noise(0.3)
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, "hamming", 80
    (kaldi := kaldi_native_fbank.OnlineFbank(options)).accept_waveform(RATE, (32768 * sound).tolist())
    assert np.allclose(filterbank(sound), [kaldi.get_frame(n) for n in range(kaldi.num_frames_ready)], atol=2e-3)


@given(st.integers(0, 2**32), st.integers(1, 5))
def test_clear_voices_are_counted_and_told_apart(seed, count):
    rng = np.random.default_rng(seed)
    truth = np.repeat(rng.permutation(np.arange(6 * count) % count), 6)
    prints = rng.normal(size=(count, 64))[truth] + rng.normal(0, 0.4, (len(truth), 64))
    prints, starts = prints / np.linalg.norm(prints, axis=1, keepdims=True), 20 * np.arange(len(truth))
    (found,) = diarize([Pieces(np.column_stack([starts, starts + 16]), prints, prints)])
    assert len(set(zip(truth, found, strict=True))) == len(set(found)) == count


@pytest.mark.parametrize(
    "text",
    [
        "SPEAKER call 1 0.50 2.0 <NA> <NA> ann <NA> <NA>\n",
        "\ufeffTurns of call 1\r\n\r\n;; SPEAKER x 1 2 3\r\nspeaker\tCall\t1\t0,5\t2\t<NA>\t<NA>\tAnn\r\n",
        'type;file;channel;start;length\n"SPEAKER";"call";1;0,5;2;;;Ann;;\n;;;;;;;;;\n',
        "SPKR-INFO call 1 <NA> <NA> <NA> unknown ann <NA>\nSPEAKER, call, 1, .5, 2, <NA>, <NA>, ann, 0.9",
    ],
)
def test_turns_read_the_same_however_they_were_saved(text, tmp_path):
    (tmp_path / "a.RTTM").write_bytes(text.encode())
    assert read_turns(tmp_path) == {"call": [Turn(0.5, 2.5, "ann")]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("SPEAKER my call 1 0.5 2 <NA> <NA> ann <NA> <NA>", "line 1: a turn is"),
        ("\nSPEAKER call 1 0.5 -2 <NA> <NA> ann <NA> <NA>", "line 2: a turn is"),
        ("SPEAKER call 1 0.5 2 <NA> <NA> Speaker 1", "has spaces"),
        ("0.5 2 ann", "holds no turns"),
    ],
)
def test_unclear_turns_are_refused_with_their_line(text, cause, tmp_path):
    (tmp_path / "a.rttm").write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_turns(tmp_path / "a.rttm")
