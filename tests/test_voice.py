"""Hard cases for the voice path, with the real models."""

import pkgutil

import numpy as np
import pytest
import soxr
from helpers import (
    RATE,
    SENTENCES,
    is_room_tone,
    likeness,
    load,
    noise,
    plan_of,
    save,
    script_of,
    silence,
    tone,
    wer,
)
from scipy import signal
from scipy.spatial.distance import pdist

import voiceveil
from recipes.augment import hurry, reverberate, telephone
from voiceveil.listen.pitch import track_pitch
from voiceveil.listen.timbre import timbre
from voiceveil.plan import Word
from voiceveil.speech.align import align_words
from voiceveil.speech.phones import PAUSE, PHONES
from voiceveil.vault import Vault
from voiceveil.voice import render
from voiceveil.voice.speakers import SpeakerFlow
from voiceveil.weights import SHIPPED

in_both_modes = pytest.mark.parametrize("convert", ["pipeline", "fast"], indirect=True)


@in_both_modes
def test_words_and_melody_stay_while_the_voice_changes(convert, hear, pipeline, sentences):
    output = convert(source := sentences[0])
    before, after = track_pitch(source), track_pitch(output)
    voiced = (before > 0) & (after > 0)
    assert wer(SENTENCES[0], hear(output)) == 0
    assert np.corrcoef(np.log(before[voiced]), np.log(after[voiced]))[0, 1] > 0.75
    assert np.median(after[after > 0]) == pytest.approx(pipeline.voice(2, []).pitch, rel=0.1)
    assert likeness(source, output) < 0.3


def test_tokens_alone_carry_the_words(hear, sentences, tmp_path):
    source = save(tmp_path / "in.wav", sentences[1])
    voiceveil.anonymize(source, tmp_path / "out.wav", voiceveil.Settings(guidance=False, words="keep"))
    assert wer(SENTENCES[1], hear(load(tmp_path / "out.wav"))) < 0.2


def test_a_quiet_noisy_telephone_call_is_understood(convert, hear, sentences):
    rng = np.random.default_rng(3)
    line = telephone(reverberate(sentences[2], rng) + noise(len(sentences[2]) / RATE, 0.004), rng)
    assert wer(SENTENCES[2], hear(convert(0.02 * line))) < 0.2


@pytest.mark.parametrize(
    "stage",
    [
        "listen.encoder.Encoder.__call__",
        "listen.transcript.Recognizer.__call__",
        "listen.listener.track_pitch",
        "listen.scribe.align_words",
        "voice.render.Renderer.tracks",
        "voice.trunk.Trunk.__call__",
    ],
)
def test_a_stage_that_throws_on_the_second_chunk_leaves_no_output(stage, loaded, sentences, tmp_path, monkeypatch):
    real, calls = pkgutil.resolve_name(f"voiceveil.{stage}"), []

    def second_call_fails(*args):
        calls.append(own := object())
        if calls.index(own) >= 1:  # and later ones, in case a chunk of the test before is still under way
            raise RuntimeError("the secret words")
        return real(*args)

    monkeypatch.setattr(f"voiceveil.{stage}", second_call_fails)
    monkeypatch.setattr(
        "voiceveil.listen.lanes._LONGEST" if "voice." not in stage else "voiceveil.voice.render._LONGEST", 50
    )
    report = voiceveil.anonymize(save(tmp_path / "in.wav", sentences[0]), tmp_path / "out" / "new.wav")
    assert len(calls) >= 2
    assert [failure.cause for failure in report.failures] == ["internal error (RuntimeError)"]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["in.wav"]


def chords(seconds):
    rng = np.random.default_rng(0)
    roots = 130.8 * 2 ** (rng.choice([0, 5, 7, 9], 2 * seconds) / 12)
    struck = np.exp(-4 * np.arange(RATE // 2) / RATE)
    return np.concatenate([struck * sum(tone(0.5, root * step) for step in (1, 1.26, 1.5, 3)) / 3 for root in roots])


@pytest.mark.parametrize("sound", [silence, noise, chords])
def test_no_speech_in_gives_room_tone_out(sound, convert):
    output = convert(sound(30))
    assert len(output) == 30 * RATE
    assert output.any()
    assert is_room_tone(output)


@in_both_modes
def test_a_pause_stays_quiet_and_a_laugh_and_a_cough_are_not_copied(convert, say, sentences):
    laugh = say("ha ha ha ha!", speed=1.3)
    cough = signal.lfilter([1], [1, -0.8], noise(0.4, 0.2, seed=1)) * np.exp(-np.arange(6400) / 1500)
    source = np.concatenate([sentences[0], silence(10), laugh, silence(0.5), cough, silence(0.5)])
    output = convert(source + noise(len(source) / RATE, 0.002))
    pause = len(sentences[0])
    assert np.abs(output[:pause]).max() > 0.05
    assert is_room_tone(output[pause + RATE // 2 : pause + 9 * RATE])
    assert likeness(laugh, output[pause + 9 * RATE :]) < 0.4
    assert likeness(cough, output[pause + 9 * RATE :]) < 0.4


@in_both_modes
@pytest.mark.parametrize("count", [0, 1, 399, 400, 401])
def test_tiny_inputs_keep_their_length(count, convert, sentences):
    assert len(convert(sentences[0][RATE : RATE + count])) == count


def test_a_lone_short_yeah_is_still_a_yeah(convert, hear, say):
    yeah = hurry(say("Yeah."), round(0.15 * RATE))
    assert hear(np.pad(yeah, RATE // 4)) == "yeah"
    assert hear(np.pad(convert(yeah), RATE // 4)) == "yeah"


@in_both_modes
def test_whispered_speech_without_a_voiced_frame_is_spoken(convert, sentences, monkeypatch):
    monkeypatch.setattr("voiceveil.listen.listener.track_pitch", lambda samples: 0 * track_pitch(samples))
    assert np.abs(convert(sentences[0])).max() > 0.02


@in_both_modes
@pytest.mark.parametrize("seconds", [29, 31, 65])
def test_unbroken_speech_is_clear_to_the_end_without_clicks(seconds, convert, hear, sentences, monkeypatch):
    chunks, cut = [], render.cut
    monkeypatch.setattr(render, "cut", lambda *args: chunks.extend(found := cut(*args)) or found)
    middle = np.resize(np.concatenate(sentences[1:]), seconds * RATE - 2 * len(sentences[0]))
    output = convert(np.concatenate([sentences[0], middle, sentences[0]]))
    assert wer(SENTENCES[0], hear(output[: len(sentences[0])])) < 0.1
    assert wer(SENTENCES[0], hear(output[-len(sentences[0]) :])) < 0.1
    steps = np.abs(np.diff(output))
    assert len(chunks) > 1
    for seam in (chunk.start * 400 for chunk in chunks[1:]):
        around = np.r_[steps[seam - 400 : seam - 8], steps[seam + 8 : seam + 400]]
        assert steps[seam - 8 : seam + 8].max() <= 1.5 * around.max() + 1e-4


@in_both_modes
def test_ten_minutes_keep_their_sample_count_and_the_last_word_its_place(convert, sentences):
    speech = soxr.resample(sentences[1], RATE, 44100)
    source = np.zeros(600 * 44100 + 1, np.float32)
    source[: len(speech)] = source[-44100 - len(speech) : -44100] = speech
    output = convert(source, 44100)
    assert len(output) == len(source)
    before, after = (
        signal.fftconvolve(x[-3 * 44100 :] ** 2, np.hanning(882), "same").clip(0) ** 0.25 for x in (source, output)
    )
    delay = signal.correlate(after - after.mean(), before - before.mean()).argmax() - len(before) + 1
    assert abs(delay) <= 0.02 * 44100


@pytest.mark.parametrize(
    "transcript",
    [
        "Thank you for watching. " + SENTENCES[0] + " Please subscribe to my channel.",
        "The children were playing football in the garden when it started to rain.",
        "Completely different things get written here by mistake.",
    ],
)
def test_a_hallucination_is_never_spoken(transcript, convert, hear, pipeline, sentences, monkeypatch):
    monkeypatch.setattr(pipeline.models.scribe, "gist", lambda *_: plan_of(transcript).words)
    output = convert(np.concatenate([silence(2), sentences[0], silence(2)]))
    assert wer(SENTENCES[0], hear(output)) == 0
    assert is_room_tone(output[: int(1.7 * RATE)])
    assert is_room_tone(output[-int(1.7 * RATE) :])


@pytest.mark.parametrize("second", [1, 6])
def test_a_word_that_could_lie_in_two_places_goes_where_it_was_heard(second):
    scores = np.full((8 * 40, len(PHONES)), -7.0, np.float32)
    scores[:, PAUSE] = 0
    for start in (40, 240):
        for place, letter in enumerate("pɹˈiz"):
            frames = slice(start + 3 * place, start + 3 * place + 3)
            scores[frames, PAUSE], scores[frames, PHONES.index(letter)] = -7, 0
    owned = np.flatnonzero(align_words(scores, [Word("please", second, second + 0.4)]).owners == 0)
    assert np.median(owned) / 40 == pytest.approx(second + 0.2, abs=0.2)


def test_an_um_that_the_transcript_drops_is_still_spoken(convert, pipeline, say, monkeypatch):
    monkeypatch.setattr(pipeline.models.scribe, "gist", lambda *_: plan_of("I think we should go home.").words)
    first, um, rest = say("I think,"), say("um,", speed=0.8), say("we should go home.")
    output = convert(np.concatenate([first, silence(0.15), um, silence(0.15), rest]))
    spoken = output[len(first) + 2400 :][: len(um)]
    assert np.mean(track_pitch(spoken) > 0) > 0.5
    assert spoken.std() > 0.3 * output.std()
    phones = script_of(pipeline, np.concatenate([first, silence(0.15), um, silence(0.15), rest])).phones
    assert np.mean(phones[(len(first) + 2400) // 400 :][: len(um) // 400] != PAUSE) > 0.7


def test_a_stored_key_keeps_its_voices():
    """NumPy does not promise the same random numbers from one release to the next."""
    flow, vault = SpeakerFlow.load(SHIPPED), Vault(key=b"key")
    assert [flow.draw(vault.voice_seed(name)).pitch for name in ("Ann", "Bob")] == pytest.approx([194, 163.7], abs=0.1)


def test_voices_are_many_and_plausible():
    flow = SpeakerFlow.load(SHIPPED)
    voices = [flow.draw(seed) for seed in range(60)]
    pitches, styles = np.array([voice.pitch for voice in voices]), np.stack([voice.style for voice in voices])
    assert 60 < pitches.min() < 120 < 170 < pitches.max() < 230
    assert pdist(styles[:, :128]).min() > 0.5


def test_the_voice_weight_pulls_towards_the_source_or_pushes_away(say):
    flow = SpeakerFlow.load(SHIPPED)
    sources = [(flow.draw(n).style, timbre(say(SENTENCES[0], speaker=n))) for n in range(1, 5)]
    distances = [
        np.mean([np.linalg.norm(flow.draw(seed, w, t).style - style) for style, t in sources for seed in range(10, 40)])
        for w in (-1, 0, 0.8)
    ]
    assert distances[0] > distances[1] > distances[2]
    assert np.array_equal(flow.draw(5, 0, sources[0][1]).style, flow.draw(5).style)
