"""Batches and threads: a recording comes out the same whatever else is being worked on."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from helpers import NEEDS_GPU, SENTENCES, load, save, script_of, silence, text_of, wer
from hypothesis import given
from hypothesis import strategies as st

import voiceveil
from voiceveil.batching import Batcher
from voiceveil.device import Backend
from voiceveil.listen.encoder import Encoder
from voiceveil.listen.tokenizer import Tokenizer
from voiceveil.listen.transcript import Recognizer
from voiceveil.settings import SMALL_RECOGNIZER
from voiceveil.speech.lexicon import split_words
from voiceveil.voice.content_flow import ContentFlow
from voiceveil.voice.full_decoder import FullDecoder
from voiceveil.voice.light_decoder import LightDecoder, Vocoder
from voiceveil.weights import SHIPPED
from voiceveil.workers import Workers


@pytest.fixture
def batching(device):
    """A GPU's way of working, which a CPU can follow too."""
    return Backend(device, batch=4)


def assert_batch_makes_no_difference(run, clips, tolerance=0.01):
    for clip, together in zip(clips, run(clips), strict=True):
        (alone,) = run([clip])
        assert together.shape == alone.shape
        assert (together - alone).std() < tolerance * alone.std()


def test_tokens_and_content_are_the_same_in_a_batch(batching, sentences, hello):
    tokenizer, flow = (network.load(SHIPPED).to(batching.device) for network in (Tokenizer, ContentFlow))
    encoder = Encoder(tokenizer.settings.encoder, tokenizer.settings.layers, batching)
    assert_batch_makes_no_difference(encoder, [hello, sentences[0]])
    features = encoder([hello, sentences[0]])
    assert_batch_makes_no_difference(lambda clips: [scores for _, scores in tokenizer.tokenize(clips)], features)
    tokens = [tokens for tokens, _ in tokenizer.tokenize(features)]
    assert_batch_makes_no_difference(lambda clips: flow.generate(clips, 2), tokens)


def test_transcripts_stay_apart_in_a_batch(batching, sentences):
    clips = [sentences[1], np.concatenate([sentences[0], silence(0.3), sentences[2]])]
    short, long = Recognizer(batching, SMALL_RECOGNIZER)(clips)
    assert wer(SENTENCES[1], " ".join(split_words(text_of(short.words)))) < 0.1
    assert wer(f"{SENTENCES[0]} {SENTENCES[2]}", " ".join(split_words(text_of(long.words)))) < 0.1


@pytest.mark.parametrize("kind", ["light", "full"])
def test_sound_is_the_same_in_a_batch(kind, batching, fast, kokoro, sentences, hello, monkeypatch):
    monkeypatch.setattr("voiceveil.voice.generator.fast_dtype", lambda device: torch.float32)
    decoder = LightDecoder(Vocoder.load(SHIPPED), batching) if kind == "light" else FullDecoder(kokoro, batching)
    clips = [
        fast.models.render.tracks(script_of(fast, s), fast.voice(n, [])) for n, s in enumerate([hello, sentences[0]])
    ]
    assert_batch_makes_no_difference(decoder, clips, 0.05)


@NEEDS_GPU
@pytest.mark.parametrize("fast", [False, True])
def test_a_run_on_a_gpu_keeps_the_words(fast, hear, sentences, tmp_path):
    sources = [save(tmp_path / f"{number}.wav", samples) for number, samples in enumerate(sentences)]
    report = voiceveil.anonymize(sources, tmp_path / "out", voiceveil.Settings(device="cuda", fast=fast))
    assert all(wer(text, hear(load(report.outputs[s]))) < 0.2 for text, s in zip(SENTENCES, sources, strict=True))


def test_waiting_calls_share_a_batch_and_a_bad_item_fails_alone():
    sizes = []

    def invert(numbers):
        sizes.append(len(numbers))
        while len(sizes) == 1 and len(batcher._waiting) + len(numbers) < 8:
            time.sleep(0.001)
        return [1 / number for number in numbers]

    batcher = Batcher(invert, 4)
    with ThreadPoolExecutor(8) as pool:
        futures = {number: pool.submit(batcher, number) for number in range(-4, 4)}
    assert isinstance(futures.pop(0).exception(), ZeroDivisionError)
    assert all(future.result() == 1 / number for number, future in futures.items())
    assert max(sizes) == 4


@given(st.integers(1, 4), st.integers(0, 30))
def test_workers_keep_the_order_and_stay_just_ahead(count, total):
    started, results = [], []
    for result in Workers(count).map(lambda number: started.append(number) or number, range(total)):
        results.append(result)
        assert len(started) <= len(results) + count
    assert results == list(range(total))


def test_a_recording_is_the_same_alone_and_among_others(loaded, sentences, hello, tmp_path):
    sources = [save(tmp_path / f"{n}.wav", samples) for n, samples in enumerate([hello, *sentences])]
    settings, threads = voiceveil.Settings(vault=tmp_path / "vault"), torch.get_num_threads()
    reports = []
    together = voiceveil.anonymize(
        sources, tmp_path / "all", settings, lambda *counts: reports.append((*counts, threading.current_thread()))
    )
    alone = voiceveil.anonymize(sources[:1], tmp_path / "one", settings)
    assert np.array_equal(load(together.outputs[sources[0]]), load(alone.outputs[sources[0]]))
    assert list(together.outputs) == sources
    assert reports[-1][:2] == (4, 4)
    assert [done for done, *_ in reports] == sorted(done for done, *_ in reports)
    assert {thread for *_, thread in reports} == {threading.current_thread()}
    assert torch.get_num_threads() == threads


def test_an_interrupted_run_stops_and_leaves_no_partial_file(loaded, sentences, tmp_path):
    sources = [save(tmp_path / f"{n}.wav", np.tile(sentences[0], 2)[n:]) for n in range(30)]

    def interrupt(done, total):
        if done > 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        voiceveil.anonymize(sources, tmp_path / "out", progress=interrupt)
    left = list((tmp_path / "out").glob("*"))
    assert len(left) < 30
    assert all(path.suffix == ".wav" and len(load(path)) > len(sentences[0]) for path in left)
