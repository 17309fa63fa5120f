"""Spoken identifiers, from sound to sound, with the real models."""

import dataclasses
import json

import numpy as np
import pytest
import soxr
from helpers import RATE, SENTENCES, in_one_voice, likeness, load, noise, save, silence, text_of, tone, wer
from scipy import signal

import voiceveil
from voiceveil import planfile
from voiceveil.listen.keypad import keypad_tones
from voiceveil.listen.lanes import Lane
from voiceveil.listen.pitch import track_pitch
from voiceveil.listen.transcript import Recognizer
from voiceveil.media.read import Tape
from voiceveil.plan import ALL, Edit, Plan
from voiceveil.speech.lexicon import sounds
from voiceveil.units import samples_of
from voiceveil.words.lists import Lists
from voiceveil.words.numbers import symbols_in


@pytest.fixture
def veil(loaded, tmp_path):
    """Samples in; the output's samples and the stored plan out."""

    def veil(samples, rate=RATE, **settings):
        source, vault = save(tmp_path / "in.wav", samples, rate), tmp_path / "vault"
        report = voiceveil.anonymize(source, tmp_path / "out.wav", voiceveil.Settings(vault=vault, **settings))
        assert not report.failures
        return load(tmp_path / "out.wav"), planfile.load(next(vault.glob("plans/*"))).plans[ALL]

    return veil


@pytest.fixture
def draft(pipeline, tmp_path):
    return lambda *parts: pipeline.draft(Tape(save(tmp_path / "in.wav", np.concatenate(parts))), Lists())[ALL]


@pytest.fixture(scope="module")
def introduction(say):
    return say("Good morning, my name is Margaret Whitfield and I have lived in Sheffield for ten years.")


def keys(*pairs):
    time = np.arange(RATE // 10) / RATE
    pressed = (0.2 * (np.sin(2 * np.pi * low * time) + np.sin(2 * np.pi * high * time)) for low, high in pairs)
    return np.concatenate([part for key in pressed for part in (key, silence(0.1))]).astype(np.float32)


def assert_covers(edit, start, count):
    assert start / RATE - 0.3 <= edit.start <= start / RATE + 0.03
    assert (start + count) / RATE - 0.03 <= edit.end <= (start + count) / RATE + 0.3


@pytest.mark.parametrize("fast", [False, True])
def test_by_default_other_names_are_spoken_and_written(fast, introduction, hear, tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault" / "vault.json").write_text(json.dumps({"format": 1, "key": "01" * 32}))
    settings = voiceveil.Settings(fast=fast, transcript="txt", vault=tmp_path / "vault")
    report = voiceveil.anonymize(save(tmp_path / "in.wav", introduction), tmp_path / "out.wav", settings)
    heard, written = hear(output := load(tmp_path / "out.wav")), (tmp_path / "out.txt").read_text()
    assert report.identifiers == {"person": 1, "place": 1}
    assert len(output) == len(introduction)
    assert not [word for word in ("margaret", "whitfield", "sheffield") if word in heard + written.lower()]
    assert written.startswith("Good morning")
    assert wer(written.replace("ten", "10"), heard.replace("ten", "10")) < 0.1


@pytest.mark.parametrize("voice", ["replace", "keep"])
def test_what_an_edit_held_makes_no_difference_to_any_sample(voice, pipeline, sentences, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "settings", voiceveil.Settings(voice=voice))
    plan, other = Plan(4, [], [Edit(1.01, 1.72, "person", "", "Martin")]), sentences[0].copy()
    other[round(1.01 * RATE) : round(1.72 * RATE)] = tone(0.71)
    outputs = []
    for samples in (sentences[0], other):
        source = save(tmp_path / "in.wav", samples)
        outputs.append(in_one_voice(pipeline, source, tmp_path / "out.wav", plan))
    assert np.array_equal(*outputs)
    assert outputs[0][round(1.1 * RATE) : round(1.6 * RATE)].std() > 0.01


@pytest.mark.parametrize(
    ("before", "after"), [("", "is my reference."), ("The reference is", "on the letter."), ("My reference is", "")]
)
def test_a_slowly_read_code_is_covered_from_first_sound_to_last(before, after, draft, say):
    code = say("K, T, four, eight, two, oh, nine,", speed=0.75)
    left, right = (np.pad(say(text), 1600) if text else silence(0) for text in (before, after))
    (edit,) = draft(left, code, right).edits
    assert_covers(edit, len(left), len(code))


def test_a_number_split_over_two_turns_goes_whole(draft, say):
    parts = [say("Call me on five five five,"), say("Mm hmm.", speaker=3), say("oh one, double four.")]
    plan = draft(*(np.pad(part, 3200) for part in parts))
    assert not symbols_in(text_of(plan.words))
    assert plan.edits[-1].end > plan.seconds - 0.23


@pytest.mark.parametrize("second_hearing", [True, False])
def test_speech_that_gets_no_words_is_heard_again_or_removed_and_flagged(
    second_hearing, run, say, hear, tmp_path, monkeypatch
):
    digits, real, calls = say("seven three eight two five nine,"), Recognizer._words, []

    def dropping(*args):
        calls.append(words := real(*args))
        return [w for w in words if not symbols_in(w.text)] if len(calls) == 1 else words * second_hearing

    rest = say("that is what they told me when I asked them about it last week.")
    source = save(tmp_path / "in.wav", np.concatenate([digits, silence(0.3), rest]))
    with monkeypatch.context() as patch:
        patch.setattr(Recognizer, "_words", dropping)
        result = run(source, "-o", tmp_path / "out.wav", "--words", "silence")
    output = load(tmp_path / "out.wav")
    assert ("could not be made out" in result.stdout) != second_hearing
    assert ("number 1" in result.stdout) == second_hearing
    assert np.abs(output[: len(digits)]).max() < 0.01
    assert wer("that is what they told me when i asked them about it last week", hear(output)) < 0.15


def test_a_name_is_found_where_the_recording_is_cut(draft, say, monkeypatch):
    opening, name = say("Yesterday I spoke to"), np.concatenate([say("Margaret"), silence(0.1), say("Whitfield")])
    middle = (len(opening) + len(say("Margaret")) + 800) // 400
    monkeypatch.setattr("voiceveil.listen.lanes._LONGEST", middle + 4)
    plan = draft(opening, name, say("about the house."))
    (edit,) = plan.edits
    assert_covers(edit, len(opening), len(name))
    assert text_of(plan.words).lower().startswith("yesterday")


def test_keypad_tones_are_gone_even_if_the_voice_is_kept(veil, hello):
    pressed = keys((697, 1209), (852, 1477), (941, 1336), (770, 1336))
    output, plan = veil(np.concatenate([hello, silence(0.4), pressed, silence(0.4), hello]), voice="keep")
    assert [edit.kind for edit in plan.edits] == ["keypad"]
    assert not output[len(hello) + 3200 : -len(hello) - 3200].any()
    assert likeness(hello, output[: len(hello)]) > 0.99


def test_keypad_tones_are_told_from_speech_and_music_through_noise(sentences):
    assert not keypad_tones(Lane.of(np.concatenate([*sentences, tone(1, 697), noise(1)])))
    assert len(keypad_tones(Lane.of(keys((697 * 1.015, 1633 * 0.985)) + noise(0.2)))) == 1


@pytest.mark.parametrize("surrogate", ["Joe", "Brindlewood"])
def test_a_short_surrogate_and_one_outside_the_dictionary_are_clear(surrogate, pipeline, draft, say, hear, tmp_path):
    plan = draft(say("Please tell Margaret that we are here."))
    plan = dataclasses.replace(plan, edits=[dataclasses.replace(plan.edits[0], surrogate=surrogate)])
    output = in_one_voice(pipeline, tmp_path / "in.wav", tmp_path / "out.wav", plan)
    assert sounds(hear(output)) == sounds(f"please tell {surrogate} that we are here")


def test_silence_and_tone_cover_the_same_stretches(veil, introduction):
    (silent, plan), (toned, _) = (veil(introduction, words=words) for words in ("silence", "tone"))
    assert len(plan.edits) == 2
    for edit in plan.edits:
        inside = slice(round(edit.start * RATE) + 1200, round(edit.end * RATE) - 1200)
        hertz, power = signal.welch(toned[inside], RATE)
        assert np.abs(silent[inside]).max() < 0.01
        assert hertz[power.argmax()] == 1000


def test_a_kept_voice_changes_only_in_the_edits_and_is_matched_there(veil, introduction, hear):
    source = soxr.resample(0.3 * soxr.resample(introduction, RATE, 8000), 8000, RATE)
    output, plan = veil(source, voice="keep")
    inside, near = np.zeros(len(source), bool), np.zeros(len(source), bool)
    for span in (samples_of(edit.start, edit.end, RATE) for edit in plan.edits):
        inside[span] = near[span.start - 160 : span.stop + 160] = True
    assert np.abs(output - source)[~near].max() < 1e-4
    assert likeness(source[inside], output[inside]) < 0.4
    assert not {"margaret", "whitfield", "sheffield"} & set(hear(output).split())
    assert 0.6 < output[inside].std() / source[~near].std() < 1.6
    new, old = (np.median((pitch := track_pitch(output[part]))[pitch > 0]) for part in (inside, ~near))
    assert new == pytest.approx(old, rel=0.15)
    hertz, power = signal.welch(output[inside], RATE)
    assert power[hertz > 4500].sum() < 1e-4 * power.sum()


def test_english_after_music_is_covered(draft, introduction):
    music = np.tile(np.concatenate([tone(0.5, hertz) / 3 + tone(0.5, 1.5 * hertz) / 3 for hertz in (131, 175)]), 35)
    assert [edit.kind for edit in draft(music, introduction).edits if edit.kind != "unheard"] == ["person", "place"]


def test_no_word_crosses_between_files_that_are_worked_on_at_once(run, say, hear, tmp_path):
    texts = [*SENTENCES, "Purple elephants never dance on wooden bridges."]
    for number, text in enumerate(texts):
        save(tmp_path / "in" / f"{number}.wav", say(text))
    assert run(tmp_path / "in", "-o", tmp_path / "out", "--keep-names", "--transcript", "json").exit_code == 0
    for number, text in enumerate(texts):
        assert json.loads((tmp_path / "out" / f"{number}.json").read_text())["text"].lower() == text.lower()
        assert wer(text, hear(load(tmp_path / "out" / f"{number}.wav"))) < 0.1
