"""Plans as people edit them, and the transcripts that come from them."""

import json
import re
import stat

import av
import pytest
from helpers import load, save
from hypothesis import given
from hypothesis import strategies as st

from voiceveil import UsageError, planfile
from voiceveil.account import Person
from voiceveil.media.captions import transcript
from voiceveil.plan import ALL, Edit, Plan, Word

FORMAT_1 = """\
# A voiceveil plan.
format 1
source "/home/me/call.wav"
sha256 5f70bf18a086007016e948b04aed3b82103a36bea41755b6cddfaf10ace3c6ef
seconds 6.5
made-by scan
options 0123456789abcdef
checksum 6fca919512f374fc

    0.100     0.400  word         Ask
    0.400     1.200  person       Zoë Hart, -> Amy Cole,
    1.300     1.600  doubt        please.
    2.000     4.000  card         -> one two three
    5.000     6.000  unheard
end
"""
PLAN = Plan(
    6.5,
    [Word("Ask", 0.1, 0.4), Word("please.", 1.3, 1.6, sure=False)],
    [
        Edit(0.4, 1.2, "person", "Zoë Hart,", "Amy Cole,"),
        Edit(2, 4, "card", "", "one two three"),
        Edit(5, 6, "unheard"),
    ],
)


@pytest.fixture
def opened(tmp_path):
    def opened(text):
        (tmp_path / "plan.txt").write_bytes(text.encode())
        return planfile.load(tmp_path / "plan.txt")

    return opened


@pytest.fixture(scope="module")
def speech(say):
    return say("My neighbour Margaret is the only baker in the village.")


@pytest.fixture
def scanned(run, speech, tmp_path, monkeypatch):
    """The plan's path. After the scan, no model can hear words."""
    monkeypatch.chdir(tmp_path)
    result = run(save(tmp_path / "in.wav", speech), "--vault", "vault", command="scan")
    (path,) = tmp_path.glob("vault/plans/*")
    assert (result.exit_code, path.name in result.stdout, "argaret" in result.stdout) == (0, True, False)
    with monkeypatch.context() as patch:
        patch.delattr("voiceveil.listen.transcript.Recognizer._begin")
        yield path


def test_a_format_1_plan_opens_for_good(opened):
    stored = opened(FORMAT_1)
    assert (stored.plans[ALL], stored.made_by, stored.edited) == (PLAN, "scan", False)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + FORMAT_1.replace("\n", " \r\n\r\n"),
        re.sub(" +", "\t", FORMAT_1),
        re.sub(r"(\d)\.(\d{3})", r"\1,\2", FORMAT_1).replace("person", "Person").replace("->", "→"),
    ],
)
def test_a_plan_reads_the_same_however_it_was_saved(saved, opened):
    assert opened(saved) == opened(FORMAT_1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("person ", "persn ", "line 11: the kind"),
        ("0.400     1.200", "0.400", "line 11: a line begins"),
        ("0.400     1.200", "1.4 1.2", "line 11: the end"),
        ("6.000", "60", "line 14: the end"),
        ("5.000", "3.5", "line 14: it overlaps line 13"),
        ("Ask", "Ask -> Tell", "line 10: a word that stays"),
        ("Amy Cole", "Эми", "line 11: the surrogate cannot be pronounced"),
        ("Amy Cole", "Amy Cole " * 9, "line 11: the surrogate is too long"),
        ("format 1", "format 3", "line 2: .*newer voiceveil"),
        ("end\n", "", "cut short"),
    ],
)
def test_a_bad_edit_is_named_by_its_line_and_not_quoted(old, new, cause, opened):
    with pytest.raises(UsageError, match=cause) as error:
        opened(FORMAT_1.replace(old, new))
    assert "Hart" not in str(error.value)


@given(texts=st.lists(st.text(min_size=1).filter(str.split), min_size=1, max_size=5))
def test_no_text_breaks_out_of_its_line(texts, tmp_path_factory):
    words = [Word(text, 2 * n, 2 * n + 1) for n, text in enumerate(texts)]
    edits = [Edit(2 * n + 1, 2 * n + 2, "person", text, "Amy") for n, text in enumerate(texts)]
    path = tmp_path_factory.mktemp("plan") / "plan.txt"
    planfile.save(path, planfile.Stored({ALL: Plan(10, words, edits)}, "\n".join(texts), "00", "scan", "00"))
    stored = planfile.load(path)
    assert (len(stored.plans[ALL].words), stored.edited) == (len(words), False)
    assert [edit.surrogate for edit in stored.plans[ALL].edits] == ["Amy"] * len(edits)


def test_an_edited_plan_is_followed_without_hearing_again_and_is_left_as_it_is(scanned, run, tmp_path):
    text = re.sub("-> .*(?<!instead.)$", "-> Jennifer", scanned.read_text(), flags=re.MULTILINE)
    scanned.write_text(text := re.sub(r"word +baker", "misc baker -> teacher", text))
    assert run("in.wav", "-o", "out.wav", "--vault", "vault", "--transcript", "txt").exit_code == 0
    assert run("in.wav", "--vault", "vault", command="scan").exit_code == 0
    assert "Jennifer is the only teacher in the village" in (tmp_path / "out.txt").read_text()
    assert scanned.read_text() == text
    assert stat.S_IMODE(scanned.stat().st_mode) == 0o600


def test_the_sound_follows_a_word_that_was_marked_and_one_that_was_let_through(run, speech, hear, tmp_path):
    source, vault = save(tmp_path / "in.wav", speech), ("--vault", tmp_path / "vault")
    run(source, *vault, command="scan")
    (path,) = tmp_path.glob("vault/plans/*")
    text = re.sub(r"person +(\w+) ->.*", r"word \1", path.read_text())
    path.write_text(re.sub(r"word +baker", "misc baker -> teacher", text))
    assert run(source, "-o", tmp_path / "out.wav", *vault).exit_code == 0
    assert hear(load(tmp_path / "out.wav")).endswith("margaret is the only teacher in the village")


def test_a_bad_edit_stops_the_run_before_anything_is_written(scanned, run, tmp_path):
    scanned.write_text(scanned.read_text().replace("  person ", "  persn "))
    result = run("in.wav", "-o", "out.wav", "--vault", "vault")
    assert (result.exit_code, f"{scanned.name}, line" in result.stderr) == (2, True)
    assert not (tmp_path / "out.wav").exists()


def test_a_scan_is_not_dropped_for_other_options_nor_an_edit_for_a_changed_recording(scanned, run, speech, tmp_path):
    result = run("in.wav", "-o", "out.wav", "--vault", "vault", "--entities", "all")
    assert (result.exit_code, "other options" in result.stderr) == (2, True)
    scanned.write_text(re.sub("word +baker", "misc baker", scanned.read_text()))
    save(tmp_path / "in.wav", speech[100:])
    result = run("in.wav", "-o", "out.wav", "--vault", "vault")
    assert (result.exit_code, "has changed" in result.stderr) == (2, True)


def test_stronger_options_are_not_served_from_an_earlier_runs_plan(run, speech, tmp_path):
    words = save(tmp_path / "in.wav", speech), "-o", tmp_path / "out.wav", "--vault", tmp_path / "vault"
    (tmp_path / "list.txt").write_text("Baker\n")
    assert "1 identifier " in run(*words).stdout
    assert "2 identifiers" in run(*words, "--always", tmp_path / "list.txt").stdout


def test_transcripts_hold_surrogates_and_never_the_originals():
    assert transcript({ALL: PLAN}, [], "txt") == "Ask Amy Cole, please.\none two three [removed]\n"
    assert transcript({ALL: PLAN.silenced()}, [], "txt") == "Ask [person] please.\n[card] [removed]\n"
    assert json.loads(transcript({ALL: PLAN}, [], "json"))["words"][2] == {
        "text": "Cole,",
        "start": 0.8,
        "end": 1.2,
        "speaker": 1,
    }


def test_a_transcript_numbers_its_speakers():
    plans = {
        (0,): Plan(5, [Word("Hello", 0, 1), Word("there.", 1, 2), Word("Yes.", 3, 4)], []),
        (1,): Plan(5, [Word("Hi.", 0.5, 1)], []),
    }
    people = [Person([(0, 2)], 2, (1,)), Person([(0.5, 1)], 1, (2,)), Person([(3, 4)], 1, (1,))]
    assert transcript(plans, people, "txt") == "Speaker 1: Hello there.\nSpeaker 2: Hi.\nSpeaker 3: Yes.\n"


def test_a_format_2_plan_opens_for_good(opened):
    text = FORMAT_1.replace("format 1", "format 2").replace("\n\n", "\n\nchannel 2\n0 2 word Yes\nChannel 1, 3\n")
    assert opened(text).plans == {(0, 2): PLAN, (1,): Plan(6.5, [Word("Yes", 0, 2)], [])}
    with pytest.raises(UsageError, match="line 10: a line such as `channel 1`"):
        opened(text.replace("channel 2\n", ""))


@pytest.mark.parametrize("form", ["srt", "vtt"])
def test_ffmpeg_reads_the_subtitles_and_markup_stays_text(form, tmp_path):
    plan = Plan(4000, [Word("<b>Hello</b>", 1, 2), Word("-->", 2, 2.5), Word("there.", 3661.5, 3662)], [])
    (path := tmp_path / f"out.{form}").write_text(transcript({ALL: plan}, [], form), encoding="utf-8")
    with av.open(path) as file:
        cues = [(float(packet.pts * packet.time_base), bytes(packet)) for packet in file.demux() if packet.size]
    assert [start for start, _ in cues] == [1, 3661.5]
    assert b"Hello" in cues[0][1]
    assert b"<b>" not in cues[0][1]
