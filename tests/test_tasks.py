"""Where outputs go, who shares a voice, and the vault."""

import json
from pathlib import Path

import pytest
from helpers import save, tone

from voiceveil import Settings, UsageError
from voiceveil.jobs.casting import Casting, Roster
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.tasks import Destination, plan_tasks
from voiceveil.vault import Vault


@pytest.fixture
def folder(tmp_path):
    for hertz, name in enumerate(["a.wav", "b.WAV", "deep/c.wav"], 100):
        save(tmp_path / "in" / name, tone(0.1, hertz))
    return tmp_path / "in"


def planned(inputs, output, settings):
    to = Destination.of(inputs, output, settings)
    return to.vault, plan_tasks(inputs, to, Ledger(None), settings)[1]


def plan(folder, output=None, **settings):
    return planned([folder], output or folder.parent / "out", Settings(**settings))[1]


def seeds(folder, **settings):
    """Of each recording's voice."""
    vault, tasks = planned([folder], folder.parent / "out", chosen := Settings(**settings))
    roster, casting = (
        Roster(tasks, chosen, vault, Ledger(None)),
        Casting(chosen.voices, vault, lambda seed, recordings: seed),
    )
    casts = [casting.cast(roster.roles(task), set()) for task in tasks]
    return [cast.voices([cast.label])[0] for cast in casts]


def test_kept_names_keep_their_folders_and_new_names_have_none(folder):
    out = folder.parent / "out"
    kept = [task.name for task in plan(folder, keep_names=True, format=".MP3")]
    assert kept == ["a.mp3", "b.mp3", "deep/c.mp3"]
    targets = [Path(task.target) for task in plan(folder)]
    assert {(target.parent, target.suffix, len(target.stem)) for target in targets} == {(out, ".wav", 16)}


def test_audio_with_an_unusual_ending_is_found_and_becomes_wav(folder):
    save(folder / "call.rec", tone(0.1))
    save(folder / "._a.wav", tone(0.1))
    assert [Path(task.target).name for task in plan(folder, keep_names=True)] == ["a.wav", "b.WAV", "call.wav", "c.wav"]


def test_copies_get_separate_new_names_but_clashing_kept_names_are_refused(folder):
    (folder / "deep" / "a.wav").write_bytes((folder / "a.wav").read_bytes())
    assert len({task.target for task in plan(folder)}) == 4
    with pytest.raises(UsageError, match="would both become"):
        planned([folder / "a.wav", folder / "deep" / "a.wav"], folder.parent / "out", Settings(keep_names=True))


def test_inputs_are_protected_behind_links_too(folder, tmp_path):
    (tmp_path / "alias").symlink_to(folder)
    with pytest.raises(UsageError, match="overwrite an input"):
        plan(folder, tmp_path / "alias", keep_names=True)


def test_the_summary_does_not_overwrite_a_file_in_a_folder_of_turns(folder, tmp_path):
    (tmp_path / "turns").mkdir()
    (tmp_path / "turns" / "a.rttm").write_text("SPEAKER a 1 0 0.1 <NA> <NA> ann <NA> <NA>")
    with pytest.raises(UsageError, match="overwrite an input"):
        plan(folder, rttm=tmp_path / "turns", summary=tmp_path / "turns" / "a.rttm")


def test_a_second_run_does_not_take_outputs_inside_the_input_for_recordings(folder):
    vault, tasks = planned([folder], folder / "out", Settings())
    vault.remember({str(save(Path(task.target), tone(0.1))): task.source.reel.path for task in tasks})
    assert [task.target for task in plan(folder, folder / "out")] == [task.target for task in tasks]


@pytest.mark.parametrize(
    "table",
    [
        "file_name,speaker\na.wav,ann\nb.WAV,bob\ndeep/c.wav,ann\n",
        "\ufeffInterviews, 2024\r\n\r\nFile Name;Speaker ID\r\n./A.wav; Ann\r\n;\r\nb.wav;bob\r\ndeep\\c.wav;ann \r\n",
        'speaker\tnote\tfile_name\n"ann"\t"a, b"\ta.wav\n\t\tb.wav\nann\t\tdeep/c.wav',
    ],
)
def test_speakers_come_from_the_table_however_it_was_saved(table, folder):
    (folder / "metadata.csv").write_bytes(table.encode())
    a, b, c = seeds(folder)
    assert a == c != b
    assert len(set(seeds(folder, voices="per-file"))) == 3
    assert len(set(seeds(folder, voices="one"))) == 1


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"path,speaker\na.wav,ann", "no file_name column"),
        (b"file_name,speaker\na.wav,ann\na.wav,bob", "two speakers for a.wav"),
        ("file_name,speaker\na.wav,Zoë".encode("cp1252"), "not UTF-8"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(table, cause, folder):
    (folder / "metadata.csv").write_bytes(table)
    with pytest.raises(UsageError, match=cause):
        plan(folder)


def test_a_format_1_vault_gives_the_same_voices_and_names_for_good(folder, tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault" / "vault.json").write_text(json.dumps({"format": 1, "key": "01" * 32}))
    (folder / "a.wav").write_bytes(b"fixed content")
    task = plan(folder, vault=tmp_path / "vault")[0]
    assert task.name == "e6870387ca2fe5de.wav"
    assert seeds(folder, vault=tmp_path / "vault")[0] % 10**12 == 502947169260


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("vault.json", '{"format": 2}', "newer voiceveil"),
        ("vault.json", '{"format": 1, "key": "abcd"}', "damaged"),
        ("thesis.docx", "", "not a vault"),
    ],
)
def test_a_folder_that_is_no_sound_vault_is_refused_and_left_alone(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=cause):
        Vault.open(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_printing_a_vault_hides_its_key():
    assert repr(Vault()) == "Vault(folder=None)"
