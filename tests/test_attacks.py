"""Attacks and verdicts, on made-up profiles in which it is known what leaks."""

from dataclasses import replace
from functools import cache
from zlib import crc32

import numpy as np
import pytest
import torch
import transformers
from helpers import RATE, noise
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

from benchmarks.audit import shuffled
from voiceveil import AuditSettings, hub
from voiceveil.audit.authorship import TextEncoder
from voiceveil.audit.copies import copied
from voiceveil.audit.corpus import Corpus, Identifier, Labels, Take
from voiceveil.audit.examine import Group, examine
from voiceveil.audit.metrics import eer
from voiceveil.audit.options import ATTACKERS, PLAIN_ATTACKERS, Course
from voiceveil.audit.threats import attack, splits
from voiceveil.audit.training import Lesson, Method
from voiceveil.audit.trials import Trials
from voiceveil.audit.verdict import judge
from voiceveil.audit.views import Frozen
from voiceveil.device import Backend
from voiceveil.listen.manner import prosody, rhythm
from voiceveil.listen.profile import Profile
from voiceveil.plan import Word
from voiceveil.speech.phones import PHONES
from voiceveil.workers import one_core

FEW = ["frames", "rhythm", "text"]
pytestmark = pytest.mark.usefixtures("fewer_folds")


@cache
def habit(name, size):
    return np.random.default_rng(crc32(name.encode())).normal(size=size).astype(np.float32)


@pytest.fixture(scope="module")
def frozen():
    def tokens(text):
        return np.stack([habit(word, 64) for word in text.split()])

    return Frozen(lambda text: tokens(text).sum(0), tokens=tokens)


def profile(rng, voice, pace, topic, emotion="calm", timbre=""):
    """Each cue follows the name that it is given."""

    def trait(name, size, spread):
        return habit(name, size) + spread * rng.normal(size=size).astype(np.float32)

    mean = np.abs(trait(voice, 512, 0.3))
    layers = 0.02 * (trait(voice, 3072, 1) + 0.5 * habit(emotion, 3072)).reshape(4, -1)
    traits = [np.stack([5 * own, np.full(20, 5, np.float32)]) for own in (trait("", 20, 1), trait(pace, 20, 1.5))]
    words = [Word(text, 0, 1) for text in topic.split()]
    sums, (other,) = np.stack([0 * mean + 1, mean, mean**2 + 1]), rng.spawn(1)
    steps = habit(timbre or voice, 16) + other.normal(size=(2, other.integers(3, 9), 16)).astype(np.float32)
    return Profile(sums, layers, np.ones(1, np.float32), mean[:0], *traits, mean, words, *steps)


def corpus(leaks="", speakers=12, each=12, enrolment="output", shared=False, first=0):
    rng, takes = np.random.default_rng(first), []
    for number in range(speakers * each):
        who, emotion = f"speaker{first + number // each}", ("calm", "angry")[number % 3 == 0]
        text = " ".join([*(f"word{n}" for n in rng.integers(99, size=3)), *[who] * ("words" in leaks)])
        other = f"pseudo-{who}" if shared else f"pseudo-{first}-{number}"
        voice, pace = (who if cue in leaks else name for cue, name in (("voice", other), ("rhythm", "even")))
        sides = (
            profile(rng, who, who, text, emotion),
            profile(rng, voice, pace, text, emotion, who * ("frames" in leaks)),
        )
        second = profile(rng, f"second-{number}", pace, text) if enrolment == "second" else None
        labels = Labels(number + 1, who, str(number % 2), "fm"[number // each % 2], emotion)
        takes.append(Take(labels, 1, 0, 4, *sides, second))
    return Corpus(takes, {}, enrolment)


def verdict_on(given, frozen, names=FEW):
    return judge(examine(given, names, frozen).evidence)


@pytest.mark.parametrize(("leak", "cue"), [("voice", "voice"), ("rhythm", "prosody"), ("words", "words")])
def test_the_verdict_names_the_cue_that_leaks(leak, cue, frozen):
    found = verdict_on(corpus(leak), frozen)
    assert (found.verdict, found.leaking) == ("leaks", [cue])


def test_every_attacker_meets_every_threat_and_gains_from_more_speech(frozen):
    evidence = examine(corpus("rhythm", each=30), names := PLAIN_ATTACKERS, frozen).evidence
    eers = {(own.attacker, own.threat, own.utterances): own.eer for own in evidence.attacks}
    assert len(eers) == len(names) * 4 * 4 and {size for *_, size in eers} == {1, 5, 10, 15}
    assert eers["rhythm", "semi-informed", 15] < 5 < 15 < eers["rhythm", "semi-informed", 1]
    assert eers["frames+prosody+rhythm", "semi-informed", 5] < 12, "a fusion learns which cue to trust"
    assert all(eers[name, "control", 5] < 5 for name in ("mean", "query-attention", "frames"))
    assert evidence.utility.emotion_uar.anonymized > 80 and evidence.utility.distinctiveness < -8


def networks(names, leaks, frozen, device, end_to_end=False):
    """Their lazy-informed and semi-informed EERs with five utterances, after lessons on other speakers."""
    group, school = (
        Group.of(corpus(leaks, count, 10, first=first).takes, frozen) for count, first in ((12, 0), (40, 100))
    )
    method, trials = Method(Course(steps=25, rate=0.02, width=16), end_to_end, device.type), Trials.of(group.cohort)
    plain = Lesson(school.cohort, (school.before, school.before), False, method)
    informed = Lesson(school.cohort, (school.after, school.after), True, method, plain)
    trials, threat = replace(trials, panels={5: trials.panels[5]}), {"control": (group.after, group.after)}
    with one_core():
        found = [attack(names, group.cohort, trials, lesson, threat) for lesson in (plain, informed)]
    return {lazy.attacker: (eer(lazy.scores()), eer(semi.scores())) for lazy, semi in zip(*found, strict=True)}


def test_every_network_links_a_voice_that_is_left_and_none_links_what_is_not(frozen, device):
    names = [name for name in ATTACKERS if name not in PLAIN_ATTACKERS]
    assert max(map(max, networks(names, "voice", frozen, device).values())) < 0.2
    assert min(map(min, networks(names, "", frozen, device).values())) > 0.3


def test_what_only_the_frames_hold_is_learnt_by_those_that_hear_them(frozen, device):
    found = networks(["mean", "x-vector", "hybrid", "cross-attention"], "frames", frozen, device)
    assert found.pop("mean")[1] > 0.3 > max(semi for _, semi in found.values()), found
    found = networks(["mean", "frames"], "frames", frozen, device, end_to_end=True)
    assert max(semi for _, semi in found.values()) < 0.3


def test_no_leak_is_found_once_the_outputs_are_shuffled(frozen):
    utility = examine(leaky := corpus("voice rhythm words"), ["frames"], frozen).evidence.utility
    found = (replace(examine(shuffled(leaky, seed), FEW[:2], frozen).evidence, utility=utility) for seed in range(10))
    assert [judge(own).verdict for own in found].count("no leak found") >= 9


def test_wrong_labels_fail_the_control(frozen):
    takes = corpus("voice").takes
    order = np.random.default_rng(0).permutation(len(takes))
    mixed = [replace(own, labels=takes[n].labels) for own, n in zip(takes, order, strict=True)]
    found = verdict_on(Corpus(mixed, {}, "output"), frozen, ["frames"])
    assert found.verdict == "inconclusive" and "fails its control" in found.reasons[0]


@pytest.mark.parametrize("speakers", [1, 3, 6])
def test_a_few_speakers_prove_nothing(speakers, frozen):
    evidence = examine(corpus(speakers=speakers), FEW, frozen).evidence
    found = judge(replace(evidence, ranks=[]))  # made-up voices are all alike beside the real comparison voices
    assert found.verdict == "inconclusive" and "too few speakers" in found.reasons[0]


@pytest.mark.parametrize(
    ("enrolment", "verdict"), [("unknown", "inconclusive"), ("shared", "no leak found"), ("second", "no leak found")]
)
def test_a_shared_pseudo_voice_is_no_leak(enrolment, verdict, frozen):
    evidence = examine(corpus(enrolment=enrolment, shared=True), FEW, frozen).evidence
    assert judge(evidence).verdict == verdict
    assert min(own.eer for own in evidence.attacks if own.threat != "control") > 25
    assert [own.eer < 10 for own in evidence.linkage] == ([] if enrolment == "second" else [True, True])


def test_a_voice_that_only_seems_shared_leaks(frozen):
    evidence = examine(corpus("voice", enrolment="unknown"), FEW, frozen).evidence
    assert not evidence.linkage and evidence.strongest("lazy-informed").eer < 5


def test_a_phone_number_that_is_heard_is_a_leak_and_a_name_is_listed(frozen):
    for kind, verdict in ("phone", "leaks"), ("person", "no leak found"):
        (given := corpus()).takes[3].identifiers.append(Identifier(kind, True))
        found = verdict_on(given, frozen, ["frames"])
        assert found.verdict == verdict and "1 of the original's 1 identifier can still be heard." in found.reasons


def test_no_speaker_is_both_trained_on_and_scored_and_any_two_meet(frozen):
    group = Group.of(corpus(speakers=14, each=2).takes, frozen)
    met = np.zeros((14, 14), bool)
    for training, held in splits(group.cohort, Lesson(group.cohort, (group.after, group.after), True)):
        assert not (training & held).any() and training.sum() >= 6
        met[np.ix_(held, held)] = True
    assert met.all()


def test_other_speakers_can_be_trained_on(frozen):
    given = replace(corpus("rhythm"), training=corpus("rhythm", first=100).takes)
    assert verdict_on(given, frozen).leaking == ["prosody"]


@given(st.lists(st.tuples(st.integers(0, len(PHONES) - 1), st.integers(1, 30)), min_size=1, max_size=40), st.booleans())
def test_traits_are_numbers_whatever_was_said(sounds, voiced):
    frames, rng = np.repeat(*zip(*sounds, strict=True)), np.random.default_rng(0)
    pitch, power = (voiced * rng.uniform(60, 400, 2 * len(frames)) for _ in range(2))
    plain = np.zeros(1, np.int64), np.zeros(2), np.zeros(2)
    for own, other in (prosody(frames, pitch, power), prosody(*plain)), (rhythm(frames), rhythm(plain[0])):
        assert own.shape == other.shape and np.isfinite(own).all() and (own[1] >= 0).all()


@pytest.mark.parametrize(("delay", "gain"), [(0, 1), (0, -0.05), (5000, 1), (-20_000, 0.5)])
def test_half_a_second_of_the_source_is_found(delay, gain, sentences, fast):
    source = np.concatenate(sentences)
    output = fast.respeak(source, 5)
    assert not copied([source], [output], len(output) / RATE)
    output[32_000:40_000] = gain * source[32_000 + delay : 40_000 + delay]
    ((start, end),) = copied([source], [output], len(output) / RATE)
    assert (start, end) == pytest.approx((2, 2.5), abs=0.15)


def test_silence_and_other_noise_are_no_copies():
    assert not copied([noise(3)], [noise(3, seed=1)], 3) and not copied([0 * noise(3)], [0 * noise(3)], 3)


def test_a_model_laid_out_like_luar_is_a_mean_and_a_linear_layer(tmp_path):
    """With random weights, and another model's words."""
    sizes = {"hidden_size": 128, "num_attention_heads": 2, "num_hidden_layers": 2, "intermediate_size": 32}
    inner = transformers.RobertaModel(
        transformers.RobertaConfig(type_vocab_size=1, layer_norm_eps=1e-5, **sizes)
    ).eval()
    whole = torch.nn.ModuleDict({"transformer": inner, "linear": torch.nn.Linear(128, 16)}).requires_grad_(False)
    save_file(whole.state_dict(), tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text('{"model_type": "LUAR"}')
    folder = hub.fetch(AuditSettings.text_encoder, names := ["tokenizer.json", "tokenizer_config.json"])
    for name in names:
        (tmp_path / name).write_bytes((folder / name).read_bytes())
    ids = transformers.AutoTokenizer.from_pretrained(folder)("a turn of phrase", return_tensors="pt").input_ids
    wanted = torch.nn.functional.normalize(whole["linear"](inner(ids).last_hidden_state.mean(1)))[0]
    assert TextEncoder(str(tmp_path), Backend(torch.device("cpu")))("a turn of phrase") == pytest.approx(
        wanted, abs=1e-5
    )
