"""What must never leave: source samples, usage data, and anything private in logs or temporary files."""

import ast
import dataclasses
import os
import signal
import subprocess
import sys
import typing

import numpy as np
import pytest
from helpers import RATE, ROOT, in_turn, likeness, save

from voiceveil.plan import Expression, Script
from voiceveil.voice.render import Renderer
from voiceveil.voice.speakers import Voice

WATCHED_RUN = """
import os, sys

class SwitchedOffFirst:
    def find_spec(self, name, *_):
        switch = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}.get(name)
        if switch and os.environ.get(switch) != "1":
            os._exit(77)

sys.meta_path.insert(0, SwitchedOffFirst())
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(78))
from voiceveil.cli.main import app
app()
"""


def test_a_run_is_offline_sends_no_usage_data_and_leaves_nothing_private(pipeline, sentences, tmp_path):
    source = save(tmp_path / "jane-doe.wav", sentences[0])
    (scratch := tmp_path / "scratch").mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "CI" and "TELEMETRY" not in name}
    environment |= {"TMPDIR": str(scratch), "XDG_DATA_HOME": str(scratch)}
    command = [sys.executable, "-c", WATCHED_RUN, "anonymize", source, "-o", tmp_path / "out.wav"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "jane" not in result.stdout
    assert "garden" not in result.stdout
    assert b"jane" not in (tmp_path / "out.wav").read_bytes()
    assert not [path for path in scratch.rglob("*") if path.is_file()]


KILLED_RUN = """
import os, signal, sys, voiceveil
from voiceveil import pipeline

def killed_while_writing(*args):
    for number, block in enumerate(real(*args)):
        if number == 3:
            os.kill(os.getpid(), signal.SIGKILL)
        yield block

real, pipeline.side_by_side = pipeline.side_by_side, killed_while_writing
voiceveil.anonymize(*sys.argv[1:], voiceveil.Settings(transcript="txt", recognizer="openai/whisper-base"))
"""


def test_a_killed_run_leaves_no_output_and_nothing_of_the_source(pipeline, sentences, tmp_path):
    source = save(tmp_path / "in.wav", sound := np.concatenate(sentences))
    (scratch := tmp_path / "scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), "XDG_DATA_HOME": str(scratch)}
    result = subprocess.run([sys.executable, "-c", KILLED_RUN, source, tmp_path / "out" / "new.wav"], env=environment)
    assert result.returncode == -signal.SIGKILL
    (draft,) = (path for path in tmp_path.rglob("*") if path.is_file() and path != source)
    assert (draft.name[0], draft.suffix) == (".", ".partial")
    assert likeness(sound, np.pad(np.frombuffer(draft.read_bytes(), "<i2"), 1).astype(float)) < 0.3


def test_the_summary_has_speakers_categories_and_methods_and_nothing_private(run, say, tmp_path):
    sound, (_, second) = in_turn(say("Please tell me who you are."), say("My name is Margaret Whitfield.", speaker=3))
    source, turn = save(tmp_path / "jane-doe.sph", sound), "SPEAKER jane-doe 1 {} {} <NA> <NA> {} <NA> <NA>\n"
    (tmp_path / "who.rttm").write_text(
        turn.format(0, second.start / RATE - 0.2, "olga") + turn.format(second.start / RATE, 3, "peggy")
    )
    result = run(source, "-o", tmp_path / "out", "--rttm", tmp_path / "who.rttm", "--summary", tmp_path / "summary.txt")
    summary = (tmp_path / "summary.txt").read_text()
    assert summary in result.stdout
    assert all(part in summary for part in ("2 speakers", "person 1", "became WAV", "voiceveil 0.", "did not check"))
    assert not [word for word in ("jane", "olga", "peggy", "margaret", str(tmp_path)) if word in summary.lower()]


def test_the_renderer_takes_only_a_script_a_voice_and_an_expression():
    hints = typing.get_type_hints(Renderer.__call__)
    assert [hint for name, hint in hints.items() if name != "return"] == [Script, Voice, Expression | None]
    assert [field.name for field in dataclasses.fields(Voice)] == ["style", "pitch"]


@pytest.mark.parametrize("field", [field.name for field in dataclasses.fields(Script)])
def test_no_field_of_a_script_has_room_for_samples(field):
    second = Script(np.zeros(40, int), np.zeros(40, int), np.zeros(40, bool), np.zeros(80), np.zeros(80))
    with pytest.raises(ValueError, match="one value per"):
        dataclasses.replace(second, **{field: np.zeros(16000)})


@pytest.mark.parametrize(
    "more", [{"mood": np.zeros((40, 400))}, {"closeness": np.zeros(16000)}, {"colours": np.zeros((40, 2, 200))}]
)
def test_no_field_of_an_expression_has_room_for_samples(more):
    second = Expression(np.zeros((40, 3)), np.zeros(40), np.zeros((40, 2, 12)))
    with pytest.raises(ValueError, match="one value per"):
        dataclasses.replace(second, **more)


def test_the_voice_package_imports_nothing_that_holds_source_samples():
    trees = [ast.parse(path.read_text("utf-8")) for path in (ROOT / "src/voiceveil/voice").glob("*.py")]
    imported = {
        f"{getattr(node, 'module', '')}.{alias.name}".strip(".")
        for tree in trees
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert "voiceveil.plan.Script" in imported
    assert not [name for name in imported if {"av", "media", "listen", "pipeline", "jobs"} & set(name.split("."))]
