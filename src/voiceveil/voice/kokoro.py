"""Kokoro's ONNX file, cut into the parts that we drive separately."""

import hashlib
import json
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import platformdirs
import safetensors.numpy
import safetensors.torch
from torch import Tensor

from voiceveil import hub
from voiceveil.atomic import replacing
from voiceveil.errors import VoiceveilError
from voiceveil.int8 import open_session
from voiceveil.units import Floats, Ints

MODEL = "onnx-community/Kokoro-82M-v1.0-ONNX"
CONTENT_WIDTH = 512
HEARD_WIDTH = 128  # the decoder reads this much of a style, and Kokoro's own prosody model the rest
# The cuts below name inner tensors, which only this exact export is known to have.
_SHA256 = "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb"
_LETTERS = "/encoder/text_encoder/Transpose_2_output_0"
_DURATIONS = "/encoder/Gather_output_0"
_PITCH = "/encoder/Reshape_output_0"
_ENERGY = "/encoder/Reshape_1_output_0"
_GRAPHS = {
    "text": (["input_ids"], [_LETTERS]),
    "prosody": (["input_ids", "style", "speed"], [_DURATIONS, _PITCH, _ENERGY]),
}
_VOICED_HERTZ = 10  # Kokoro's own threshold
_FILES = ("text.onnx", "prosody.onnx", "decoder.safetensors")
_HARMONICS = "/decoder/decoder/generator/m_source/l_linear/MatMul"


def fetch_parts() -> Path:
    """The folder with the parts, downloaded and cut if this is the first use."""
    folder = platformdirs.user_cache_path("voiceveil") / f"kokoro-{_SHA256[:12]}"
    if not all((folder / name).exists() for name in _FILES):
        cut(hub.fetch(MODEL, ["onnx/model.onnx"]) / "onnx/model.onnx", folder)
    return folder


def cut(source: Path, folder: Path) -> None:
    with source.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != _SHA256:
            raise VoiceveilError(f"{source} is not the Kokoro file this release knows; delete it to fetch it again")
    model = onnx.load(source)
    real, whole = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
    inner = {_LETTERS: (real, 3), _DURATIONS: (whole, 1), _PITCH: (real, 2), _ENERGY: (real, 2)}
    for name, (kind, rank) in inner.items():
        model.graph.value_info.append(onnx.helper.make_tensor_value_info(name, kind, [None] * rank))
    extractor = onnx.utils.Extractor(model)
    for part, (inputs, outputs) in _GRAPHS.items():
        with replacing(folder / f"{part}.onnx") as draft:
            draft.write_bytes(extractor.extract_model(inputs, outputs).SerializeToString())
    with replacing(folder / "decoder.safetensors") as draft:
        safetensors.numpy.save_file(_decoder_weights(model.graph), draft)


def _decoder_weights(graph: onnx.GraphProto) -> dict[str, Floats]:
    """By layer name. The export kept the names of all but the kernels, which go by the node that uses them."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    named = {name: tensor for name, tensor in stored.items() if name.startswith("decoder.decoder.")}
    for node in graph.node:
        if node.name.startswith("/decoder/") and (node.op_type.startswith("Conv") or node.name == _HARMONICS):
            layer = node.name.rpartition("/")[0].replace("asr_res/", "").strip("/").replace("/", ".")
            named[f"{layer}.weight"] = stored[node.input[1]]
    return {name.removeprefix("decoder.decoder."): onnx.numpy_helper.to_array(t) for name, t in named.items()}


def decoder_weights() -> dict[str, Tensor]:
    return safetensors.torch.load_file(fetch_parts() / "decoder.safetensors")


class Kokoro:
    """The parts that read letters. They are cheap, and always run on the CPU."""

    def __init__(self) -> None:
        self._folder = fetch_parts()
        tokenizer = hub.fetch(MODEL, ["tokenizer.json"]) / "tokenizer.json"
        self._vocabulary = json.loads(tokenizer.read_bytes())["model"]["vocab"]

    @cached_property
    def _text(self) -> onnxruntime.InferenceSession:
        return open_session(str(self._folder / "text.onnx"))

    @cached_property
    def _prosody(self) -> onnxruntime.InferenceSession:
        return open_session(str(self._folder / "prosody.onnx"))

    def _ids(self, letters: str) -> Ints:
        return np.array([[self._vocabulary[letter] for letter in letters]], np.int64)

    def content(self, letters: str, durations: Ints) -> Floats:
        """Content (frames, CONTENT_WIDTH): each letter's features in context, repeated for its duration."""
        return np.repeat(self._text.run(None, {"input_ids": self._ids(letters)})[0][0].T, durations, axis=0)

    def prosody(self, letters: str, style: Floats, speed: float = 1.0) -> tuple[Ints, Floats, Floats]:
        """How Kokoro itself would say these letters: frames per letter, then pitch and energy per tick."""
        inputs = {"input_ids": self._ids(letters), "style": style[None], "speed": np.array([speed], np.float32)}
        durations, pitch, energy = self._prosody.run(None, inputs)
        return durations, np.where(pitch[0] > _VOICED_HERTZ, pitch[0], 0), energy[0]
