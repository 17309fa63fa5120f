"""Speech in other languages: spoken where that works, and refused where it does not."""

import numpy as np
import pytest
import soxr
from helpers import RATE, load, save, silence, text_of, trimmed
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.fuzz import ratio

from voiceveil.listen.lanes import Lane
from voiceveil.models import Models
from voiceveil.settings import READ, Settings
from voiceveil.speech.orthography import orthography
from voiceveil.speech.phones import FOREIGN, LETTERS
from voiceveil.voice.tracks import Tracks

GERMAN = "$ɡˈuːtən tˈɑːk, ɪç vˈoːnə zaɪt fˈiːlən jˈɑːʁən ɪn ˈaɪnəɾ klˈaɪnən ʃtˈat ʊnt ˈaɾbaɪtə dˈɔɾt ɪm kɾˈaŋkənhˌaʊs.$"
FRENCH = "$bɔ̃ʒˈuʁ, ʒabˈit dəpyˈi lɔ̃tˈɑ̃ dɑ̃z yn pətˈit vˈil, e ʒə tʁavˈaj tu le ʒˈuʁ a lopitˈal.$"
SPANISH = "$mi eɾmˈano tɾaβˈaxa en ˈuna θjuðˈad pekˈeɲa, i pˈoɾ la tˈaɾðe kˈome kon sus amˈiɣos.$"


@pytest.fixture(scope="module")
def pronounce(pipeline, kokoro, full_decoder):
    def pronounce(letters):
        durations, pitch, energy = kokoro.prosody(letters, style := pipeline.voice(1, []).style)
        (sound,) = full_decoder([Tracks(kokoro.content(letters, durations), pitch, energy, style)])
        return trimmed(soxr.resample(sound, 24000, RATE))

    return pronounce


def test_english_that_turns_into_german_is_refused_by_name(run, sentences, pronounce, tmp_path):
    source = save(tmp_path / "in.wav", np.concatenate([*sentences, silence(0.3), pronounce(GERMAN)]))
    result = run(source, "-o", tmp_path / "out.wav")
    assert result.exit_code == 1
    assert "German" in result.stderr
    assert not (tmp_path / "out.wav").exists()


def test_a_language_that_would_be_garbled_is_refused_unless_that_is_allowed(run, pronounce, tmp_path):
    command = save(tmp_path / "in.wav", pronounce(FRENCH)), "-o", tmp_path / "out.wav", "--words", "keep"
    for more, code in (((), 1), (("--fast",), 1), (("--language", "fr"), 2)):
        result = run(*command, *more)
        assert (result.exit_code, "--allow-garbled" in result.stderr) == (code, True)
        assert not (tmp_path / "out.wav").exists()
    assert run(*command, "--allow-garbled").exit_code == 0
    assert np.abs(load(tmp_path / "out.wav")).max() > 0.05


def test_a_fast_run_loads_its_recognizer_only_for_another_language(sentences, pronounce):
    models = Models(Settings(device="cpu", fast=True, words="keep"))
    assert models.identify(sentences[0])["en"] > 0.9 and "_scribe" not in vars(models)
    assert models.identify(pronounce(FRENCH))["en"] < 0.5 and "_scribe" in vars(models)


def test_spanish_is_noticed_and_spoken_from_its_words(pronounce, pipeline, convert):
    spanish = pronounce(SPANISH)
    assert np.isin(np.array(list(LETTERS))[pipeline.listen(Lane.of(spanish)).phones], list(FOREIGN)).any()
    heard = text_of(pipeline.models.scribe.gist(convert(spanish), "es")).lower()
    assert ratio(heard, "mi hermano trabaja en una ciudad pequeña y por la tarde come con sus amigos.") > 90


@pytest.mark.parametrize(
    ("language", "written", "read"),
    [
        ("es", "¿Son 21?", ["son", "veintiuno"]),
        ("it", "L’ora, 1.000", ["l'ora", "mille"]),
        ("pt", "07", ["zero", "sete"]),
    ],
)
def test_figures_are_read_in_the_language(language, written, read):
    assert orthography(language).words(written) == read


@given(st.sampled_from(READ[1:]), st.text() | st.text("aeioucghlnqrsxzãéñü'1 "))
def test_any_text_is_pronounced_in_known_letters_or_not_at_all(language, text):
    rules = orthography(language)
    assert {letter for word in rules.words(text) for way in rules.ways(word) for letter in way} <= set(LETTERS)
