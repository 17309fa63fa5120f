"""The command, as users run it."""

import json
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import likeness, load, noise, save

from voiceveil.vault import Vault


def test_one_file_uses_a_throw_away_key_and_says_that_words_stay(run, hello, tmp_path, data_home):
    result = run(save(tmp_path / "in.wav", hello), "-o", tmp_path / "out.flac", "--words", "keep")
    assert result.exit_code == 0
    assert "Words were left as spoken" in result.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.wav", "out.flac"]
    assert not list(data_home.iterdir())


def test_a_recording_without_speech_is_named(run, hello, tmp_path):
    result = run(
        save(tmp_path / "hiss.wav", noise(2)),
        save(tmp_path / "hello.wav", hello),
        "-o",
        tmp_path / "out",
        "--keep-names",
    )
    assert result.exit_code == 0
    (line,) = [line for line in result.stdout.splitlines() if "No speech" in line]
    assert "hiss.wav" in line


def test_unreadable_files_get_one_line_each_and_the_rest_finish(run, hello, tmp_path, data_home):
    save(tmp_path / "in" / "jane doe.wav", hello)
    (tmp_path / "in" / "empty.wav").touch()
    (tmp_path / "in" / "[red]text\n.wav").write_text("not audio at all")
    (tmp_path / "in" / "notes.txt").write_text("not a recording either")
    result = run(tmp_path / "in", tmp_path / "missing.mp3", "-o", tmp_path / "out")
    assert result.exit_code == 1
    missing, text, empty = result.stderr.splitlines()
    assert "missing.mp3: cannot be read (No such file" in missing
    assert "[red]text\\n.wav: not audio" in text
    assert "empty.wav: the file is empty" in empty

    (output,) = (tmp_path / "out").iterdir()
    (vault,) = (data_home / "voiceveil" / "vaults").iterdir()
    assert "jane" not in output.name
    assert str(vault) in result.stdout
    assert Vault.open(vault).sources()[str(output)].endswith("jane doe.wav")
    assert all(
        stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [vault, *filter(Path.is_file, vault.rglob("*"))]
    )
    assert json.loads((vault / "vault.json").read_text())["key"] not in result.output


def test_fresh_keys_give_unrelated_outputs_and_one_key_the_same_in_any_order(run, hello, tmp_path):
    first, second = save(tmp_path / "a.wav", hello), save(tmp_path / "b.wav", hello[:-400])
    outputs = []
    for number, (vault, files) in enumerate([("x", (first, second)), ("x", (second, first)), ("y", (first, second))]):
        assert run(*files, "-o", tmp_path / f"out{number}", "--vault", tmp_path / vault).exit_code == 0
        outputs.append({path.name: load(path) for path in (tmp_path / f"out{number}").iterdir()})
    one, again, other = outputs
    assert one.keys() == again.keys()
    assert all(np.array_equal(one[name], again[name]) for name in one)
    assert not one.keys() & other.keys()
    assert likeness(max(one.values(), key=len), max(other.values(), key=len)) < 0.9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "in.wav"], "would overwrite an input"),
        (["-o", "out.xyz"], "cannot write the format xyz"),
        (["-o", "out.wav", "--format", "mp3"], "disagrees"),
        (["-o", "out", "--vault", "out/vault"], "must not hold one another"),
        (["-o", "out.wav", "--voice-weight", "nan"], "from -1 to 1"),
        (["-o", "out.wav", "--room", "--keep-speaker", "0:01"], "brings its own room"),
        (["-o", "out.wav", "--flow-steps", "0"], "from 1 to 100"),
        (["-o", "out.wav", "--words", "keep", "--voice", "keep"], "would change nothing"),
        (["-o", "out.wav", "--entities", "person,pets"], "entities must be some of"),
        (["-o", "out.wav", "--language", "de"], "name a tagger"),
        (["-o", "out.wav", "--speakers", "0"], "from 1 to 50"),
        (["-o", "out.wav", "--rttm", "missing.rttm"], "missing.rttm cannot be read"),
        (["-o", "out.wav", "--keep-speaker", "1"], "a time at which they speak"),
        (["-o", "out.wav", "--summary", "in.wav"], "would overwrite an input"),
        (["-o", "out.wav", "--workers", "0"], "from 1 to 1000"),
        (["-o", "out.wav", "--time-limit", "nan"], "more than 0 seconds"),
        (["-o", "out.wav", "--ray", "local"], "a running cluster"),
        (["-o", "out.wav", "--keep-columns", "age"], "no column age"),
        (["-o", "out.wav", "--preset", "voiceprivacy", "--words", "tone"], "leave out --words"),
        (["-o", "out.wav", "--always", "missing.txt"], "missing.txt cannot be read"),
    ],
)
def test_wrong_usage_exits_with_2_and_writes_nothing(options, cause, run, hello, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = save(tmp_path / "in.wav", hello).read_bytes()
    result = run("in.wav", *options)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("in.wav", before)]


def test_an_output_that_cannot_be_written_is_a_one_line_error(run, hello, tmp_path):
    (tmp_path / "file").touch()
    result = run(save(tmp_path / "in.wav", hello), "-o", tmp_path / "file" / "out.wav")
    assert result.exit_code == 1
    assert "the output cannot be written into" in result.stderr


def test_help_loads_no_heavy_library():
    script = "import sys; from voiceveil.cli.main import app; app(['anonymize', '--help'], standalone_mode=False)"
    loaded = subprocess.check_output([sys.executable, "-c", f"{script}; print(*sys.modules)"], text=True).split()
    assert "typer" in loaded
    assert not {"torch", "numpy", "av", "onnxruntime"} & set(loaded)


def test_a_fast_run_that_keeps_the_words_does_not_load_transformers(hello, tmp_path):
    script = "import sys; from voiceveil.cli.main import app; app(standalone_mode=False); print(*sys.modules)"
    words = ["anonymize", save(tmp_path / "in.wav", hello), "-o", tmp_path / "out.wav", "--fast", "--words", "keep"]
    loaded = subprocess.check_output([sys.executable, "-c", script, *words], text=True).split()
    assert "torch" in loaded
    assert "transformers" not in loaded
    assert np.abs(load(tmp_path / "out.wav")).max() > 0.05


def test_mcadams_keeps_the_length_and_says_that_it_is_no_protection(run, hello, tmp_path):
    result = run(save(tmp_path / "in.wav", hello, 22050), "-o", tmp_path / "out.wav", "--voice", "mcadams")
    assert result.exit_code == 0
    assert "NO PROTECTION" in result.stdout
    assert "new voice" not in result.stdout
    assert len(output := load(tmp_path / "out.wav")) == len(hello)
    assert 0.02 < likeness(hello, output) < 0.99
