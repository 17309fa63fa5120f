"""The installed package, away from the checkout, and the models it fetches."""

import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, load, save
from huggingface_hub import constants
from typer.testing import CliRunner

from voiceveil import VoiceveilError, hub
from voiceveil.cli.main import app
from voiceveil.settings import TAGGER
from voiceveil.voice import kokoro


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job_from_another_folder(origin, pipeline, hello, tmp_path):
    def pip(*words):
        subprocess.run([sys.executable, "-m", "pip", *words, "-q", "--no-deps", "--no-build-isolation"], check=True)

    if origin == "wheel":
        pip("wheel", ROOT, "-w", tmp_path)
    elif not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    pip("install", next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"), "--target", site := tmp_path / "site")
    save(tmp_path / "in.wav", hello)
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = subprocess.check_output([sys.executable, "-c", "import voiceveil; print(voiceveil.__file__)"], **elsewhere)
    assert where.decode().startswith(str(site))
    words = ["anonymize", "in.wav", "-o", "out.wav", *["--words", "keep", "--fast"] * (origin == "git")]
    result = subprocess.run([site / "bin" / "voiceveil", *words], capture_output=True, text=True, **elsewhere)
    assert (result.returncode, result.stderr) == (0, "")
    assert np.abs(load(tmp_path / "out.wav")).max() > 0.05


def test_the_models_command_leaves_everything_in_place():
    result = CliRunner().invoke(app, ["models"])
    assert result.exit_code == 0
    assert {path.stem for path in kokoro.fetch_parts().iterdir()} == {"decoder", "prosody", "text"}


def test_a_model_that_is_missing_offline_says_what_to_do(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(VoiceveilError, match="voiceveil models"):
        hub.fetch("openai/whisper-small", ["not-fetched.json"])


def test_a_wait_that_is_set_to_be_endless_still_fits_a_socket(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**10)
    hub.fetch(TAGGER, ["config.json"])
    assert 86_400 < constants.HF_HUB_ETAG_TIMEOUT < 2**31 / 1000


def test_another_kokoro_export_is_refused(tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"something else")
    with pytest.raises(VoiceveilError, match="not the Kokoro file"):
        kokoro.cut(tmp_path / "model.onnx", tmp_path)
