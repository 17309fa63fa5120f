"""The recipes, end to end at toy size."""

import re
import shutil
import tomllib
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import ROOT, SENTENCES, load, save, script_of
from torch import nn

import voiceveil
from recipes import train
from recipes.__main__ import SINGLES, STAGES
from recipes.run import Run
from recipes.spectra import _RealFFT
from voiceveil.audit.stock import Stock
from voiceveil.listen.lanes import Lane
from voiceveil.listen.tokenizer import Tokenizer
from voiceveil.listen.voiceprint import Voiceprint
from voiceveil.pipeline import Pipeline
from voiceveil.speech.speller import Speller
from voiceveil.units import EMOTIONS
from voiceveil.voice.content_flow import ContentFlow


def config(name):
    return tomllib.loads((ROOT / "recipes" / f"{name}.toml").read_text())


@pytest.mark.parametrize("name", ["tune", "paper"])
def test_all_configurations_have_the_same_settings(name):
    small, other = (
        {part: set(values) for part, values in config(n).items() if part != "aligners"} for n in ("small", name)
    )
    assert small == other


def test_weights_rebuilt_from_an_audiofolder_run_the_main_job(pipeline, sentences, hello, tmp_path):
    for number, samples in enumerate(sentences):
        save(tmp_path / f"{number}.wav", samples)
    (tmp_path / "metadata.csv").write_text(
        "file_name,text\n" + "".join(f"{n}.wav,{t}\n" for n, t in enumerate(SENTENCES))
    )
    for number in range(8):
        np.tile(pipeline.voice(number, []).style, (510, 1)).tofile(tmp_path / f"a{'fm'[number % 2]}_{number}.bin")
    toy, tiny = config("small"), {"steps": 3, "width": 64, "depth": 1, "batch": 4, "frames": 40}
    toy |= {"aligners": [tiny | {"align_every": 2}], "seed": {"sentences": 2, "replies": 1}}
    toy["pieces"] = {"count": 4, "replies": 0.5}
    toy["features"] |= {"encoder": "openai/whisper-small", "layers": [2], "copies": 1, "noise": 2}
    for part in ("tokenizer", "content", "speakers"):
        toy[part] |= tiny
    toy["tokenizer"]["codebook_size"] = 32
    toy["speakers"] |= {"draws": 500}
    run = Run(toy, tmp_path, tmp_path, tmp_path / "work", torch.device("cpu"))
    for stage in STAGES.values():
        stage(run)

    settings = voiceveil.Settings(weights=run.weights, words="keep", guidance=False, voice_weight=-0.5)
    report = voiceveil.anonymize(save(tmp_path / "in.wav", hello), tmp_path / "out.wav", settings)
    assert not report.failures
    assert len(load(tmp_path / "out.wav")) == len(hello)

    still = {"rate": 1e-6, "steps": 1}
    toy |= {"aligners": [], "tokenizer": toy["tokenizer"] | still, "content": toy["content"] | still}
    tuning = Run(toy, tmp_path, tmp_path, tmp_path / "tuning", torch.device("cpu"), start=run.weights)
    for cache in ("seed", "speech", "noise", "kokoro"):
        shutil.copytree(run.work / cache, tuning.work / cache)
    for name in ("aligners", "pieces", "tokenizer", "alignment", "pairs", "content"):
        STAGES[name](tuning)
    assert torch.allclose(*(Tokenizer.load(r.weights).entry.weight for r in (run, tuning)), atol=1e-5)
    assert torch.allclose(*(ContentFlow.load(r.weights).from_x.weight for r in (run, tuning)), atol=1e-5)


def test_interrupted_training_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("voiceveil.learning.SAVE_EVERY", 4)

    def fit(name, stop_at=None):
        torch.manual_seed(0)
        model, calls = nn.ModuleDict({"blocks": nn.Sequential(nn.Linear(40, 40))}), []

        def losses():
            calls.append(None)
            if len(calls) == stop_at:
                raise KeyboardInterrupt
            return {"loss": model["blocks"](torch.randn(8, 40)).float().square().mean()}

        train.train(
            Run({}, tmp_path, tmp_path, tmp_path, torch.device("cpu")), name, model, losses, {"steps": 10, "rate": 0.01}
        )
        return model["blocks"][0].weight, len(calls)

    with pytest.raises(KeyboardInterrupt):
        fit("broken", stop_at=7)
    (resumed, steps), (whole, _) = fit("broken"), fit("whole")
    assert steps == 6
    assert torch.equal(resumed, whole)


def test_a_distilled_vocoder_learns_and_runs_with_the_other_shipped_weights(sentences, hello, tmp_path, capsys):
    save(tmp_path / "0.wav", sentences[0])
    (tmp_path / "metadata.csv").write_text(f"file_name,text\n0.wav,{SENTENCES[0]}\n")
    toy, few = config("vocoder"), {"batch": 2, "frames": 16, "rate": 0.01}
    toy["scripts"]["count"], toy["lessons"] = 1, {"count": 4, "frames": 60}
    toy["vocoder"] |= {"width": 64, "depth": 1, "axes": 2, "critic_width": 4}
    toy["vocoder"] |= {"envelopes": few | {"steps": 200}, "sound": few | {"steps": 3}}
    run = Run(toy, tmp_path, tmp_path, tmp_path / "work", torch.device("cpu"))
    for stage in SINGLES["vocoder"].values():
        stage(run)
    first, last = map(float, re.findall(r"envelope ([\d.]+)", capsys.readouterr().out))
    assert last < 0.9 * first
    settings = voiceveil.Settings(weights=run.weights, fast=True, words="keep")
    assert not voiceveil.anonymize(save(tmp_path / "in.wav", hello), tmp_path / "out.wav", settings).failures
    assert np.abs(load(tmp_path / "out.wav")).max() > 0.02


def test_the_quick_fft_gradient_is_right():
    frames = torch.randn(2, 16, dtype=torch.double, generator=torch.Generator().manual_seed(0), requires_grad=True)
    assert torch.autograd.gradcheck(_RealFFT.apply, frames)


@pytest.fixture
def toy_run(say, sentences, tmp_path):
    save(tmp_path / "0.wav", sentences[0])
    save(tmp_path / "1.wav", say(SENTENCES[1], speaker=3))
    (tmp_path / "metadata.csv").write_text("file_name,speaker\n0.wav,a\n1.wav,b\n")
    return lambda toy: Run(toy, tmp_path, tmp_path, tmp_path / "work", torch.device("cpu"))


def test_an_ear_learns_and_is_used_by_a_run(toy_run, fast, hello, capsys, monkeypatch):
    monkeypatch.setattr("voiceveil.learning.SAVE_EVERY", 8)
    few = {
        "width": 64,
        "depth": 1,
        "speeds": [1],
        "seconds": [1],
        "batch_seconds": 2,
        "noises": 2,
        "rate": 0.02,
        "steps": 24,
    }
    SINGLES["ear"]["ear"](run := toy_run({"ear": config("ear")["ear"] | few}))
    first, *_, last = map(float, re.findall(r"phones ([\d.]+)", capsys.readouterr().out))
    assert last < 0.9 * first
    own, shipped = (script_of(p, hello) for p in (Pipeline(replace(fast.settings, weights=run.weights)), fast))
    assert own.tokens.shape == shipped.tokens.shape
    assert not np.array_equal(own.tokens, shipped.tokens)


def test_a_speaker_encoder_learns(toy_run, capsys, monkeypatch):
    monkeypatch.setattr("voiceveil.learning.SAVE_EVERY", 10)
    few = {
        "stem_width": 4,
        "width": 48,
        "layers": [1],
        "speeds": [1],
        "batch": 6,
        "frames": 40,
        "noises": 2,
        "degraded": 0.1,
    }
    toy = config("voiceprint")["voiceprint"] | few | {"rate": 0.01, "steps": 50, "whitening": 2}
    SINGLES["voiceprint"]["voiceprint"](run := toy_run({"voiceprint": toy}))
    first, *_, last = map(float, re.findall(r"speaker ([\d.]+)", capsys.readouterr().out))
    assert last < 0.9 * first
    assert Voiceprint.load(run.weights).settings.width == 48


def test_an_attacker_is_solved_for_that_tells_its_speakers_apart(toy_run):
    few = {"speeds": [1.0], "seconds": 1, "layer_width": 1, "output_width": 4}
    run = toy_run({"attacker": config("attacker")["attacker"] | few})
    for stage in SINGLES["attacker"].values():
        stage(run)
    first, second = Stock.load(run.weights).comparisons
    assert first @ second < 0


def test_a_mood_is_solved_for_that_hears_its_emotions(say, hello, fast, tmp_path):
    acted = {"neutral": hello, "happy": say("Hooray!", 2), "sad": say("Oh dear.", 3), "angry": say("Stop it!", 4)}
    for folder, kinds in (("acted", acted), ("calm", ["neutral"])):
        for kind in kinds:
            save(tmp_path / folder / f"{kind}.wav", acted[kind])
        (tmp_path / folder / "metadata.csv").write_text("file_name,emotion" + "".join(f"\n{k}.wav,{k}" for k in kinds))
    (toy := config("mood"))["mood"] |= {"trials": 2, "copies": 1, "ridge": 0.1}
    run = Run(toy, tmp_path / "acted", None, tmp_path / "work", torch.device("cpu"), cohort=tmp_path / "calm")
    for stage in SINGLES["mood"].values():
        stage(run)
    own = Pipeline(replace(fast.settings, weights=run.weights))
    assert [own.listen(Lane.of(acted[kind])).expression().mood.mean(0).argmax() for kind in EMOTIONS] == [0, 1, 2]


def test_a_speller_learns(tmp_path, capsys):
    toy = {"speller": config("speller")["speller"] | {"width": 48, "depth": 1, "lengths": 1, "batch": 16, "steps": 200}}
    SINGLES["speller"]["speller"](run := Run(toy, tmp_path, tmp_path, tmp_path / "work", torch.device("cpu")))
    first, last = map(float, re.findall(r"phones ([\d.]+)", capsys.readouterr().out))
    assert last < 0.9 * first
    assert Speller.load(run.weights).guess("bandon").startswith("b")
