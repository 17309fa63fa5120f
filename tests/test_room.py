"""`--room`."""

import numpy as np
import pytest
from helpers import RATE, SENTENCES, is_room_tone, likeness, load, noise, save, wer
from hypothesis import given
from hypothesis import strategies as st

from voiceveil.voice.room import in_room


def whole(blocks, seed, rate=RATE):
    return np.concatenate(list(in_room(blocks, seed, rate)))


@given(st.integers(0, 2**256), st.sampled_from([8000, 48000]), st.lists(st.integers(0, 9000), max_size=4))
def test_a_room_keeps_length_and_loudness_however_the_sound_is_cut(seed, rate, cuts):
    sound = noise(2, 0.06).astype(np.float32)
    found = whole(np.split(sound, sorted(cuts)), seed, rate)
    assert len(found) == len(sound) and np.allclose(found, whole([sound], seed, rate), atol=1e-6)
    assert found.std() == pytest.approx(sound.std(), rel=0.1)


def test_a_click_dies_away_after_it_and_differently_in_each_room():
    click = np.eye(1, RATE, 100, dtype=np.float32)[0]
    first, second = (whole([click], seed) - whole([0 * click], seed) for seed in (1, 2))
    assert np.abs(first[:100]).max() < 1e-6 and first.argmax() == 100
    assert first[101:1000].std() > 3 * first[2000:3000].std() > 0
    assert likeness(first[101:], second[101:]) < 0.3


def test_each_recording_gets_a_room_of_its_own_and_keeps_its_words(run, sentences, hear, tmp_path):
    sources = [save(tmp_path / f"in/{n}.wav", np.pad(sentences[n], (RATE, 0))) for n in range(2)]
    result = run(tmp_path / "in", "-o", tmp_path / "out", "--room", "--keep-names", "--words", "keep")
    first, second = (load(tmp_path / "out" / source.name) for source in sources)
    assert result.exit_code == 0 and "invented room" in " ".join(result.stdout.split())
    assert len(first) == RATE + len(sentences[0]) and wer(SENTENCES[0], hear(first)) < 0.2
    assert not is_room_tone(np.concatenate(pauses := [first[: RATE // 2], second[: RATE // 2]]))
    assert likeness(*pauses) < 0.6
