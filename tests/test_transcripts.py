"""Data sets that come with transcripts: either source can give an identifier away, and the text follows the audio."""

import json

import numpy as np
import pytest
from helpers import RATE, in_turn, json_rows, load, pitch_of, plan_of, save, table, wer
from hypothesis import given
from hypothesis import strategies as st

from voiceveil.listen.lanes import Lane
from voiceveil.listen.proofread import proofread
from voiceveil.media.read import Tape
from voiceveil.plan import ALL, Edit, Passage
from voiceveil.units import ignore
from voiceveil.words.lists import Lists
from voiceveil.words.passages import as_output_says

SAID = "My neighbour Margaret is the only baker in the village."


@pytest.fixture(scope="module")
def speech(say):
    return say(SAID)


@pytest.fixture
def veiled(run, hear, tmp_path):
    """The output's text, and what is heard in it."""

    def veiled(samples, text, *options):
        save(tmp_path / "in" / "a.wav", samples)
        (tmp_path / "in" / "metadata.csv").write_text(f'file_name,text\na.wav,"{text}"')
        assert run(tmp_path / "in", "-o", tmp_path / "out", *options).exit_code == 0
        (row,) = table(tmp_path / "out" / "metadata.csv")
        return row["text"], hear(load(tmp_path / "out" / row["file_name"]))

    return veiled


@pytest.mark.parametrize(
    "written",
    [
        SAID,
        SAID.upper().rstrip("."),
        "My neighbour is the only baker in the village.",
        "My neighbour [NAME] is the only baker in the village.",
        "Jane Whitfield: My neighbour, a friend, is the only baker in the village. [Jane laughs]",
        "The weather in Leeds was dreadful on the day when Jane came home.",
    ],
)
def test_a_spoken_name_goes_however_the_transcript_was_tidied_and_the_text_is_what_is_said(written, veiled, speech):
    text, heard = veiled(speech, written)
    assert not [name for name in ("margaret", "jane", "leeds", "name") if name in f"{text} {heard}".lower()]
    assert len(text.split()) == len(SAID.split())
    assert wer(text, heard.replace("neighbor", "neighbour" if "neighbour" in text.lower() else "neighbor")) <= 0.1
    assert text.isupper() == written.isupper()


def test_a_name_that_only_the_transcript_gives_away_goes(veiled, say):
    speech = say("We will bring the old table to the shed tomorrow.")
    assert "table" in veiled(speech, "We will bring the old table to the shed tomorrow.")[1]
    text, heard = veiled(speech, "We will bring the old Mr Tabel to the shed tomorrow.")
    assert "tab" not in f"{text} {heard}".lower()
    assert heard.endswith("to the shed tomorrow")


def test_a_name_that_was_tidied_away_or_swapped_stays_in_the_plan_for_the_rest_of_the_run_to_find(pipeline, speech):
    plan = pipeline.models.scribe(lane := Lane.of(speech), ignore, True)
    for written in (SAID.replace("Margaret", other) for other in ("", "P1", "Martha", "the participant")):
        best, _ = proofread(
            lane, plan, [Passage(written)], pipeline.models.listener.scores, pipeline.models.workers, ignore
        )
        assert "Margaret" in [word.text for word in best.words]


def test_a_dispute_is_settled_without_hearing_its_chunk_again(pipeline, speech, tmp_path, monkeypatch):
    scribe, heard = pipeline.models.scribe, []
    monkeypatch.setattr(scribe, "scores", lambda clip, real=scribe.scores: heard.append(len(clip)) or real(clip))
    monkeypatch.setattr(pipeline.models.listener, "scores", None)
    passage = Passage(SAID.replace("baker", "astronomer"))
    plans = pipeline.draft(Tape(save(tmp_path / "a.wav", speech)), Lists(), passages=[passage])
    assert len(heard) == 1 and "baker" in [word.text for word in plans[ALL].words]


def test_a_silenced_identifier_leaves_no_word_and_kept_words_leave_the_text_alone(veiled, speech):
    assert veiled(speech, SAID, "--words", "silence")[0] == SAID.replace(" Margaret", "")
    assert veiled(speech, "As  written [sic]", "--words", "keep")[0] == "As  written [sic]"


def test_segments_give_the_speakers_and_each_gets_its_own_words(run, say, tmp_path):
    texts = ["Please tell me who you are.", "My name is Margaret Whitfield.", "Thank you, Margaret, that is all."]
    sound, places = in_turn(*(say(text, speaker) for text, speaker in zip(texts, (1, 3, 1), strict=True)))
    save(tmp_path / "call.wav", sound)
    rows = [
        {
            "audio_filepath": "call.wav",
            "offset": p.start / RATE,
            "duration": (p.stop - p.start) / RATE,
            "text": t,
            "speaker": s,
        }
        for p, t, s in zip(places, texts, "aba", strict=True)
    ]
    (tmp_path / "in.json").write_text("\n".join(map(json.dumps, rows)))
    assert "in 2 new voices" in run(tmp_path / "in.json", "-o", tmp_path / "out").stdout
    first, second, third = json_rows(tmp_path / "out" / "manifest.json")
    name = second["text"].split()[3]
    assert (first["text"], third["text"]) == (texts[0], texts[2].replace("Margaret", name))
    assert "Whitfield" not in second["text"]
    pitches = np.log([pitch_of(load(tmp_path / "out" / first["audio_filepath"])[place]) for place in places])
    assert abs(pitches[0] - pitches[2]) < abs(pitches[0] - pitches[1])


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("ASK JO NOW", "ASK AMY COLE NOW"),
        ("ask jo now", "ask amy cole now"),
        ("Ask Jo -- now!", "Ask Amy Cole, now!"),
        ("Interviewer Smith: ask <unk> now.", "ask Amy Cole, now."),
    ],
)
def test_the_text_is_spelled_like_its_source(written, wanted):
    plan = plan_of("Ask Jo, now.").with_edits([Edit(1, 2, "person", "Jo,", "Amy Cole,")])
    assert as_output_says(Passage(written), {ALL: plan}) == wanted


_WORDS = st.lists(st.sampled_from(["the", "cat", "sat", "Jo", "[x]", "--"]), max_size=12).map(" ".join)


@given(heard=_WORDS, passages=st.lists(st.tuples(_WORDS, st.integers(0, 14), st.integers(0, 5)), max_size=3))
def test_any_transcript_leaves_words_in_order_and_loses_none_that_was_heard(heard, passages, pipeline):
    plan, given = plan_of(heard), [Passage(text, start, start + length) for text, start, length in passages]
    best, written = proofread(Lane.of(np.zeros(RATE, np.float32)), plan, given, None, pipeline.models.workers, ignore)
    assert len(best.words) == len(plan.words)
    assert [word.middle for word in best.words] == sorted(word.middle for word in best.words)
    assert all(0 <= word.start <= word.end <= plan.seconds for word in [*best.words, *written.words])
