"""Data sets in and out, as the libraries that own their formats read them."""

import csv
import gzip
import io
import json
import os
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from helpers import RATE, corpus, json_rows, load, noise, save, silence, table, tone, visible
from hypothesis import given
from hypothesis import strategies as st

from voiceveil import UsageError
from voiceveil.media.read import Part, Tape, Timeline
from voiceveil.media.sets.pipes import Decoded, decode
from voiceveil.media.sets.tables import table_text
from voiceveil.media.write import write

PRIVATE = (b"ann", b"bob", b"leeds", b"monday")


def assert_nothing_private(out):
    for name, content in visible(out).items():
        text = b"" if name.endswith((".wav", ".flac")) else gzip.decompress(content) if ".gz" in name else content
        text = (name.encode() + text.replace(os.fsencode(out), b"")).lower().replace(b"channel", b"")
        assert not [word for word in PRIVATE if word in text], name


def lines(path):
    return [line.split(None, 1) for line in path.read_text().splitlines()]


def kaldi(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    return folder


@pytest.fixture
def calls(tmp_path):
    """A stereo SPHERE file with a side to each recording, and a FLAC behind a pipe."""
    (audio := tmp_path / "audio").mkdir()
    soundfile.write(
        audio / "monday.sph", np.column_stack([tone(4, 200, 8000), silence(4, 8000)]), 8000, "ULAW", format="NIST"
    )
    soundfile.write(flac := audio / "ann's day.flac", tone(3, 150), RATE)
    return kaldi(
        tmp_path / "data" / "calls",
        wav_scp="monday-A sph2pipe -f wav -p -c 1 audio/monday.sph |\n"
        "monday-B /opt/sph2pipe -f wav -p -c 2 audio/monday.sph |\n"
        f"ann-day flac -c -d -s {shlex.quote(str(flac))} |\n",
        segments="ann-1 monday-A 0.5 1.5\nbob-1 monday-B 1 2.25\nann-2 monday-A 2.5 -1\nann-3 ann-day 0 3\n",
        utt2spk="ann-1 ann\nann-2 ann\nann-3 ann\nbob-1 bob\n",
        text="ann-1 one\nann-2 two\nann-3 three\nbob-1 four\n",
        spk2gender="ann f\nbob m\n",
        utt2town="ann-1 Leeds\n",
        reco2file_and_channel="monday-A monday A\n",
        feats_scp="ann-1 ann.ark:7\n",
    )


def test_datasets_loads_an_audiofolder_with_its_splits(quick, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    corpus(tmp_path / "in" / "train", 6)
    corpus(tmp_path / "in" / "test-monday", 2)
    report = quick(tmp_path / "in", keep_columns="Gender")
    # It imports torchcodec, whose wheels need CUDA, but does not use it for paths that are not decoded.
    for name in ("torchcodec", "torchcodec.encoders"):
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(AudioEncoder=None))
    loaded = datasets.load_dataset("audiofolder", data_dir=str(tmp_path / "out"), cache_dir=str(tmp_path / "cache"))
    train, test = (list(loaded[name].cast_column("audio", datasets.Audio(decode=False))) for name in ("train", "test"))
    assert (len(train), len(test), report.dropped_columns) == (6, 2, ["town"])
    assert set(train[0]) == {"audio", "speaker", "gender", "text"}
    assert len({(row["speaker"], row["gender"]) for row in train}) == 2
    for row in train:
        assert len(load(Path(row["audio"]["path"]))) == round(RATE * (0.5 + int(row["text"][-1]) / 100))
    assert_nothing_private(tmp_path / "out")


def test_rows_are_reordered_and_the_map_back_is_in_the_vault(quick, tmp_path):
    report = quick(corpus(tmp_path / "in", 20))
    rows = table(tmp_path / "out" / "metadata.csv")
    assert [row["text"] for row in rows] != [f"take {number}" for number in range(20)]
    old = {row["new"]: row["old"] for row in table(report.status.with_name("ids.csv"))}
    assert all(old[row["speaker"]] == ["Ann", "Bob"][int(row["text"][5:]) % 2] for row in rows)
    quick(tmp_path / "in", voices="per-file")
    assert len({row["speaker"] for row in table(tmp_path / "out" / "metadata.csv")}) == 20


def test_a_table_of_json_lines_keeps_its_form_and_its_names_for_columns(quick, tmp_path):
    save(tmp_path / "in" / "ann.wav", tone(0.5))
    row = {"file_name": "ann.wav", "speaker_id": 7, "transcription": "hello", "tags": ["a"], "town": "Leeds"}
    (tmp_path / "in" / "metadata.jsonl").write_text(json.dumps(row))
    quick(tmp_path / "in" / "metadata.jsonl", keep_columns=["tags"])
    (new,) = json_rows(tmp_path / "out" / "metadata.jsonl")
    assert (new.keys() ^ row.keys(), new["transcription"], new["tags"]) == ({"town"}, "hello", ["a"])
    assert new["speaker_id"] != 7


@pytest.mark.parametrize(
    "saved",
    [
        '\ufeffOur study\r\n\r\nFile Name;Speaker;Text\r\n.\\A.WAV; Ann ;"Well, yes"\r\n;;\r\nb.wav;ann;No\r\n',
        "sep=,\nfile_name,speaker,text\na.wav,Ann,Well, yes\nfile_name,speaker,text\nb.wav,ANN,No\nTotal,2,",
        "text\tfile_name\tspeaker\t\nWell, yes\ta.wav\tAnn\t\rNo\tb.wav\tAnn\t",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, quick, tmp_path):
    save(tmp_path / "in" / "a.wav", tone(0.5))
    save(tmp_path / "in" / "b.wav", tone(0.6))
    (tmp_path / "in" / "metadata.csv").write_bytes(saved.encode())
    assert not quick(tmp_path / "in", keep_names=True).failures
    first, second = table(tmp_path / "out" / "metadata.csv")
    assert (first["file_name"], first["text"], second["text"]) == ("a.wav", "Well, yes", "No")
    assert first["speaker"] == second["speaker"] != ""


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("metadata.csv", 'file_name,text\na.wav,"So\nb.wav,Ann', "line 2: a quote is not closed"),
        ("metadata.csv", "file_name,text,speaker\n\na.wav,Well, yes,Ann", "line 3 has more cells"),
        ("m.json", '{"audio_filepath": "a.wav"}\n{"text": "Ann"}', "line 2: the field audio_filepath is missing"),
        ("m.json", '{"audio_filepath": "a.wav"}\nAnn', "line 2: this is not JSON"),
        ("m.json", '{"audio_filepath": "a.wav", "offset": "Ann"}', "line 1: the offset is not a number"),
        ("m.json", '{"audio_filepath": 7}', "line 1: a field has the wrong type"),
        ("m.json", '{"name": "Ann"}', "neither a Lhotse manifest nor a NeMo one"),
        ("m.jsonl.gz", "Ann", "cannot be read"),
        ("supervisions.jsonl", '{"recording_id": "Ann"}', "no recordings beside it"),
        ("wav.scp", "a a.wav\na Ann.wav", "line 2: its id has come before"),
        ("wav.scp", "a,Ann.wav", "line 1: a line is an id, a space"),
    ],
)
def test_a_bad_manifest_is_named_by_its_line_and_not_quoted(name, text, cause, quick, tmp_path):
    save(tmp_path / "in" / "a.wav", tone(0.5))
    (tmp_path / "in" / name).write_text(text)
    with pytest.raises(UsageError, match=cause) as error:
        quick(tmp_path / "in" / name)
    assert "Ann" not in str(error.value)
    assert not (tmp_path / "out").exists()


def test_a_manifest_past_the_limit_is_refused(quick, tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(10**9 + 1)
    with pytest.raises(UsageError, match="limit of 1 GB"):
        quick(tmp_path / "huge.json")


def test_a_kaldi_folder_comes_back_sorted_with_its_segments_and_lhotse_imports_it(calls, quick, tmp_path):
    from lhotse import load_kaldi_data_dir, validate_recordings_and_supervisions

    report, out = quick(calls, keep_columns="gender"), tmp_path / "out"
    assert (len(report.outputs), report.failures) == (3, [])
    assert {path.name for path in out.iterdir()} == {
        "wav",
        "wav.scp",
        "segments",
        "text",
        "utt2spk",
        "spk2utt",
        "spk2gender",
    }
    assert all((text := path.read_text().splitlines()) == sorted(text) for path in report.manifests)
    assert lines(out / "utt2spk") == sorted(lines(out / "utt2spk"), key=lambda cells: cells[::-1])
    assert_nothing_private(out)

    recordings, supervisions, _ = load_kaldi_data_dir(out, 8000)
    validate_recordings_and_supervisions(recordings, supervisions)
    said = {one.text: one for one in supervisions}
    assert [(said[word].start, said[word].end) for word in ("one", "two", "four")] == [(0.5, 1.5), (2.5, 4), (1, 2.25)]
    assert said["one"].speaker == said["three"].speaker != said["four"].speaker
    assert (said["one"].gender, said["four"].gender) == ("f", "m")
    first, second = (recordings[said[word].recording_id].load_audio() for word in ("one", "four"))
    assert (first.shape, first.any(), second.any()) == ((1, 32000), True, False)


def test_no_pipe_reaches_a_shell(quick, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.wav", tone(0.5))
    commands = [
        "touch ran |",
        "cat a.wav; touch ran |",
        "cat $(touch ran) |",
        "sox a.wav -t wav - speed 0.9 |",
        "cat a.wav |",
    ]
    report = quick(kaldi(tmp_path / "data", wav_scp="".join(f"u{n} {line}\n" for n, line in enumerate(commands))))
    assert (len(report.outputs), len(report.failures), (tmp_path / "ran").exists()) == (1, 4, False)
    assert "speed" in report.failures[-1].cause


@pytest.mark.parametrize(
    ("command", "meaning"),
    [
        ("flac -cds 'a (1).flac'|", Decoded("a (1).flac")),
        (
            "sph2pipe -f wav -p -c 2 -t 1.5:4 a.sph | sox -t wav - -r 16k -t wav - |",
            Decoded("a.sph", Part((1,), 1.5, 4), 16000),
        ),
        (
            "sox -R a.mp3 -b 16 -c 1 -t wav - trim 0:02 1.5 rate -v 8000 2>/dev/null |",
            Decoded("a.mp3", Part((), 2, 3.5), 8000, True),
        ),
        ("sox a.wav -t wavpcm -e signed-integer - remix 2 |", Decoded("a.wav", Part((1,)))),
        (
            "ffmpeg -nostdin -v 8 -ss 3 -i a.m4a -t 2 -ar 16000 -ac 1 -f wav pipe:1 |",
            Decoded("a.m4a", Part((), 3, 5), 16000, True),
        ),
        ("ffmpeg -threads 1 -i a.ogg -map_channel 0.0.1 -f wav -threads 1 pipe:1 |", Decoded("a.ogg", Part((1,)))),
    ],
)
def test_known_decoders_are_understood(command, meaning):
    assert decode(command) == meaning


@given(st.lists(st.sampled_from(["sox", "ffmpeg", "sph2pipe", "a", "-", "|", "-t", "-c", "-i", "1", "'", "trim", ";"])))
def test_any_command_is_understood_or_refused_with_a_cause(words):
    try:
        assert decode(" ".join(words)).path
    except ValueError as error:
        assert str(error)


@pytest.mark.parametrize("form", ["wav", "flac", "opus", "mp3", "m4a", "ogg"])
def test_a_part_has_the_samples_of_the_whole_file(form, tmp_path):
    sound = np.column_stack([tone(12, 131), tone(12, 173) * np.linspace(0, 1, 12 * RATE, dtype=np.float32) + noise(12)])
    write(path := tmp_path / f"a.{form}", [sound], Timeline(22050, 12 * 22050, 2), RATE)
    whole = np.concatenate(list((tape := Tape(path)).play(tape.rate)))
    for start, end in [(0.5, 1), (7.3, 9.1), (10, None)]:
        part = np.concatenate(list(Tape(path, Part((1,), start, end)).play(tape.rate)))
        wanted = whole[round(start * tape.rate) : end and round(end * tape.rate), 1:]
        assert part.shape == wanted.shape
        assert (part - wanted).std() <= (0.05 * wanted.std() if form not in ("wav", "flac") else 0)


def test_the_voiceprivacy_layout(quick, tmp_path):
    soundfile.write(tmp_path / "a.flac", np.column_stack([tone(1, rate=44100)] * 2), 44100, "PCM_24")
    save(tmp_path / "b.wav", tone(1))
    sides = {
        "utt2spk": "84-2 84\n84-1 84\n",
        "spk2utt": "84 84-2 84-1\n",
        "spk2gender": "84 f\n",
        "text": "84-1 CALL JOHN\n84-2 NO\n",
        "utt2emo": "84-1 neu\n84-2 sad\n",
        "enrolls": "84-1\n",
        "trials": "84 84-2 target\n174 84-2 nontarget\n",
    }
    scp = f"84-1 flac -c -d -s {tmp_path}/a.flac |\n84-2 {tmp_path}/b.wav\n"
    report = quick(kaldi(tmp_path / "data" / "libri_dev", wav_scp=scp, **sides), preset="voiceprivacy")
    out = tmp_path / "out"
    assert report.voices == 2
    assert lines(out / "wav.scp") == [[name, f"{out}/wav/{name}.wav"] for name in ("84-1", "84-2")]
    assert {name: (out / name).read_text() for name in sides} == sides
    shapes = {(i.samplerate, i.channels, i.subtype, i.frames) for i in map(soundfile.info, report.outputs.values())}
    assert shapes == {(16000, 1, "PCM_16", 16000)}

    (tmp_path / "b.wav").write_text("broken")
    quick(tmp_path / "data" / "libri_dev", preset="voiceprivacy")
    assert [(out / name).read_text() for name in ("utt2emo", "enrolls")] == ["84-1 neu\n", "84-1\n"]
    assert not (out / "trials").exists()


def test_voiceprivacy_cuts_segments_and_gives_each_set_a_folder(calls, quick, tmp_path):
    other = kaldi(tmp_path / "data" / "more", wav_scp=f"x {save(tmp_path / 'x.wav', tone(1))}\n")
    assert not quick([calls, other], tmp_path / "data", preset="voiceprivacy").failures
    lengths = {name: len(load(Path(path))) for name, path in lines(tmp_path / "data" / "calls_voiceveil" / "wav.scp")}
    assert lengths == {"ann-1": 16000, "ann-2": 24000, "ann-3": 48000, "bob-1": 20000}
    assert (tmp_path / "data" / "more_voiceveil" / "wav" / "x.wav").is_file()


@pytest.fixture
def manifests(tmp_path):
    from lhotse import Recording, RecordingSet, SupervisionSegment, SupervisionSet
    from lhotse.supervision import AlignmentItem

    stereo = Recording.from_file(save(tmp_path / "monday.wav", np.column_stack([tone(5), silence(5)])))
    mono = Recording.from_file(save(tmp_path / "ann.wav", tone(2))).resample(8000)
    more = {"gender": "f", "custom": {"town": "Leeds", "snr": 3}, "alignment": {"word": [AlignmentItem("Ann", 0, 1)]}}
    spoken = [
        SupervisionSegment("ann-1", "monday", 0.5, 1, 0, "one", speaker="ann", **more),
        SupervisionSegment("bob-1", "monday", 3, 1.5, 1, "two", speaker="bob"),
        SupervisionSegment("ann-2", mono.id, 0, 2, 0, "three", speaker="ann"),
    ]
    (tmp_path / "in").mkdir()
    return RecordingSet.from_recordings([stereo, mono]), SupervisionSet.from_segments(spoken)


def test_lhotse_loads_recordings_and_supervisions(manifests, quick, tmp_path):
    from lhotse import CutSet, load_manifest, validate_recordings_and_supervisions

    for name, manifest in zip(("recordings", "supervisions"), manifests, strict=True):
        manifest.to_file(tmp_path / "in" / f"monday_{name}_all.jsonl.gz")
    assert not quick(tmp_path / "in", keep_columns="snr").failures
    recordings, spoken = (load_manifest(tmp_path / "out" / f"{n}.jsonl.gz") for n in ("recordings", "supervisions"))
    validate_recordings_and_supervisions(recordings, spoken, read_data=True)
    cuts = {c.supervisions[0].text: c for c in CutSet.from_manifests(recordings, spoken).trim_to_supervisions()}
    assert [cuts[text].load_audio().shape for text in ("one", "two", "three")] == [(1, 16000), (1, 24000), (1, 16000)]
    one, two, three = (cuts[text].supervisions[0] for text in ("one", "two", "three"))
    assert (one.custom, one.gender, one.alignment) == ({"snr": 3}, None, None)
    assert one.speaker == three.speaker != two.speaker
    assert_nothing_private(tmp_path / "out")


def test_lhotse_loads_cuts(manifests, quick, tmp_path):
    from lhotse import CutSet, validate

    whole = CutSet.from_manifests(*manifests).to_eager()
    trimmed = whole.trim_to_supervisions().modify_ids(lambda name: f"{name}-cut").to_eager()
    (whole + trimmed).to_file(tmp_path / "in" / "cuts.jsonl")
    assert not quick(tmp_path / "in" / "cuts.jsonl", format="flac").failures
    validate(cuts := CutSet.from_file(tmp_path / "out" / "cuts.jsonl").to_eager(), read_data=True)
    found = {(" ".join(one.text for one in cut.supervisions), cut.duration, cut.load_audio().any()) for cut in cuts}
    assert found == {("one two", 5, True), ("three", 2, True), ("one", 1, True), ("two", 1.5, False)}
    assert_nothing_private(tmp_path / "out")


def test_a_nemo_manifest_keeps_its_offsets(quick, tmp_path):
    save(tmp_path / "in" / "clips" / "monday.wav", tone(4))
    save(tmp_path / "in" / "ann.wav", tone(1))
    rows = [
        {"audio_filepath": "clips/monday.wav", "offset": 0, "duration": 1.5, "text": "one", "speaker": "ann"},
        {"audio_filepath": "ann.wav", "duration": 1, "text": "two", "speaker": "ann", "town": "Leeds"},
        {"audio_filepath": "clips/monday.wav", "offset": 2, "duration": 2, "text": "three", "speaker": "bob"},
    ]
    (tmp_path / "in" / "train.json").write_text("\n\n".join(map(json.dumps, rows)))
    quick(tmp_path / "in" / "train.json")
    new = {row["text"]: row for row in json_rows(tmp_path / "out" / "manifest.json")}
    assert all(
        (new[row["text"]].get("offset"), new[row["text"]]["duration"]) == (row.get("offset"), row["duration"])
        for row in rows
    )
    assert new["one"]["audio_filepath"] == new["three"]["audio_filepath"]
    assert len(load(tmp_path / "out" / new["two"]["audio_filepath"])) == RATE
    assert new["one"]["speaker"] == new["two"]["speaker"] != new["three"]["speaker"]
    assert_nothing_private(tmp_path / "out")


def test_no_name_or_link_leads_out_of_the_output(quick, tmp_path):
    source = save(tmp_path / "in" / "deep" / "a.wav", tone(0.5))
    scp = "".join(f"{name} {source}\n" for name in ("../../evil", f"{tmp_path}/evil", "..\\evil", "fine"))
    report = quick(kaldi(tmp_path / "data", wav_scp=scp), keep_names=True)
    assert [list(report.outputs.values()), len(report.failures)] == [[tmp_path / "out" / "wav" / "fine.wav"], 3]

    save(tmp_path / "b.wav", tone(0.5))
    (tmp_path / "in" / "metadata.csv").write_text("file_name\n../b.wav\ndeep/a.wav\n")
    (tmp_path / "out" / "deep").symlink_to(tmp_path / "data")
    causes = [failure.cause for failure in quick(tmp_path / "in", keep_names=True).failures]
    assert ["outside that table's folder" in causes[0], "a link would lead" in causes[1]] == [True, True]
    assert not [*tmp_path.rglob("*evil*"), *tmp_path.glob("data/*.wav")]


def test_manifests_and_the_vault_are_never_overwritten(calls, quick, tmp_path):
    before = visible(corpus(tmp_path / "in"))
    for source, options in [
        (calls, {"output": calls}),
        (tmp_path / "in", {"output": tmp_path / "in"}),
        (tmp_path / "in", {"summary": tmp_path / "in" / "metadata.csv"}),
        (tmp_path / "in", {"summary": tmp_path / "out" / "metadata.csv"}),
        (tmp_path / "in", {"summary": tmp_path / "vault" / "vault.json"}),
    ]:
        with pytest.raises(UsageError, match="would overwrite"):
            quick(source, **options)
    assert visible(tmp_path / "in") == before
    for _ in range(2):
        assert len(quick(tmp_path / "in", tmp_path / "in" / "out", summary=tmp_path / "vault" / "s.txt").outputs) == 6


def test_no_cell_becomes_a_formula(quick, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "=in" / "=1+1.wav", tone(0.5))
    (tmp_path / "=in" / "metadata.csv").write_text("file_name,speaker,text,@note,snr\n=1+1.wav,+x,=cmd(),-A1,-3.5\n")
    report = quick(Path("=in"), keep_names=True, keep_columns="@note,snr")
    (row,) = table(tmp_path / "out" / "metadata.csv")
    assert [row[name] for name in ("file_name", "text", "'@note", "snr")] == ["./=1+1.wav", "'=cmd()", "'-A1", "-3.5"]
    assert table(report.status)[0]["source"] == "'=in/=1+1.wav"
    assert "'+x" in [row["old"] for row in table(report.status.with_name("ids.csv"))]


@given(st.lists(st.text('=+-@ \t;,"\nx'), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_no_separator_brings_out_a_formula(cells, separator):
    read = csv.reader(io.StringIO(table_text([cells])), delimiter=separator)
    assert not [cell for row in read for cell in row if cell.startswith(("=", "+", "-", "@"))]
