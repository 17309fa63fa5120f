"""Recordings with several channels, with the real models."""

import numpy as np
import pytest
from helpers import RATE, SENTENCES, in_turn, is_room_tone, likeness, load, noise, pitch_of, save, silence, wer

import voiceveil
from recipes.augment import reverberate
from voiceveil import planfile
from voiceveil.listen.lanes import lanes_of
from voiceveil.media.read import Tape
from voiceveil.plan import ALL
from voiceveil.words.numbers import symbols_in


@pytest.fixture
def veil(loaded, tmp_path):
    def veil(*channels, **settings):
        source, chosen = (
            save(tmp_path / "in.wav", np.column_stack(channels)),
            voiceveil.Settings(vault=tmp_path / "vault", **settings),
        )
        report = voiceveil.anonymize(source, tmp_path / "out.wav", chosen)
        assert not report.failures
        return load(tmp_path / "out.wav").T, report

    return veil


@pytest.fixture(scope="module")
def call(say, sentences):
    """Each side's sound, and the samples of the three turns."""
    sound, turns = in_turn(sentences[0], say(SENTENCES[1], speaker=3), sentences[2])
    left, right = sound.copy(), np.zeros_like(sound)
    left[turns[1]], right[turns[1]] = 0, sound[turns[1]]
    return left, right, turns


def late(samples, seconds, decibels):
    return np.pad(samples, (round(seconds * RATE), 0))[: len(samples)] * 10 ** (decibels / 20)


@pytest.mark.parametrize("crosstalk", [-99, -12])
def test_each_side_of_a_call_stays_in_its_channel_in_its_own_voice(crosstalk, call, veil, hear):
    left, right, (first, second, third) = call
    rng, hiss = np.random.default_rng(0), noise(len(left) / RATE, 3e-4)
    into_left, into_right = (late(reverberate(side, rng), 0.004, crosstalk) for side in (right, left))
    (left, right), report = veil(left + into_left + hiss, right + into_right + hiss[::-1], words="keep")
    assert wer(f"{SENTENCES[0]} {SENTENCES[2]}", hear(left)) < 0.1
    assert wer(SENTENCES[1], hear(right)) < 0.1
    assert all(map(is_room_tone, (left[second], right[first], right[third])))
    assert abs(12 * np.log2(pitch_of(left) / pitch_of(right))) > 2
    assert [person.channels for account in report.accounts.values() for person in account.speakers] == [(1,), (2,)]


def test_people_who_speak_at_once_on_two_channels_are_both_heard(call, veil, hear):
    (left, right), _ = veil(call[0], np.roll(call[1], -call[2][1].start))
    assert wer(f"{SENTENCES[0]} {SENTENCES[2]}", hear(left)) < 0.1
    assert wer(SENTENCES[1], hear(right)) < 0.1


@pytest.mark.parametrize("gain", [1, -1, -0.5])
def test_identical_or_inverted_channels_are_one_speaker(gain, sentences, veil, hear):
    (left, right), report = veil(sentences[0], gain * sentences[0])
    assert (report.voices, report.silent) == (1, [])
    assert np.array_equal(left, right)
    assert wer(SENTENCES[0], hear(left)) == 0
    assert likeness(sentences[0], left) < 0.3


def test_two_microphones_side_by_side_are_one_lane_and_a_dead_channel_is_its_own(call, tmp_path):
    rng = np.random.default_rng(1)
    pair = [reverberate(a * call[0] + b * call[1], rng) for a, b in ((1, 0.8), (0.8, 1))]
    assert list(lanes_of(Tape(save(tmp_path / "pair.wav", np.column_stack(pair))))) == [ALL]
    assert list(lanes_of(Tape(save(tmp_path / "three.wav", np.column_stack([pair[0], 0 * pair[0], pair[1]]))))) == [
        (0, 2),
        (1,),
    ]


@pytest.mark.parametrize("voice", ["replace", "keep"])
@pytest.mark.parametrize("decibels", [-3, -20, -35])
def test_digits_that_echo_on_the_other_channel_are_gone_from_both(decibels, voice, say, veil, hear):
    digits = say("seven three eight two five nine one four.")
    sound, (asked, opening, number) = in_turn(say("What is the reference?", speaker=3), say("It is"), digits)
    left, right = sound.copy(), np.zeros_like(sound)
    left[asked], right[asked] = 0, sound[asked]
    right += late(left, 0.08, decibels)
    (left, right), report = veil(left, right, voice=voice)
    assert list(report.identifiers.values()) == [1]
    assert "reference" in hear(right[: opening.start])
    assert is_room_tone(right[number.start + 1280 : number.stop + 1280])
    assert likeness(digits, left) < 0.3
    assert len(heard := symbols_in(hear(left[number]))) >= 6 and "7382" not in heard and "5914" not in heard


def test_with_the_voice_kept_a_late_echo_too_faint_to_notice_goes_too(say, veil):
    sound, (asked, _, number) = in_turn(
        say("What is the reference?", speaker=3), say("It is"), say("seven three eight two.")
    )
    left, right = np.pad(sound, (0, RATE)), noise(len(sound) / RATE + 1, 0.003)
    left[asked], right[asked] = 0, sound[asked]
    (_, output), _ = veil(left, right + late(left, 0.58, -55), voice="keep")
    assert not output[number.stop : number.stop + round(0.58 * RATE)].any()


def test_a_security_code_on_the_other_channel_goes_and_is_not_in_the_vault(veil, say, hear, tmp_path):
    question, answer = np.pad(say("And the security code?"), 4000), np.pad(say("four one nine.", speaker=3), 4000)
    (_, right), _ = veil(np.pad(question, (0, len(answer))), np.pad(answer, (len(question), 0)))
    plans = planfile.load(next(tmp_path.glob("vault/plans/*"))).plans
    assert [[(edit.kind, edit.text) for edit in plan.edits] for plan in plans.values()] == [[], [("card", "")]]
    assert not plans[1,].words
    assert symbols_in(hear(right)) == symbols_in(plans[1,].edits[0].surrogate) != "419"


def test_a_format_1_plan_still_covers_every_channel_and_a_lost_section_is_an_error(call, veil, tmp_path):
    veil(*call[:2])
    (path,) = tmp_path.glob("vault/plans/*")
    head = (text := path.read_text())[: text.index("channel 1")]
    path.write_text(head.replace("format 2", "format 1") + f"0 {call[2][2].start / RATE} unheard\nend\n")
    output, _ = veil(*call[:2])
    assert is_room_tone(output[:, : call[2][1].stop])
    assert output[:, call[2][2]].std(axis=1).min() > 0.01
    path.write_text(text[: text.index("channel 2")] + "end\n")
    (failure,) = voiceveil.anonymize(
        tmp_path / "in.wav", tmp_path / "new.wav", voiceveil.Settings(vault=tmp_path / "vault")
    ).failures
    assert "each of its 2 channels" in failure.cause


def test_a_kept_channel_has_no_echo_of_the_other_speaker(call, veil):
    agent, caller = call[0], np.roll(call[1], -RATE)  # who cuts in
    echo = late(caller, 0.08, -35)
    (left, right), _ = veil(agent + echo, caller, keep_speaker="channel1", words="keep")
    source = (np.abs(left - agent - echo) < 1e-4) & (np.abs(agent) > 0.02)
    assert source[call[2][2]].sum() > 0.5 * (np.abs(agent[call[2][2]]) > 0.02).sum()
    assert np.convolve(source & (echo != 0), np.ones(100)).max() < 10
    assert likeness(caller, right) < 0.3


def test_a_silent_channel_stays_room_tone(sentences, veil):
    (left, right), report = veil(silence(len(sentences[0]) / RATE), sentences[0], words="keep")
    assert (is_room_tone(left), right.std() > 0.02, report.voices) == (True, True, 1)
