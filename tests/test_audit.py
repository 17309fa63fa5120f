"""`voiceveil audit` from files to the report, with the real models."""

import json
import re
import shutil
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import soxr
from helpers import SENTENCES, in_turn, load, save, tone, toy_encoder, visible

import voiceveil
from voiceveil import AuditSettings, Settings
from voiceveil.audit.metrics import Scores, eer
from voiceveil.jobs.auditing import work
from voiceveil.jobs.auditing.kit import Kit

NAMES = "Abara Birch Chandra Dufresne Eze Fontaine Grewal Haddad Iqbal Jovic".split()  # noqa: SIM905
FEW = "--attackers", "mean,frames+text"


pytestmark = pytest.mark.usefixtures("fewer_folds")


@pytest.fixture(scope="module")
def kit():
    """The tests hand it the same clips again and again."""

    def once(hear):
        heard = cache(lambda clip: hear(np.frombuffer(clip, np.float32).copy()))
        return lambda clip: heard(clip.tobytes())

    kit = Kit(AuditSettings(device="cpu"))
    kit.profile, kit.mos = once(kit.profile), once(kit.mos)
    return kit


@pytest.fixture(scope="module")
def speech(tmp_path_factory, fast, sentences):
    """Ten people who differ in their voices alone, and one vault that keeps what is heard of them."""
    folder, rows = tmp_path_factory.mktemp("speech"), ["File_Name;Speaker;Sex;Session;Text"]
    for seed, name in enumerate(NAMES):
        for number, (text, sound) in enumerate(zip(SENTENCES[:2], sentences, strict=False)):
            save(folder / "in" / f"{name}-{number}.wav", fast.respeak(sound, seed))
            rows.append(f"{name}-{number}.wav;{name};Female;{number};{text}")
    (folder / "in" / "metadata.csv").write_text("\n".join(rows))
    return SimpleNamespace(folder=folder / "in", vault=folder / "vault")


@pytest.fixture
def audit(run, kit, tmp_path, monkeypatch):
    """The command's result, with the figures that it wrote."""
    monkeypatch.setattr(work, "Kit", lambda settings: kit)

    def audit(*words, report=tmp_path / "report"):
        result = run(*words, "-o", report, command="audit")
        result.figures = json.loads(path.read_text()) if (path := report / "audit.json").is_file() else None
        return result

    return audit


def lines_of(path):
    return [line.split() for line in path.read_text().splitlines()]


def lowest(figures, kind="attacks"):
    return min(own["eer"] for own in figures[kind] if own["threat"] != "control")


def test_a_copy_leaks_and_the_report_can_be_shared(audit, speech, tmp_path):
    shutil.copytree(speech.folder, tmp_path / "copy")
    (config := tmp_path / "short.toml").write_text("steps = 2")
    result = audit(speech.folder, tmp_path / "copy", "--vault", speech.vault, "--config", config)
    figures, files = result.figures, visible(tmp_path / "report")
    assert (result.exit_code, figures["verdict"], figures["leaking"][0]) == (0, "leaks", "voice")
    assert lowest(figures) < 15 and len(figures["source_audio"]) == 20 and "Abara-0.wav" in result.stdout
    assert figures["utility"]["wer"]["anonymized"] < 10 and figures["utility"]["pitch_correlation"] == 1
    assert figures["utility"]["mos"]["original"] > 2.8 and figures["utility"]["distinctiveness"] == 0
    private = re.compile("|".join([*NAMES, "children", "cheese", re.escape(str(tmp_path.parent))]), re.IGNORECASE)
    assert not any(private.search(name + text.decode()) for name, text in files.items())
    page = files["report.html"].decode()
    assert page.count("<svg") == 8 and not re.search(r"<script|<link|src=|href=|url\(|\bnan\b", page)
    for own in figures["attacks"]:
        trials, scores = (
            lines_of(tmp_path / "report/scores" / f"{name}{own['utterances']}.txt")
            for name in ("trials-", f"{own['threat']}_{own['attacker']}_")
        )
        assert [line[:2] for line in trials] == [line[:2] for line in scores]
        values, target = np.array([float(x[2]) for x in scores]), np.array([x[2] == "target" for x in trials])
        assert 100 * eer(Scores(values, target, None, None)) == pytest.approx(own["eer"], abs=0.01)


def test_utility_joins_the_page_of_an_audit_of_the_same_outputs(audit, run, speech, hello, tmp_path):
    def trained(outputs):
        options = (
            "--test",
            tmp_path / "test",
            "--tasks",
            "asr",
            "--budget",
            0.001,
            "--seeds",
            2,
            "--vault",
            speech.vault,
        )
        return run(speech.folder, outputs, "-o", tmp_path / "report", *options, command="utility").stdout

    def audited():
        audit(speech.folder, speech.folder, "--vault", speech.vault, "--attackers", "mean")
        return (tmp_path / "report/report.html").read_text()

    save(tmp_path / "test/a.wav", hello).with_name("metadata.csv").write_text("file_name,text\na.wav,Good morning")
    assert "Trains a recognizer" not in audited() and "report.html" in trained(speech.folder)
    joined = (tmp_path / "report/report.html").read_text()
    assert joined.count("Trains a recognizer") == joined.count("<h2>Every attack") == 1 and audited() == joined
    shutil.copytree(speech.folder, tmp_path / "part", ignore=shutil.ignore_patterns("*.csv", "[A-I]*"))
    assert "utility.html" in trained(tmp_path / "part") and "Trains a recognizer" not in audited()


def test_silence_is_inconclusive_and_replaces_the_earlier_report(audit, speech, tmp_path):
    audit(speech.folder, speech.folder, "--vault", speech.vault, *FEW)
    for path in speech.folder.glob("*.wav"):
        save(tmp_path / "out" / path.name, 0 * load(path))
    figures = audit(speech.folder, tmp_path / "out", "--vault", speech.vault, "--attackers", "frames").figures
    assert figures["verdict"] == "inconclusive" and "cannot be understood" in figures["reasons"][0]
    assert len(list((tmp_path / "report/scores").iterdir())) == 5


def test_our_own_voices_are_attacked_through_a_second_rendering(audit, speech, kit, tmp_path, monkeypatch):
    vault = tmp_path / "vault"
    report = voiceveil.anonymize(speech.folder, tmp_path / "out", Settings(words="keep", fast=True, vault=vault))
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert "--vault" in audit(speech.folder, moved).stderr
    figures = audit(speech.folder, moved, "--vault", vault, *FEW).figures
    assert figures["verdict"] == "no leak found" and "second rendering" in figures["notes"][0]
    assert lowest(figures) > 20 and not figures["linkage"] and not figures["source_audio"]

    with monkeypatch.context() as patch:  # all that was heard is in the vault
        patch.setattr(kit, "profile", None)
        assert audit(speech.folder, moved, "--vault", vault, *FEW).figures == figures
    assert not any(path.stat().st_mode & 0o077 for path in vault.glob("audit/*/*"))
    voiceveil.forget(vault, "abara", lambda found: True)
    assert len({path.parent for path in vault.glob("audit/*/*")}) == 18

    for source, output in report.outputs.items():  # as another system's output
        shutil.copy(moved / output.name, save(tmp_path / "named" / source.name, tone(0.1)))
    figures = audit(speech.folder, tmp_path / "named", "--vault", speech.vault, *FEW).figures
    assert figures["verdict"] == "inconclusive" and lowest(figures, "linkage") < 20 < lowest(figures)
    voiceveil.anonymize(speech.folder, tmp_path / "again", Settings(words="keep", fast=True))
    figures = audit(
        speech.folder, tmp_path / "named", "--vault", speech.vault, "--enrol", tmp_path / "again", *FEW
    ).figures
    assert figures["verdict"] == "no leak found" and not figures["linkage"]


def test_kaldi_trials_are_scored_as_listed_with_their_enrolment_beside_them(audit, speech, tmp_path):
    trials = [
        [NAMES[(n + step) % 10], f"{name}-1", "nontarget" if step else "target"]
        for n, name in enumerate(NAMES)
        for step in (0, 3, 4)
    ]
    for number, part in enumerate(("enrolls", "trials_f")):
        for folder in (tmp_path / f"dev_{part}{suffix}" for suffix in ("", "_anon")):
            folder.mkdir()
            (folder / "wav.scp").write_text("".join(f"{n}-{number} {speech.folder}/{n}-{number}.wav\n" for n in NAMES))
            (folder / "utt2spk").write_text("".join(f"{name}-{number} {name}\n" for name in NAMES))
    (tmp_path / "dev_trials_f/trials").write_text("\n".join(map(" ".join, trials)))
    figures = audit(tmp_path / "dev_trials_f", tmp_path / "dev_trials_f_anon", "--vault", speech.vault, *FEW).figures
    assert {(own["utterances"], own["targets"], own["impostors"]) for own in figures["attacks"]} == {(1, 10, 20)}
    assert sorted(lines_of(tmp_path / "report/scores/trials-1.txt")) == sorted(trials)


def test_one_conversation_gets_a_rank_for_each_speaker_and_its_identifiers_checked(
    audit, say, speech, tmp_path, monkeypatch
):
    def unusual(sound, name):
        """Deeper or higher. As they are, the sources are pseudo-voices, which a new one often resembles by chance."""
        return soxr.resample(sound, 1, {"Birch": 1.2, "Eze": 0.85}[name])

    turns = [unusual(load(speech.folder / f"{name}-{n}.wav"), name) for n in (0, 1) for name in ("Birch", "Eze")]
    number = say("My phone number is two one two, seven three six, four eight one nine.", speaker=1)
    source = save(tmp_path / "talk.wav", in_turn(*turns, *turns, unusual(number, "Birch"), gap=1.2)[0])
    monkeypatch.setattr("voiceveil.vault.Vault.voice_seed", lambda *_: 26)
    voiceveil.anonymize(source, tmp_path / "new.wav", Settings(voices="one"))
    figures = audit(source, tmp_path / "new.wav").figures
    assert len(figures["ranks"]) >= 2 and not any(own["recognized"] for own in figures["ranks"])
    assert (figures["verdict"], figures["identifiers"], figures["audible_identifiers"]) == ("inconclusive", 1, [])
    assert {own["control"] for own in figures["ranks"]} <= {1, None}
    figures = audit(source, source).figures
    assert figures["verdict"] == "leaks" and all(own["recognized"] for own in figures["ranks"])
    assert [own["kind"] for own in figures["audible_identifiers"]] == ["phone"]


def test_networks_and_another_encoder_attack_too_after_training_on_other_speakers(speech, tmp_path):
    for part, names in ("scored", NAMES[:4]), ("trained", NAMES[4:8]):
        rows = [f"{name}-{number}.wav,{name}" for name in names for number in (0, 1)]
        for row in rows:
            save(tmp_path / part / row.split(",")[0], load(speech.folder / row.split(",")[0])[:24_000])
        (tmp_path / part / "metadata.csv").write_text("\n".join(["file_name,speaker", *rows]))
    (config := tmp_path / "short.toml").write_text("steps = 2")
    options = {"attackers": "x-vector hybrid", "speaker_encoder": str(toy_encoder(tmp_path / "toy.onnx"))}
    options |= {"training": "end-to-end", "config": config}
    settings, told = AuditSettings(train=(tmp_path / "trained",) * 2, **options), []
    found = voiceveil.audit(*[tmp_path / "scored"] * 2, tmp_path / "report", settings, lambda *now: told.append(now))
    tried = {own["attacker"]: own["speakers"] for own in found.figures["attacks"]}
    assert tried == {"x-vector": 4, "hybrid": 4, "encoder-1": 4}
    assert found.speakers == [name.lower() for name in NAMES[:4]] and found.page.is_file()
    assert told == sorted(told) and told[-1] == (16, 16)


def test_a_damaged_output_fails_alone(audit, speech, tmp_path):
    shutil.copytree(speech.folder, tmp_path / "out", ignore=shutil.ignore_patterns("*.csv", "Eze-0*"))
    (tmp_path / "out/Birch-1.wav").write_text("not audio")
    save(tmp_path / "out/Abara-0.wav", tone(0))
    result = audit(speech.folder, tmp_path / "out", "--vault", speech.vault, *FEW)
    assert result.exit_code == 1 and "Birch-1.wav" in result.stderr and result.figures["recordings"] == 18
    assert sum("Not audited" in note for note in result.figures["notes"]) == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing"], "does not exist"),
        (["other"], "has the name of one"),
        (["in", "--attackers", "mean,psychic"], "attackers must be"),
        (["in", "--train", "in", "in"], "both trained on and scored"),
        (["in", "--train", "other", "other"], "needs a manifest"),
        (["in", "--enrol", "part"], "has no output of"),
        (["in", "--vault", "report/vault"], "private"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_is_heard(words, cause, audit, speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").symlink_to(speech.folder)
    save(tmp_path / "other/a.wav", tone(1)), save(tmp_path / "part/Eze-0.wav", tone(1))
    result = audit("in", *words)
    assert result.exit_code == 2 and cause in result.stderr and not (tmp_path / "report").exists()


def test_limits_and_other_peoples_files_are_respected(audit, speech, tmp_path):
    (theirs := save(tmp_path / "report/a.wav", tone(1)).with_name("report.html")).write_text("mine")
    assert "would be overwritten" in audit(speech.folder, speech.folder).stderr and theirs.read_text() == "mine"
    (config := tmp_path / "few.toml").write_text("Most-Utterances = 19")
    assert "limit of 19" in audit(speech.folder, speech.folder, "--config", config, report=tmp_path / "new").stderr
