import csv
import json
import sys
import wave
from pathlib import Path

import jiwer
import numpy as np
import pytest
import torch
from onnx import TensorProto, helper
from scipy import signal

from voiceveil.listen.lanes import Lane
from voiceveil.listen.pitch import track_pitch
from voiceveil.media.output import Output
from voiceveil.media.read import Tape
from voiceveil.plan import ALL, Cast, Plan, Word
from voiceveil.speech.lexicon import split_words
from voiceveil.units import ignore
from voiceveil.voice.mix import ROOM_LEVEL

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-c", "from voiceveil.cli.main import app; app()"]
NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
RATE = 16000
SENTENCES = [
    "The children were playing in the garden when it started to rain.",
    "She bought some bread and cheese at the market this morning.",
    "Nobody could remember where the old man had left his keys.",
]


def save(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1] if samples.ndim == 2 else 1, 2, rate, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def load(path):
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32) / 32767
        return samples.reshape(-1, file.getnchannels()) if file.getnchannels() > 1 else samples


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def json_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def status_of(vault):
    (path,) = vault.glob("runs/*/status.csv")
    return table(path)


def visible(folder):
    """The bytes of each file that is not hidden, by its path from the folder."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name: (folder / name).read_bytes() for name in names if "/." not in f"/{name}"}


def corpus(folder, count=6):
    """An audiofolder of tones, for tests of everything but the sound. Ann has the even files, and Bob the odd ones."""
    rows = ["file_name,speaker,gender,town,text"]
    for number in range(count):
        name, gender = [("Ann", "f"), ("Bob", "m")][number % 2]
        save(folder / f"{name}-{number}.wav", tone(0.5 + number / 100, 120 + 7 * number))
        rows.append(f"{name}-{number}.wav,{name},{gender},Leeds,take {number}")
    (folder / "metadata.csv").write_text("\n".join(rows))
    return folder


def in_one_voice(pipeline, source, target, plan=None):
    tape, cast = Tape(source), Cast(lambda labels: [pipeline.voice(2, [])] * len(labels))
    pipeline.convert(tape, Output(target, tape), cast, ignore, plan and {ALL: plan})
    return load(target)


def copied(source, target, keep_video=False):
    Output(target, tape := Tape(source), keep_video).write(tape.play(tape.rate), tape.rate)
    return target


def script_of(pipeline, samples):
    return pipeline.listen(Lane.of(samples)).script()


def is_room_tone(samples):
    return np.abs(samples).max() < 6 * ROOM_LEVEL


def in_turn(*parts, gap=0.4):
    """The parts one after another, and the samples of each."""
    edges = np.cumsum([0, *(len(part) + round(gap * RATE) for part in parts)])
    sound = np.zeros(edges[-1] + RATE // 2, np.float32)
    places = [slice(edge, edge + len(part)) for edge, part in zip(edges, parts, strict=False)]
    for place, part in zip(places, parts, strict=True):
        sound[place] += part
    return sound, places


def pitch_of(samples):
    return np.median((pitch := track_pitch(np.ascontiguousarray(samples)))[pitch > 0])


def silence(seconds, rate=RATE):
    return np.zeros(round(seconds * rate), np.float32)


def noise(seconds, level=0.02, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE)).astype(np.float32)


def tone(seconds, hertz=220, rate=RATE):
    return (0.3 * signal.sawtooth(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def trimmed(samples):
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
    return samples[loud[0] : loud[-1]]


def plan_of(text):
    """Each word lasts a second."""
    return Plan(len(text.split()), [Word(word, n, n + 1) for n, word in enumerate(text.split())], [])


def text_of(words):
    return " ".join(word.text for word in words)


def wer(said, heard):
    return jiwer.wer(" ".join(split_words(said)), heard)


def likeness(source, output):
    """The highest normalized cross-correlation at any delay: 1 for a copy."""
    return np.abs(signal.correlate(output, source)).max() / (np.linalg.norm(source) * np.linalg.norm(output) + 1e-9)


def toy_encoder(path):
    """A speaker encoder that hears how much each band varies."""
    feats, embs = (
        helper.make_tensor_value_info(n, TensorProto.FLOAT, shape)
        for n, shape in (("feats", ["B", "T", 80]), ("embs", ["B", 80]))
    )
    graph = helper.make_graph(
        [helper.make_node("ReduceL2", ["feats"], ["embs"], axes=[1], keepdims=0)], "toy", [feats], [embs]
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=9)
    path.write_bytes(model.SerializeToString())
    return path
