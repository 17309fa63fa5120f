import copy
import os
from random import Random
from types import SimpleNamespace

import pytest
import soxr
import torch
from helpers import NEEDS_GPU, SENTENCES, in_one_voice, in_turn, plan_of, save, text_of, trimmed
from hypothesis import settings
from typer.testing import CliRunner

from voiceveil import Settings, anonymize, scan
from voiceveil.audit import metrics, threats
from voiceveil.cli.main import app
from voiceveil.device import Backend
from voiceveil.jobs.hands import InPlace
from voiceveil.listen.transcript import Recognizer
from voiceveil.pipeline import Pipeline
from voiceveil.plan import ALL
from voiceveil.speech.lexicon import split_words
from voiceveil.vault import Vault
from voiceveil.voice.full_decoder import FullDecoder
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.synthesis import speak
from voiceveil.words.find import Known
from voiceveil.words.lists import Lists
from voiceveil.words.surrogates import choose

os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # for pytest's workers, whose idle threads would spin on each other's cores
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


_SLOWEST = "audit", "recipes", "attacks", "voice", "speakers", "cluster", "jobs", "parallel"


def pytest_collection_modifyitems(items):
    """Long files go first, so that both processes end together."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in _SLOWEST)


@pytest.fixture(autouse=True)
def data_home(tmp_path_factory, monkeypatch):
    """Keeps default vaults out of the real user's data directory."""
    home = tmp_path_factory.mktemp("data")
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: home / name)
    return home


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def device(request):
    return torch.device(request.param)


@pytest.fixture(scope="session")
def pipeline():
    return Pipeline(Settings(device="cpu"))


@pytest.fixture(scope="session")
def fast():
    return Pipeline(Settings(device="cpu", fast=True, words="keep"))


@pytest.fixture
def loaded(pipeline, monkeypatch):
    share(pipeline, monkeypatch)


def share(pipeline, monkeypatch):
    """Lets runs with the default models share one copy of them in this process, and gives each test the same keys."""

    def with_settings(settings):
        (twin := copy.copy(pipeline)).settings = settings
        return twin

    draw = Random(0).randbytes
    monkeypatch.setattr("voiceveil.vault.secrets", SimpleNamespace(token_bytes=draw, token_hex=lambda n: draw(n).hex()))
    pipeline.load_hearing()
    monkeypatch.setattr("voiceveil.pipeline.Pipeline", with_settings)
    monkeypatch.setattr("voiceveil.jobs.crew.Process", InPlace)


@pytest.fixture
def fewer_folds(monkeypatch):
    """Attackers train 6 times in place of 15, and their intervals are rougher."""
    monkeypatch.setattr(threats, "_FOLDS", 4)
    monkeypatch.setattr(metrics, "_RESAMPLES", 80)


@pytest.fixture
def run(loaded):
    return lambda *words, command="anonymize": CliRunner().invoke(app, [command, *map(str, words)])


@pytest.fixture
def quick(tmp_path, monkeypatch):
    """A run that needs no model, for tests of the work around the sound."""
    monkeypatch.setattr("voiceveil.jobs.crew.Process", InPlace)
    return lambda inputs, output=tmp_path / "out", **settings: anonymize(
        inputs, output, Settings(**{"voice": "mcadams", "vault": tmp_path / "vault"} | settings)
    )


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
def talk(pipeline, say, tmp_path_factory):
    """Two people, and the vault of a scan of them."""
    lines = (
        "My sister Margaret is the only midwife on the island.",
        "So Margaret must know every family that lives there.",
    )
    sound, places = in_turn(say(lines[0], 1), say(lines[1], 3), gap=0.8)
    source = save((folder := tmp_path_factory.mktemp("talk")) / "talk.wav", sound)
    with pytest.MonkeyPatch.context() as patch:
        share(pipeline, patch)
        scan(source, Settings(vault=folder / "vault", speakers=2))
    return SimpleNamespace(source=source, vault=folder / "vault", places=places, text=" ".join(lines))


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer(Backend.fastest(torch.device("cpu")))


@pytest.fixture(scope="session")
def hear(recognizer):
    return lambda samples: " ".join(split_words(text_of(recognizer([samples])[0].words)))


@pytest.fixture(scope="session")
def find(pipeline):
    """The plans of one run, from written texts in which each word lasts a second."""

    def find(*texts, lists=Lists(), key=b"key"):  # noqa: B008
        drafts = [pipeline.find({ALL: plan_of(text)}, lists)[ALL] for text in texts]
        known = Known(drafts, lists)
        plans = choose({str(n): known.spread(plan) for n, plan in enumerate(drafts)}, Vault(key=key).surrogate_seed)
        return plans["0"] if len(texts) == 1 else list(plans.values())

    return find


@pytest.fixture
def convert(request, tmp_path):
    """Samples in, anonymized samples out, through real files."""
    pipeline = request.getfixturevalue(getattr(request, "param", "pipeline"))

    def convert(samples, rate=16000):
        return in_one_voice(pipeline, save(tmp_path / "in.wav", samples, rate), tmp_path / "out.wav")

    return convert
