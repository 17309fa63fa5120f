import pytest
import soxr
import torch
from helpers import SENTENCES, load, save, trimmed
from hypothesis import settings

from voiceveil import Settings
from voiceveil.device import Backend
from voiceveil.listen.transcript import Recognizer
from voiceveil.pipeline import Pipeline
from voiceveil.voice.full_decoder import FullDecoder
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.lexicon import split_words
from voiceveil.voice.synthesis import speak

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def data_home(tmp_path_factory, monkeypatch):
    """Keeps default vaults out of the real user's data directory."""
    home = tmp_path_factory.mktemp("data")
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: home / name)
    return home


@pytest.fixture(scope="session")
def pipeline():
    return Pipeline(Settings(device="cpu"))


@pytest.fixture(scope="session")
def fast():
    return Pipeline(Settings(device="cpu", fast=True))


@pytest.fixture
def loaded(pipeline, monkeypatch):
    """Lets runs with the default models share one copy of them."""
    monkeypatch.setattr("voiceveil.pipeline.Pipeline", lambda settings: pipeline)


@pytest.fixture(scope="session")
def kokoro():
    return Kokoro()


@pytest.fixture(scope="session")
def full_decoder(kokoro):
    return FullDecoder(kokoro, Backend.fastest(torch.device("cpu")))


@pytest.fixture(scope="session")
def say(pipeline, kokoro, full_decoder):
    """Speech at 16 kHz, without silence at its ends."""

    def say(text, speaker=1, speed=1.0):
        utterance = speak(kokoro, full_decoder, text, pipeline.voice(speaker, []).style, speed)
        return trimmed(soxr.resample(utterance.samples, 24000, 16000))

    return say


@pytest.fixture(scope="session")
def sentences(say):
    return [say(text) for text in SENTENCES]


@pytest.fixture(scope="session")
def hello(say):
    return say("Good morning.")


@pytest.fixture(scope="session")
def hear():
    recognizer = Recognizer(Backend.fastest(torch.device("cpu")))
    return lambda samples: " ".join(split_words(recognizer([samples])[0] or ""))


@pytest.fixture
def convert(request, tmp_path):
    """Samples in, anonymized samples out, through real files."""
    pipeline = request.getfixturevalue(getattr(request, "param", "pipeline"))

    def convert(samples, rate=16000):
        pipeline.convert(
            save(tmp_path / "in.wav", samples, rate), tmp_path / "out.wav", pipeline.voice(2, []), lambda share: None
        )
        return load(tmp_path / "out.wav")

    return convert
