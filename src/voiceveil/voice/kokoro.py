"""Kokoro's ONNX file, cut into the three parts that we drive separately."""

import hashlib
import json
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime
import platformdirs
import torch

from voiceveil import hub
from voiceveil.atomic import replacing
from voiceveil.errors import VoiceveilError
from voiceveil.units import Floats, Ints

MODEL = "onnx-community/Kokoro-82M-v1.0-ONNX"
CONTENT_WIDTH = 512
STYLE_WIDTH = 256  # the decoder reads the first half, Kokoro's own prosody model the second
# The cuts below name inner tensors, which only this exact export is known to have.
_SHA256 = "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb"
_LETTERS = "/encoder/text_encoder/Transpose_2_output_0"
_DURATIONS = "/encoder/Gather_output_0"
_CONTENT = "/encoder/MatMul_1_output_0"
_PITCH = "/encoder/Reshape_output_0"
_ENERGY = "/encoder/Reshape_1_output_0"
_PARTS = {
    "text": (["input_ids"], [_LETTERS]),
    "prosody": (["input_ids", "style", "speed"], [_DURATIONS, _PITCH, _ENERGY]),
    "decoder": ([_CONTENT, _PITCH, _ENERGY, "style"], ["waveform"]),
}


def fetch_parts() -> Path:
    """The folder with the parts, downloaded and cut if this is the first use."""
    folder = platformdirs.user_cache_path("voiceveil") / f"kokoro-{_SHA256[:12]}"
    if not all((folder / f"{part}.onnx").exists() for part in _PARTS):
        cut(hub.fetch(MODEL, ["onnx/model.onnx"]) / "onnx/model.onnx", folder)
    return folder


def cut(source: Path, folder: Path) -> None:
    import onnx

    with source.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != _SHA256:
            raise VoiceveilError(f"{source} is not the Kokoro file this release knows; delete it to fetch it again")
    model = onnx.load(source)
    real, whole = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
    inner = {_LETTERS: (real, 3), _DURATIONS: (whole, 1), _CONTENT: (real, 3), _PITCH: (real, 2), _ENERGY: (real, 2)}
    for name, (kind, rank) in inner.items():
        model.graph.value_info.append(onnx.helper.make_tensor_value_info(name, kind, [None] * rank))
    extractor = onnx.utils.Extractor(model)
    for part, (inputs, outputs) in _PARTS.items():
        with replacing(folder / f"{part}.onnx") as draft:
            draft.write_bytes(extractor.extract_model(inputs, outputs).SerializeToString())


class Kokoro:
    def __init__(self, device: torch.device) -> None:
        self._folder = fetch_parts()
        tokenizer = hub.fetch(MODEL, ["tokenizer.json"]) / "tokenizer.json"
        self._vocabulary = json.loads(tokenizer.read_bytes())["model"]["vocab"]
        cuda = device.type == "cuda" and "CUDAExecutionProvider" in onnxruntime.get_available_providers()
        self._providers = ["CUDAExecutionProvider"] * cuda + ["CPUExecutionProvider"]

    def _open(self, part: str) -> onnxruntime.InferenceSession:
        onnxruntime.disable_telemetry_events()  # Windows builds ignore the environment variable
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # PyTorch needs the cores next
        return onnxruntime.InferenceSession(self._folder / f"{part}.onnx", options, providers=self._providers)

    @cached_property
    def _text(self) -> onnxruntime.InferenceSession:
        return self._open("text")

    @cached_property
    def _prosody(self) -> onnxruntime.InferenceSession:
        return self._open("prosody")

    @cached_property
    def _decoder(self) -> onnxruntime.InferenceSession:
        return self._open("decoder")

    def _ids(self, letters: str) -> Ints:
        return np.array([[self._vocabulary[letter] for letter in letters]], np.int64)

    def content(self, letters: str, durations: Ints) -> Floats:
        """Content (frames, CONTENT_WIDTH): each letter's features in context, repeated for its duration."""
        return np.repeat(self._text.run(None, {"input_ids": self._ids(letters)})[0][0].T, durations, axis=0)

    def prosody(self, letters: str, style: Floats, speed: float = 1.0) -> tuple[Ints, Floats, Floats]:
        """How Kokoro itself would say these letters: frames per letter, then pitch and energy per tick."""
        inputs = {"input_ids": self._ids(letters), "style": style[None], "speed": np.array([speed], np.float32)}
        durations, pitch, energy = self._prosody.run(None, inputs)
        return durations, pitch[0], energy[0]

    def decode(self, content: Floats, pitch: Floats, energy: Floats, style: Floats) -> Floats:
        """Samples at SPEAK_RATE. Pitch is in hertz, and 0 where unvoiced."""
        inputs = {_CONTENT: content.T, _PITCH: pitch, _ENERGY: energy, "style": style}
        batch = {name: np.ascontiguousarray(value[None], np.float32) for name, value in inputs.items()}
        return self._decoder.run(None, batch)[0][0]
