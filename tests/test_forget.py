"""A participant withdraws."""

import shutil

import pytest
from helpers import corpus, save, status_of, table, tone, visible
from typer.testing import CliRunner

import voiceveil
from voiceveil.cli.main import app


def forget(*words, answer=""):
    return CliRunner().invoke(app, ["forget", *map(str, words)], input=answer)


@pytest.mark.parametrize("answer", ["", "n\n", "\n"])
def test_outputs_are_listed_and_stay_without_a_yes(answer, quick, tmp_path):
    report, before = quick(corpus(tmp_path / "in")), visible(tmp_path / "out")
    result = forget(tmp_path / "vault", "ann", answer=answer)
    assert (result.exit_code, "Nothing was deleted" in result.stdout) == (0, True)
    assert all((str(new) in result.stdout) == ("Ann" in old.name) for old, new in report.outputs.items())
    assert visible(tmp_path / "out") == before


def test_every_output_and_row_goes_and_none_comes_back(quick, tmp_path):
    quick(folder := corpus(tmp_path / "in"))
    save(folder / "Ann-0.wav", tone(0.7))
    report, sources = quick(folder), visible(folder)
    quick(folder, tmp_path / "challenge", preset="voiceprivacy")
    assert forget(tmp_path / "vault", " ANN", answer="y\n").exit_code == 0
    bobs = {new.name for old, new in report.outputs.items() if "Bob" in old.name}
    assert visible(tmp_path / "out").keys() == bobs | {"metadata.csv"}
    assert {row["file_name"] for row in table(tmp_path / "out" / "metadata.csv")} == bobs
    assert not [name for name, text in visible(tmp_path / "challenge").items() if b"Ann-" in name.encode() + text]
    assert not list(tmp_path.glob("vault/runs/*/outdated/*"))
    assert b"take 2" not in (tmp_path / "vault" / "ledger.sqlite").read_bytes()
    assert [row["status"] for row in table(report.status)] == ["failed"] * 3 + ["done"] * 3
    assert visible(folder) == sources

    again = quick(folder)
    assert (again.resumed, ["withdrawn" in failure.cause for failure in again.failures]) == (3, [True] * 3)


def test_plans_and_transcripts_go_too_and_shared_recordings_are_marked(run, sentences, tmp_path):
    turn = "SPEAKER {} 1 {} 1.5 <NA> <NA> {} <NA> <NA>\n"
    (tmp_path / "who.rttm").write_text(
        turn.format("a", 0, "ann") + turn.format("a", 1.5, "bob") + turn.format("b", 0, "bob")
    )
    sources = [save(tmp_path / f"{name}.wav", samples) for name, samples in zip("ab", sentences, strict=False)]
    options = "--vault", tmp_path / "vault", "--rttm", tmp_path / "who.rttm", "--transcript", "srt", "--keep-names"
    assert run(*sources, "-o", tmp_path / "out", *options).exit_code == 0
    assert "a.wav  (others speak in it too)" in forget(tmp_path / "vault", "ann", "--yes").stdout
    assert visible(tmp_path / "out").keys() == {"b.wav", "b.srt"}
    assert not [name for name, text in visible(tmp_path / "vault").items() if b"garden" in text]
    assert run(*sources, "-o", tmp_path / "out", *options).exit_code == 1
    assert [row["status"] for row in status_of(tmp_path / "vault")] == ["failed", "done"]


def test_a_recording_stands_for_a_speaker_without_a_label_also_in_a_vault_without_a_ledger(quick, tmp_path):
    sources = [save(tmp_path / f"{hertz}.wav", tone(0.4, hertz)) for hertz in (200, 300, 400)]
    outputs = quick(sources).outputs
    assert not voiceveil.forget(tmp_path / "vault", sources[0]).deleted
    assert voiceveil.forget(tmp_path / "vault", sources[0], lambda found: True).outputs == [outputs[sources[0]]]
    assert len(quick(sources).failures) == 1
    (tmp_path / "vault" / "ledger.sqlite").unlink()
    shutil.rmtree(tmp_path / "vault" / "runs")
    assert forget(tmp_path / "vault", sources[1], "-y").exit_code == 0
    assert list((tmp_path / "out").iterdir()) == [outputs[sources[2]]]


def test_outputs_on_a_disk_that_is_away_are_named_and_can_be_deleted_later(quick, tmp_path):
    quick(corpus(tmp_path / "in"))
    (tmp_path / "out").rename(tmp_path / "away")
    assert forget(tmp_path / "vault", "ann", "-y").stdout.count("No longer where it was written") == 3
    (tmp_path / "away").rename(tmp_path / "out")
    forget(tmp_path / "vault", "ann", "-y")
    assert (len(visible(tmp_path / "out")), len(table(tmp_path / "out" / "metadata.csv"))) == (4, 3)


def test_an_unknown_speaker_or_vault_is_wrong_usage(quick, tmp_path):
    quick(corpus(tmp_path / "in"))
    results = forget(tmp_path / "vault", "Anne", "-y"), forget(tmp_path / "elsewhere", "ann", "-y")
    assert [result.exit_code for result in results] == [2, 2]
    assert "knows no speaker Anne" in results[0].stderr
    assert not (tmp_path / "elsewhere").exists()
