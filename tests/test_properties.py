"""What holds for any input."""

import numpy as np
import pytest
import torch
from helpers import tone
from hypothesis import given
from hypothesis import strategies as st

from voiceveil.blocks import excerpts, overlaid
from voiceveil.chunks import cut
from voiceveil.gate import Gate
from voiceveil.listen.pitch import track_pitch
from voiceveil.speech.align import GUIDANCE, align
from voiceveil.speech.lexicon import pronounce, split_words
from voiceveil.speech.phones import PAUSE, PHONES, SPACE, spell, tidy, to_phones
from voiceveil.speech.prosody import articulated, to_energy, to_hertz, to_semitones
from voiceveil.voice import flow

seeds = st.integers(0, 2**32)
phrases = st.lists(st.sampled_from(["the", "cats", "walked", "slowly", "home", "a", "i'm"]), min_size=1, max_size=6)


@given(seeds, st.integers(0, 3000), st.integers(30, 900), st.integers(0, 40))
def test_chunks_tile_the_timeline(seed, total, longest, context):
    chunks, frames = cut(np.random.default_rng(seed).random(total), longest, context), np.arange(total)
    assert [n for chunk in chunks for n in chunk.own(frames[chunk.first : chunk.last])] == list(frames)
    assert all(min(total, longest // 3) <= chunk.stop - chunk.start <= longest for chunk in chunks)


@given(
    st.lists(st.integers(0, 9), max_size=12), st.lists(st.tuples(st.integers(0, 70), st.integers(0, 30)), max_size=8)
)
def test_excerpts_are_the_same_however_the_sound_is_divided(sizes, places):
    sound, places = np.arange(1, sum(sizes) + 1, dtype=np.float32), [(a, a + size) for a, size in sorted(places)]
    found = excerpts(np.split(sound, np.cumsum(sizes, dtype=int)), places)
    assert [part.tolist() for part in found] == [np.pad(sound, (0, 100))[a:b].tolist() for a, b in places]


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 20)), max_size=8))
def test_overlaid_sounds_add_up(places):
    wanted = np.zeros(70)
    for start, size in places:
        wanted[start : start + size] += 1
    (found,) = excerpts(overlaid((start, np.ones(size, np.float32)) for start, size in sorted(places)), [(0, 70)])
    assert np.array_equal(found, wanted)


@given(st.lists(st.booleans(), min_size=1, max_size=30), st.sampled_from([8000, 11025, 44100]))
def test_a_gate_lets_nothing_through_where_it_is_shut(shut, rate):
    gains = Gate(np.array(shut))(0, count := len(shut) * rate // 40, rate)
    assert not gains[np.array(shut)[np.arange(count) * 40 // rate]].any()
    assert all(gains[(2 * frame + 1) * rate // 80] == 1 for frame, closed in enumerate(shut) if not closed)


@given(st.integers(320, 560))
def test_the_cut_falls_in_the_pause(place):
    loudness = np.ones(900)
    loudness[place - 10 : place + 10] = loudness[310] = 0
    assert abs(cut(loudness, 600, 0)[0].stop - place) <= 10


@given(st.lists(st.integers(0, 6), min_size=1, max_size=60))
def test_spelling_covers_every_frame(phones):
    letters, durations = spell(tidied := tidy(np.array(phones)))
    assert len(letters) == len(durations)
    assert durations.sum() == len(phones)
    assert np.array_equal(tidy(tidied), tidied)


def sound_of(words):
    phones = np.repeat([PAUSE, *to_phones(" ".join(pronounce(word)[0] for word in words)), PAUSE], 2)
    return phones, np.where(np.eye(len(PHONES))[phones], 0.0, -8.0)


def laid(scores, words):
    return align(scores, list(map(pronounce, words)), GUIDANCE)


@given(phrases, phrases)
def test_clear_sound_outweighs_any_transcript(said, written):
    phones, scores = sound_of(said)
    found = laid(scores, said)
    assert np.array_equal(found.phones, phones)
    assert not found.free.any()
    kept = (laid(scores, written).phones == phones)[phones > SPACE]
    assert kept.mean() >= 0.5 or len(kept) <= 4  # a tenth of a second that no word accounts for passes as a click


@given(phrases, st.integers(0, 6))
def test_alignment_keeps_an_unwritten_um_and_drops_unspoken_words(words, place):
    phones, scores = sound_of([*words[:place], "um", *words[place:]])
    aligned = (found := laid(scores, [*words, "subscribe", "please"])).phones
    assert np.array_equal(aligned[aligned > SPACE], phones[aligned > SPACE])
    assert np.sum(aligned != phones) <= 1
    assert found.free.any()


@given(st.text())
def test_any_text_gives_only_known_phones(text):
    assert all(set(way) <= set(PHONES[2:]) for word in split_words(text) for way in pronounce(word))


@given(st.floats(65, 500))
def test_pitch_is_found_within_a_third_of_a_semitone(hertz):
    assert np.median(track_pitch(tone(0.3, hertz))) == pytest.approx(hertz, rel=0.02)


@given(seeds, st.floats(0.5, 2), st.floats(1e-4, 100))
def test_prosody_forgets_the_speakers_register_and_loudness(seed, register, gain):
    rng = np.random.default_rng(seed)
    pitch, power, speech = rng.uniform(100, 160, 200), rng.uniform(1e-4, 1e-2, 200), np.ones(100, bool)
    assert np.allclose(to_semitones(pitch * register, speech), to_semitones(pitch, speech), atol=1e-3)
    assert np.allclose(to_energy(power * gain, speech), to_energy(power, speech), atol=1e-3)
    assert np.median(to_hertz(to_semitones(pitch, speech), 210)) == pytest.approx(210, rel=1e-3)


@given(st.integers(1, 20))
def test_euler_follows_the_straight_path_exactly(steps):
    x0, x1 = torch.tensor([[1.0, -2.0]]), torch.tensor([[3.0, 5.0]])
    assert torch.allclose(flow.euler(lambda x, t: (x1 - x) / (1 - t), x0, torch.linspace(0, 1, steps + 1)), x1)


@given(seeds)
def test_a_gated_sound_is_restored_and_a_pause_is_not(seed):
    rng = np.random.default_rng(seed)
    phones, energy = rng.integers(len(PHONES), size=60), rng.uniform(-9.5, 9.5, 120).astype(np.float32)
    restored, sounding = articulated(energy, phones), np.repeat(np.r_[phones[2:], PAUSE, PAUSE], 2) != PAUSE
    assert (restored >= np.where(sounding, np.maximum(energy, 2), energy)).all()
    assert np.array_equal(restored[~sounding], energy[~sounding])
