"""What each preset keeps of the way in which something was said."""

from dataclasses import astuple, replace

import numpy as np
import pytest
import soxr
from helpers import RATE, SENTENCES, in_turn, is_room_tone, likeness, load, save, script_of, wer
from hypothesis import given, settings
from hypothesis import strategies as st

from voiceveil.listen.lanes import Lane
from voiceveil.listen.pitch import track_pitch
from voiceveil.plan import Script
from voiceveil.speech.mood import beyond, settled
from voiceveil.speech.phones import PAUSE, PHONES, tidy
from voiceveil.speech.touch import colour, stressed, tinted
from voiceveil.units import COLOURS, runs, spans
from voiceveil.voice.contours import filled, outlined
from voiceveil.voice.recite import recite

any_phones = st.lists(
    st.tuples(st.integers(0, len(PHONES) - 1), st.sampled_from([1, 1, 2, 9, 500])), min_size=1, max_size=8
).map(lambda sounds: tidy(np.repeat(*zip(*sounds, strict=True))))


def flat(phones):
    return Script(phones, phones, phones > 0, *np.zeros((2, 2 * len(phones)), np.float32))


def slurred(script, seed):
    """The same phrases with another rhythm inside them, another melody and other stresses."""
    rng, frames = np.random.default_rng(seed), np.arange(len(script.phones))
    for start, stop in spans(script.phones != PAUSE):
        firsts = [start + first for first, _ in runs(script.phones[start:stop])]
        frames[start:stop] = np.sort([*firsts, *rng.choice(firsts, stop - start - len(firsts))])
    ticks = len(script.energy)
    return replace(script.take(frames), semitones=rng.normal(0, 5, ticks), energy=rng.normal(5, 2, ticks))


def test_a_recited_script_owes_only_its_phones_and_phrases_to_the_source(pipeline, sentences):
    script, models = script_of(pipeline, in_turn(*sentences, gap=0.7)[0]), pipeline.models
    style = pipeline.voice(3, []).style
    first, second = (recite(own, style, models.kokoro, models.workers) for own in (script, slurred(script, 0)))
    np.testing.assert_equal(astuple(first), astuple(second))
    assert len(phrases := spans(first.phones != PAUSE)) == 3
    assert {start for start, _ in phrases} <= {start for start, _ in spans(script.phones != PAUSE)}


@settings(max_examples=12)
@given(any_phones, st.booleans())
def test_any_phones_can_be_recited_and_never_into_a_pause_that_is_not_free(pipeline, phones, free):
    models = pipeline.models
    said = recite(flat(phones), pipeline.voice(3, []).style, models.kokoro, models.workers, free)
    assert len(said.phones) == len(phones) and np.isfinite(said.energy).all()
    assert (said.phones != PAUSE).any() == (phones != PAUSE).any()
    assert free or (said.phones[phones == PAUSE] == PAUSE).all()


@given(any_phones, st.floats(0, 1))
def test_any_script_has_an_outline_with_the_same_timing(pipeline, phones, stirred):
    script = outlined(flat(phones), pipeline.models.usual, np.full(len(phones), stirred))
    assert np.array_equal(script.phones, phones)
    assert np.isfinite(script.energy).all() and not np.isinf(script.semitones).any()


def test_a_tremor_is_taken_out_of_calm_speech_and_stays_in_stirred_speech(pipeline, sentences):
    plain = script_of(pipeline, sentences[0])
    tremor = np.sin(np.arange(len(plain.semitones)) * 2 * np.pi / 6, dtype=np.float32)

    def left(stirred):
        scripts = plain, replace(plain, semitones=plain.semitones + tremor)
        before, after = (outlined(own, pipeline.models.usual, np.full(len(plain.phones), stirred)) for own in scripts)
        return (filled(after.semitones) - filled(before.semitones)) @ tremor / (tremor @ tremor)

    assert abs(left(0)) < 0.1 < 0.5 < left(1)


def test_a_small_mood_is_dropped_and_a_great_one_capped():
    moods = np.repeat(np.float32([[0.1, 0, 0], [0, 0, 5]]), 1000, axis=0)
    mood, stirred = beyond(0.2, settled(moods, np.ones(2000, bool)))
    assert not mood[0].any() and (stirred[0], stirred[-1]) == (0, 1)
    assert mood[-1] == pytest.approx([0, 0, 0.6])


def test_an_expression_has_the_movement_of_the_colours_and_not_their_mean(pipeline, sentences):
    hearing = pipeline.listen(Lane.of(sentences[0]))
    first, second = (replace(hearing, colours=hearing.colours + more).expression().colours for more in (0, 2))
    np.testing.assert_allclose(first, second, atol=1e-4)
    assert np.nanstd(first) > 0.1


def test_a_tint_moves_the_colours_and_neither_filter_adds_sound_to_silence(sentences):
    frames = len(sentences[0]) // 400
    sound = np.pad(soxr.resample(sentences[0], RATE, 24000)[: frames * 600], (24000, 0))
    wanted, ones = np.zeros((2 * (frames + 40), COLOURS), np.float32), np.ones(2 * (frames + 40), np.float32)
    output = tinted(sound, wanted, ones)
    before, after = (colour(soxr.resample(own, 24000, RATE))[80:].std(0).mean() for own in (sound, output))
    assert after < 0.9 * before
    assert np.abs(tinted(sound, wanted, 0 * ones) - sound).max() < 1e-5
    assert np.abs(stressed(output, 7 * ones, ones)[:23000]).max() < 1e-6


def test_each_preset_says_the_words_in_their_place_and_follows_the_melody_less(run, sentences, hear, tmp_path):
    (sound, places), outputs = in_turn(*sentences[:2], gap=1.5), []
    for preset in ("expressive", "balanced", "private"):
        options = "--preset", preset, "--words", "keep", "--vault", tmp_path / "vault"
        assert run(save(tmp_path / "in.wav", sound), "-o", tmp_path / f"{preset}.wav", *options).exit_code == 0
        outputs.append(load(tmp_path / f"{preset}.wav"))
    for output in outputs[::2]:
        assert likeness(sound, output) < 0.3
        for text, place in zip(SENTENCES, places, strict=False):
            assert wer(text, hear(output[max(0, place.start - 3000) : place.stop + 12_000])) < 0.2
            assert is_room_tone(output[place.stop + 14_000 : place.stop + 20_000])
    tracks = np.array([track_pitch(own) for own in (sound, *outputs)])
    _, close, outline, lost = np.corrcoef(np.log(tracks[:, tracks.all(0)]))[0]
    assert close > outline > lost + 0.05
    assert run(tmp_path / "in.wav", "-o", tmp_path / "x.wav", "--preset", "private", "--voice", "keep").exit_code == 2
