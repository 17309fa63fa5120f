"""Runs that are killed, hang, crash or fill the disk, and what the next run makes of them."""

import errno
import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from random import Random

import pytest
from helpers import COMMAND, corpus, save, status_of, table, tone, visible

import voiceveil
from voiceveil import UsageError, VoiceveilError, planfile
from voiceveil.jobs import crew, recipe
from voiceveil.jobs.delivery import locked
from voiceveil.media import write
from voiceveil.weights import SHIPPED

# Python runs this in the workers too. It makes a decoder hang or crash on files with such names.
FAULTS = """
import os, time
import voiceveil.media.read as read
from voiceveil.jobs import bench

def opened(path, real=read.opened):
    if "hangs" in path.name:
        time.sleep(600)
    if "crashes" in path.name:
        os.kill(os.getpid(), 9)
    return real(path)

def loaded(settings, real=bench.pipeline_for):
    with open(os.environ["LOADS"], "a") as file:
        print(os.getpid(), file=file)
    return real(settings)

read.opened, bench.pipeline_for = opened, loaded
"""


@pytest.fixture
def command(tmp_path):
    return [*COMMAND, "anonymize", tmp_path / "in", "--voice", "mcadams", "--vault", tmp_path / "vault", "-o"]


@pytest.fixture
def faulty(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(FAULTS)
    return os.environ | {"PYTHONPATH": str(tmp_path / "site"), "LOADS": str(tmp_path / "loads")}


def stamps(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.glob("[!.]*.wav")}


def test_twenty_kills_at_random_moments_lose_and_repeat_nothing(command, quick, tmp_path):
    corpus(tmp_path / "in", 200)
    out, seen, rng = tmp_path / "out", {}, Random(6)
    for kill in range(20):
        run = subprocess.Popen([*command, out, "--workers", "2"], start_new_session=True)
        # A quarter of the kills fall into the start of a run, and the others among its outputs.
        wanted, until = len(seen) + rng.randint(2, 3), time.monotonic() + (60 if kill % 4 else rng.uniform(0, 0.6))
        while len(stamps(out)) < wanted and time.monotonic() < until and run.poll() is None:
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 0.01))
        (os.killpg if kill % 2 else os.kill)(run.pid, signal.SIGKILL)
        assert run.wait() == -signal.SIGKILL
        earlier, seen = seen, stamps(out)
        assert earlier.items() <= seen.items()
        assert not (out / "metadata.csv").exists()
    assert 20 < len(seen) < 200
    subprocess.run([*command, out], check=True)
    assert seen.items() <= stamps(out).items()
    assert Counter(row["status"] for row in status_of(tmp_path / "vault")) == {"done": 200}
    quick(tmp_path / "in", tmp_path / "unbroken")
    assert visible(out) == visible(tmp_path / "unbroken")
    assert len(list(out.iterdir())) == 201


def test_twenty_files_get_twenty_status_lines_whatever_they_do(command, faulty, tmp_path):
    folder = corpus(tmp_path / "in", 12)
    for number, name in enumerate(["one/same.wav", "two/same.wav", "hangs.wav", "crashes.wav"]):
        save(folder / name, tone(0.4, 300 + number))
    (folder / "empty.wav").touch()
    (folder / "text.wav").write_text("no sound here")
    os.mkfifo(folder / "pipe.wav")
    (folder / "metadata.csv").write_text(f"{(folder / 'metadata.csv').read_text()}\nabsent.wav,Ann")
    words = [*command, tmp_path / "out", "--time-limit", "4", "--workers", "2"]
    assert subprocess.run(words, env=faulty).returncode == 1
    rows = status_of(tmp_path / "vault")
    causes = {row["source"].rpartition("/")[2]: row["cause"] for row in rows if row["status"] == "failed"}
    assert Counter(row["status"] for row in rows) == {"done": 14, "failed": 6}
    assert "time limit of 4 s" in causes["hangs.wav"]
    assert "stopped twice" in causes["crashes.wav"]
    assert {row["output"] for row in rows} - {""} == set(map(str, stamps(tmp_path / "out")))
    assert len(table(tmp_path / "out" / "metadata.csv")) == 12


def test_each_worker_loads_its_models_once_and_none_if_all_is_done(command, faulty, tmp_path):
    corpus(tmp_path / "in", 40)
    for _ in range(2):
        subprocess.run([*command, tmp_path / "out", "--workers", "2"], env=faulty, check=True)
    assert list(Counter((tmp_path / "loads").read_text().split()).values()) == [1, 1]


def test_without_a_time_limit_a_file_that_makes_no_progress_is_given_up(faulty, tmp_path, monkeypatch):

    save(corpus(tmp_path / "in", 2) / "hangs.wav", tone(0.4))
    monkeypatch.setattr(crew, "STALL", 3)
    monkeypatch.setenv("LOADS", faulty["LOADS"])
    monkeypatch.syspath_prepend(faulty["PYTHONPATH"])
    report = voiceveil.anonymize(tmp_path / "in", tmp_path / "out", voiceveil.Settings(voice="mcadams"))
    assert (len(report.outputs), ["no progress" in failure.cause for failure in report.failures]) == (2, [True])


def test_only_what_has_changed_is_made_again(quick, tmp_path):
    folder, out = corpus(tmp_path / "in"), tmp_path / "out"
    first = quick(folder).outputs
    before = stamps(out)
    assert quick(folder, keep_columns="gender", workers=2).resumed == 6
    assert stamps(out) == before
    assert "gender" in table(out / "metadata.csv")[0]

    changed, times = folder / "Ann-0.wav", (folder / "Ann-0.wav").stat()
    os.utime(save(changed, tone(0.5, 500)), ns=(times.st_atime_ns, times.st_mtime_ns))
    first[folder / "Bob-1.wav"].unlink()
    first[folder / "Ann-2.wav"].write_bytes(b"cut short")
    (folder / "metadata.csv").write_text((folder / "metadata.csv").read_text().replace("3.wav,Bob", "3.wav,Cy"))
    report = quick(folder)
    assert (report.resumed, report.set_aside, set(stamps(out))) == (2, 1, set(report.outputs.values()))
    assert len(list(tmp_path.glob("vault/runs/*/outdated/*.wav"))) == 1
    assert quick(folder.rename(tmp_path / "moved")).resumed == 6


def test_a_hash_is_trusted_only_while_its_file_is_untouched(quick, tmp_path, monkeypatch):
    monkeypatch.setattr("voiceveil.jobs.sources._AT_REST", 0)
    folder = corpus(tmp_path / "in", 2)
    quick(folder)
    with monkeypatch.context() as patch:
        patch.setattr("voiceveil.jobs.sources.hash_of", None)
        assert quick(folder).resumed == 2
    times = (folder / "Ann-0.wav").stat()
    os.utime(save(folder / "Ann-0.wav", tone(0.5, 500)), ns=(times.st_atime_ns, times.st_mtime_ns))
    assert quick(folder).resumed == 1


@pytest.mark.parametrize("change", [{"voices": "one"}, {"keep_names": False}, {"format": "flac"}])
def test_no_output_of_other_settings_is_taken_as_done_or_left_behind(change, quick, tmp_path):
    save(corpus(tmp_path / "in") / "Ann" / "more.wav", tone(0.3))
    quick(tmp_path / "in", keep_names=True)
    report = quick(tmp_path / "in", **{"keep_names": True} | change)
    assert report.resumed == 0
    assert {tmp_path / "out" / name for name in visible(tmp_path / "out")} == {
        *report.outputs.values(),
        *report.manifests,
    }
    assert (tmp_path / "out" / "Ann").exists() == change.get("keep_names", True)


def test_other_weights_and_other_releases_are_noticed(quick, tmp_path, monkeypatch):
    (weights := tmp_path / "weights").mkdir()
    shutil.copy(SHIPPED / "speakers.safetensors", weights)
    folder = corpus(tmp_path / "in", 2)
    assert [quick(folder, weights=weights).resumed for _ in range(2)] == [0, 2]
    (weights / "speakers.safetensors").write_bytes(b"trained again")
    assert quick(folder, weights=weights).resumed == 0
    monkeypatch.setattr(recipe, "version", lambda name: "99")
    assert quick(folder, weights=weights).resumed == 0


def test_outputs_of_other_inputs_and_of_deleted_sources_stay(quick, tmp_path):
    first = quick(corpus(tmp_path / "in", 2)).outputs
    save(tmp_path / "more" / "c.wav", tone(0.3))
    (tmp_path / "more" / "metadata.csv").write_text("file_name,text\nc.wav,more")
    assert quick(tmp_path / "more").left == 2
    assert sorted(bool(row["speaker"]) for row in table(tmp_path / "out" / "metadata.csv")) == [False, True, True]
    (tmp_path / "in" / "Ann-0.wav").unlink()
    assert len(quick(tmp_path / "in", voices="one").failures) == 1
    assert all(path.exists() for path in first.values())


def test_two_runs_cannot_share_an_output(quick, tmp_path):
    report = quick(corpus(tmp_path / "in", 2))
    with locked(report.status.parent), pytest.raises(UsageError, match="another run"):
        quick(tmp_path / "in")


def test_a_full_disk_stops_the_run_and_the_next_goes_on(quick, tmp_path, monkeypatch):
    room = iter(range(3))

    def filling(*args, real=write._write):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*args)

    with monkeypatch.context() as patch, pytest.raises(VoiceveilError, match="is full"):
        patch.setattr(write, "_write", filling)
        quick(corpus(tmp_path / "in"))
    assert Counter(row["status"] for row in status_of(tmp_path / "vault")) == {"done": 3, "waiting": 3}
    report = quick(tmp_path / "in")
    assert (report.resumed, len(report.outputs)) == (3, 6)


@pytest.mark.parametrize(("full", "form", "size"), [("out", "wav", 200), ("out", "ogg", 32), ("vault", "wav", 100)])
def test_a_disk_that_really_is_full(full, form, size, command, tmp_path):
    if (
        not shutil.which("unshare")
        or subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "x", tmp_path]).returncode
    ):
        pytest.skip("a small disk cannot be mounted here")
    corpus(tmp_path / "in", 60)
    (tmp_path / full).mkdir()
    script = f"""mount -t tmpfs -o size={size}k x {full}; "$@" 2>errors; echo $? >code
        mount -o remount,size=20m {full}; "$@" && cp -r out kept"""
    words = ["unshare", "-rm", "sh", "-c", script, "sh", *command, "out", "--format", form]
    printed = subprocess.run(words, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    (error,) = (tmp_path / "errors").read_text().splitlines()
    assert (f"{tmp_path / full} is full" in error, (tmp_path / "code").read_text()) == (True, "1\n")
    assert "An earlier run had made" in printed
    assert len(list((tmp_path / "kept").iterdir())) == 61


@pytest.fixture(scope="module")
def secrets(say):
    return [
        say("The security code on my card is four one nine."),
        say("He wrote down four one nine for Margaret.", speaker=3),
        say("My neighbour Margaret is the only baker in the village.", speaker=4),
    ]


def test_a_run_that_stops_while_it_plans_hears_nothing_twice_and_ends_the_same(run, secrets, tmp_path, monkeypatch):
    for number, samples in enumerate(secrets):
        save(tmp_path / "in" / f"{number}.wav", samples)
    words = [tmp_path / "in", "--transcript", "txt", "--vault", tmp_path / "vault", "-o"]
    assert run(*words, tmp_path / "unbroken").exit_code == 0
    shutil.rmtree(tmp_path / "vault" / "plans")

    def stopping(path, stored, real=planfile.save):
        real(path, stored)
        if len(list(path.parent.iterdir())) == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(planfile, "save", stopping)
        patch.setattr("voiceveil.jobs.ledger.Ledger.entries", lambda *args: {})
        assert run(*words, tmp_path / "out").exit_code
    assert "four one nine" not in next(tmp_path.glob("vault/plans/0-*")).read_text()
    monkeypatch.delattr("voiceveil.listen.scribe.Scribe.__call__")
    assert run(*words, tmp_path / "out").exit_code == 0
    assert visible(tmp_path / "out") == visible(tmp_path / "unbroken")
    assert not [name for name, text in visible(tmp_path / "out").items() if b"one nine" in text]
    assert "An earlier run had made 3" in run(*words, tmp_path / "out").stdout


def test_stronger_settings_and_an_edited_plan_are_followed(run, secrets, tmp_path):
    save(tmp_path / "in" / "a.wav", secrets[2])
    words = [tmp_path / "in", "-o", tmp_path / "out", "--vault", tmp_path / "vault"]
    run(*words, "--words", "keep", "--transcript", "txt")
    assert "Margaret" in (text := next(tmp_path.glob("out/*.txt"))).read_text()
    next(tmp_path.glob("out/*.wav")).unlink()
    assert "An earlier run" not in run(*words).stdout
    assert not text.exists()
    (plan,) = tmp_path.glob("vault/plans/*")
    plan.write_text(plan.read_text().replace("word         baker", "misc baker -> teacher"))
    assert ["An earlier run" in run(*words).stdout for _ in range(2)] == [False, True]
