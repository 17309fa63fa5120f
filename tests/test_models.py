"""Our own forward passes against the libraries that they stand in for."""

import dataclasses
import json

import numpy as np
import onnx
import pytest
import torch
import transformers
from helpers import SENTENCES
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from voiceveil import hub
from voiceveil.device import Backend
from voiceveil.int8 import Int8Linear, open_session
from voiceveil.listen.encoder import ENCODER_FILES, Encoder
from voiceveil.listen.pitch import track_pitch
from voiceveil.listen.whisper import Whisper
from voiceveil.mcadams import transform
from voiceveil.voice.kokoro import MODEL
from voiceveil.voice.light_decoder import LightDecoder, Vocoder
from voiceveil.voice.synthesis import letters_of
from voiceveil.voice.tracks import Tracks, unbroken
from voiceveil.weights import SHIPPED

CPU = torch.device("cpu")
WAV2VEC2 = "facebook/wav2vec2-base-960h"


@pytest.fixture(scope="module")
def tracks(pipeline, kokoro):
    style, letters = pipeline.voice(3, []).style, letters_of(SENTENCES[0])
    durations, pitch, energy = kokoro.prosody(letters, style, 0.9)
    return Tracks(kokoro.content(letters, durations), pitch, energy, style)


def error(ours, theirs):
    return float((ours - theirs).std() / theirs.std())


def decibels(sound):
    return 10 * np.log10(signal.spectrogram(sound, window="hann", nperseg=600, noverlap=0)[2] + 1e-12)


@pytest.mark.parametrize("native_bfloat16", [True, False])
def test_wav2vec2_agrees_with_transformers(native_bfloat16, hello, monkeypatch):
    if not native_bfloat16:
        monkeypatch.setattr("voiceveil.device.fast_dtype", lambda device: torch.float32)
    exact, rounded = (Encoder(WAV2VEC2, [1, 10], Backend(CPU, int8))([hello])[0] for int8 in (False, True))
    monkeypatch.setattr("voiceveil.listen.encoder.is_base", lambda config: False)
    theirs = Encoder(str(hub.fetch(WAV2VEC2, ENCODER_FILES)), [1, 10], Backend(CPU))
    assert isinstance(theirs._model._model, transformers.Wav2Vec2Model)
    assert error(exact, theirs([hello])[0]) < 1e-3
    assert error(rounded, exact) < 0.15


def test_whisper_agrees_with_transformers(hello, monkeypatch):
    monkeypatch.setattr("voiceveil.device.fast_dtype", lambda device: torch.float32)
    folder = hub.fetch("openai/whisper-small", ["config.json", "model.safetensors"])
    samples, tokens = np.pad(hello, (0, 30 * 16000 - len(hello))), torch.tensor([[50258, 50259, 50359, 50363, 2425]])
    features = transformers.WhisperFeatureExtractor()(samples, sampling_rate=16000, return_tensors="pt").input_features
    with torch.inference_mode():
        model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
        theirs = model(features, decoder_input_ids=tokens).logits[0, -2:]
        del model
        config = json.loads((folder / "config.json").read_bytes())
        whisper = Whisper(config, folder / "model.safetensors", [[0, 0]], Backend(CPU))
        memory = whisper.listen(torch.from_numpy(samples)[None])
        ours = torch.cat([whisper.write(part, memory)[0] for part in tokens.split(4, dim=1)])
    assert error(ours, theirs) < 1e-2


def test_the_full_decoder_agrees_with_the_onnx_export(full_decoder, tracks):
    names = [f"/encoder/{name}_output_0" for name in ("MatMul_1", "Reshape", "Reshape_1")]
    model = onnx.load(hub.fetch(MODEL, ["onnx/model.onnx"]) / "onnx/model.onnx")
    model.graph.value_info.extend(onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, None) for n in names)
    export = onnx.utils.Extractor(model).extract_model([*names, "style"], ["waveform"])
    voiced = dataclasses.replace(tracks, pitch=unbroken(tracks.pitch))  # the export's phase stops where pitch does
    values = (voiced.content.T, voiced.pitch, voiced.energy, voiced.style)
    inputs = {name: value[None].astype(np.float32) for name, value in zip([*names, "style"], values, strict=True)}
    theirs, (ours,) = open_session(export.SerializeToString()).run(None, inputs)[0][0], full_decoder([voiced])
    assert error(ours, theirs) < 0.3
    loud = decibels(theirs)[:, decibels(theirs).max(axis=0) > decibels(theirs).max() - 20]
    own = decibels(ours)[:, decibels(theirs).max(axis=0) > decibels(theirs).max() - 20]
    assert abs(np.quantile(own[:200], 0.1) - np.quantile(loud[:200], 0.1)) < 1.5  # rounding fills in no valleys


def test_the_light_decoder_says_a_frame_the_same_way_in_a_clip_of_any_length(tracks):
    decoder, frames = LightDecoder(Vocoder.load(SHIPPED), Backend(CPU)), 70
    pitch = unbroken(tracks.pitch)
    whole = dataclasses.replace(tracks, pitch=pitch)
    start = Tracks(tracks.content[:frames], pitch[: 2 * frames], tracks.energy[: 2 * frames], tracks.style)
    short, long = (decoder([clip])[0][: (frames - 20) * 600] for clip in (start, whole))
    assert error(short, long) < 1e-3


def test_the_light_decoder_follows_its_teacher(full_decoder, tracks):
    (ours,), (theirs,) = LightDecoder(Vocoder.load(SHIPPED), Backend.fastest(CPU))([tracks]), full_decoder([tracks])
    assert np.corrcoef(decibels(ours).ravel(), decibels(theirs).ravel())[0, 1] > 0.85
    assert 0.7 < ours.std() / theirs.std() < 1.4


@given(st.integers(0, 2**32), st.integers(1, 70), st.integers(1, 9))
def test_int8_products_are_close_for_loud_quiet_and_empty_rows(seed, width, rows):
    draw = torch.Generator().manual_seed(seed)
    weight, bias, x = (torch.randn(*shape, generator=draw) for shape in ((5, width), (5,), (rows, width)))
    x *= torch.tensor([1e4, 1e-2, 0]).repeat(3)[:rows, None]
    bound = 0.02 * width * x.abs().amax(1, keepdim=True) * weight.abs().amax(1)
    assert ((Int8Linear(weight, bias)(x) - (x @ weight.T + bias)).abs() <= bound + 1e-5).all()


def test_mcadams_moves_a_formant_and_keeps_the_pitch():
    pulses = (np.arange(16000) % 128 == 0).astype(float)
    vowel = signal.lfilter([0.02], np.poly(0.97 * np.exp([0.3j, -0.3j])).real, pulses).astype(np.float32)
    assert np.allclose(transform(vowel, 1.0), vowel, atol=1e-4)
    angles, power = signal.welch(bent := transform(vowel, 0.7), 2 * np.pi)
    assert angles[power.argmax()] == pytest.approx(0.3**0.7, abs=0.04)
    assert np.median(track_pitch(bent)) == pytest.approx(125, rel=0.02)


@pytest.mark.parametrize("count", [0, 1, 159, 320, 5000])
def test_mcadams_leaves_silence_of_any_length_alone(count):
    assert np.array_equal(transform(np.zeros(count, np.float32), 0.6), np.zeros(count))
