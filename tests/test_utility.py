"""`voiceveil utility`: that each model learns, and a whole run with the real models."""

import json
from itertools import product

import numpy as np
import pytest
import torch
from helpers import ROOT, SENTENCES, corpus, pitch_of, save, tone, visible, wer
from hypothesis import given
from hypothesis import strategies as st

import voiceveil
from voiceveil import AuditSettings, UsageError, UtilitySettings
from voiceveil.audit.corpus import Labels
from voiceveil.learning import fit
from voiceveil.listen.pitch import track_pitch
from voiceveil.utility.asr import asr
from voiceveil.utility.options import Size
from voiceveil.utility.samples import Sample
from voiceveil.utility.spectrum import sound_of, spectrum
from voiceveil.utility.tts import monotonic, synthesizer
from voiceveil.workers import one_core

TINY = Size(width=48, layers=2, steps=120, seconds=8, rate=0.02)
CONFIG = "sentences = 1\n" + "".join(
    f"[{task}]\nwidth = 40\nlayers = 1\nseconds = 12\n" for task in ("asr", "TTS", "ser")
)


@pytest.fixture(scope="module")
def samples(sentences):
    return [
        Sample(Labels(text=text), spectrum(sound), track_pitch(sound))
        for text, sound in zip(SENTENCES[:2], sentences, strict=False)
    ]


@pytest.fixture
def teach(tmp_path, device):
    torch.manual_seed(0)
    with one_core():
        yield lambda model, losses: list(fit(model, losses, TINY.steps, TINY.rate, device, tmp_path / "kept"))


def test_a_recognizer_learns_its_sentences(samples, teach):
    assert asr(samples, samples, TINY, teach)["cer"] < 15


def test_a_synthesizer_learns_its_sentences(samples, teach, hear):
    sound = synthesizer(samples, TINY, teach).say(samples[1], samples[1])
    assert wer(SENTENCES[1], hear(sound)) < 0.5


def test_a_spectrum_and_a_pitch_come_back_from_their_sound(samples):
    own = samples[0]
    sound = sound_of(torch.from_numpy(own.bands), torch.from_numpy(own.pitch))
    assert np.abs(spectrum(sound) - own.bands).mean() < 0.25
    assert pitch_of(sound) == pytest.approx(np.median(own.pitch[own.pitch > 0]), rel=0.05)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=8))
def test_the_cheapest_alignment_is_found_whatever_the_padding(lengths):
    wanted = np.repeat(range(len(lengths)), lengths)
    costs = np.pad(wanted[:, None] != np.arange(len(lengths)), ((0, 3), (0, 2))).astype(np.float32)
    assert monotonic(costs[None], np.array([len(wanted)]), np.array([len(lengths)]))[0, :-3].tolist() == wanted.tolist()


@pytest.fixture
def acted(tmp_path):
    """Five speakers, who are high when happy. In `swapped` they are low then."""
    rows = ["file_name,speaker,emotion,text"]
    for who, (number, emotion) in product(range(5), enumerate(("sad", "happy"))):
        for folder, place in ("in", number), ("swapped", 1 - number):
            save(tmp_path / folder / f"{who}-{emotion}.wav", tone(0.7, (110, 260)[place] + 5 * who))
        rows.append(f"{who}-{emotion}.wav,{who},{emotion},I am {emotion}")
    (tmp_path / "in/metadata.csv").write_text("\n".join(rows))
    (tmp_path / "tiny.toml").write_text(CONFIG)
    return {"config": tmp_path / "tiny.toml", "vault": tmp_path / "vault", "seeds": 1}


def test_models_are_tested_on_real_speech_and_a_run_goes_on_where_it_stopped(acted, device, tmp_path, monkeypatch):
    monkeypatch.setattr("voiceveil.learning.SAVE_EVERY", 4)

    def run(stop_at=None, **more):
        def progress(done, total):
            told.append(done / total)
            if len(told) == stop_at:
                raise KeyboardInterrupt

        told, settings = [], UtilitySettings(budget=0.1, device=device.type, **acted | more)
        return voiceveil.utility(tmp_path / "in", tmp_path / "swapped", tmp_path / "report", settings, progress), told

    whole, steps = run(vault=tmp_path / "other")
    assert whole.figures["tasks"]["ser"]["figures"]["ua"] == {"original": [100], "anonymized": [0]}
    assert sum("Not trained" in note for note in whole.figures["notes"]) == 2 and steps == sorted(steps)
    with pytest.raises(KeyboardInterrupt):
        run(stop_at=len(steps) - 30)
    resumed, rest = run()
    assert resumed.figures == whole.figures and len(rest) < 60 and not list(tmp_path.glob("vault/utility/*/*"))


def test_all_three_models_are_reported_without_a_word_of_the_speech(run, acted, hello, tmp_path):
    save(tmp_path / "test/a.wav", hello).with_name("metadata.csv").write_text("file_name,text\na.wav,Good morning")
    options = "--test", tmp_path / "test", "--config", acted["config"], "--budget", 0.005, "--seeds", 1
    result = run(tmp_path / "in", tmp_path / "swapped", "-o", tmp_path / "report", *options, command="utility")
    files = visible(tmp_path / "report")
    assert result.exit_code == 0 and "has learnt little" in result.stdout and "utility.html" in result.stdout
    figures = [own for task in json.loads(files["utility.json"])["tasks"].values() for own in task["figures"].items()]
    assert [name for name, _ in figures] == ["cer", "wer", "wer", "similarity", "mos", "wa", "ua", "f1"]
    assert np.isfinite([list(sides.values()) for _, sides in figures]).sum() == 16
    assert b"Trains a synthesizer" in files["utility.html"] and b"happy" not in b"".join(files.values())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "give --test"),
        ({"test": "in"}, "both trained and tested on"),
        ({"test": "missing"}, "does not exist"),
        ({"tasks": "ser"}, "columns emotion and speaker"),
        ({"tasks": "asr,mt"}, "tasks must be"),
        ({"seeds": 0}, "seeds must be"),
        ({"budget": float("nan")}, "budget must be"),
        ({"config": "[asr]\nwidht = 3"}, "widht is not one of"),
        ({"config": "[asr]\nsteps = 2.5"}, "whole number"),
        ({"config": "asr = 3"}, "has to be a table"),
        ({"config": "[asr]\nrate = 0,1"}, "line 2"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_is_trained(settings, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config").write_text(settings.get("config", ""))
    with pytest.raises(UsageError, match=cause):
        voiceveil.utility(corpus(tmp_path / "in"), "in", "report", UtilitySettings(**settings | {"config": "config"}))
    assert not (tmp_path / "report").exists()


def test_the_papers_sizes_are_understood():
    assert UtilitySettings(config=ROOT / "recipes/paper-utility.toml").size("asr").steps > 10_000
    assert AuditSettings(config=ROOT / "recipes/paper-audit.toml").course.most_utterances > 100_000
