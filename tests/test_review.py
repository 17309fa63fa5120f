"""The review server, through its requests. test_page.py has the page."""

import http.client
import io
import json
import shutil
import subprocess
import time
from dataclasses import replace
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
import soundfile
from helpers import COMMAND, in_turn, load, pitch_of, plan_of, save, tone, visible
from hypothesis import given
from hypothesis import strategies as st

import voiceveil
from voiceveil import Settings, planfile
from voiceveil.plan import ALL, Edit, Turn
from voiceveil.planfile import Stored
from voiceveil.review import edits
from voiceveil.review.server import serving
from voiceveil.vault import Vault

ONE, TWO = "1" * 16, "2" * 16


def ask(address, path, body=None, **headers):
    """The status, and the JSON or the bytes."""
    place = urlsplit(address)
    connection = http.client.HTTPConnection(place.netloc)
    data = json.dumps(body) if isinstance(body, dict) else body
    path = path if path.startswith("/") else place.path + path
    connection.request(
        "GET" if body is None else "POST", path, data, {k.replace("_", "-"): v for k, v in headers.items()}
    )
    reply = connection.getresponse()
    return reply.status, json.load(reply) if reply.headers["Content-Type"] == "application/json" else reply.read()


def edit(address, content, action, **more):
    version = ask(address, f"recordings/{content}")[1]["version"]
    return ask(address, f"recordings/{content}/edit", {"action": action, "version": version} | more)[1]


def until(address, condition, content=""):
    while not condition(status := ask(address, f"status?recording={content}")[1]):
        assert "fault" not in status, status
        time.sleep(0.1)
    return status


def planned(vault, content, text, *found):
    """A plan without a recording, in which each word lasts a second."""
    path = Vault.open(vault).folder / "plans" / f"talk-0-{content}.txt"
    planfile.save(path, Stored({ALL: plan_of(text).with_edits(found)}, "talk.wav", content * 4, "scan", "0"))
    return path


def said_instead(path):
    return [(own.text, own.surrogate) for own in planfile.load(path).plans[ALL].edits]


@pytest.fixture
def paths(tmp_path):
    first = "I met Priya Raman in Oakridge and card 4 1 1 1 was hers"
    return (
        planned(tmp_path / "vault", ONE, first, Edit(2, 4, "person", "Priya Raman", "Dana Morgan")),
        planned(tmp_path / "vault", TWO, "Then Priya's bus left Oakridge.", Edit(1, 2, "person", "Priya's", "Dana's")),
    )


@pytest.fixture
def address(paths, tmp_path):
    with serving(tmp_path / "vault") as server:
        yield server.address


def test_only_its_own_page_is_answered(address, paths):
    place, before = urlsplit(address), paths[0].read_bytes()
    assert place.hostname == "127.0.0.1" and ask(address, "")[0] == ask(address, "main.js")[0] == 200
    version = ask(address, f"recordings/{ONE}")[1]["version"]
    silence = f"recordings/{ONE}/edit", {"action": "silence", "version": version, "end": 1}
    for path in ("/", "/recordings", "//", "/%C3%A9/", f"{place.path[:-2]}/recordings", f"/x{place.path}"):
        assert ask(address, path)[0] == 403
    hosts = [{"Host": "example.org"}, {"Host": f"example.org:{place.port}"}, {"Sec_Fetch_Site": "cross-site"}]
    for headers in (*hosts, *({"Origin": own} for own in ("http://example.org", "null", "http://127.0.0.1:1"))):
        assert ask(address, "recordings", **headers)[0] == ask(address, *silence, **headers)[0] == 403
    for path in (
        "../vault.json",
        "%2e%2e/server.py",
        "vault.json",
        "recordings/../before?start=0&end=1",
        "page/main.js",
    ):
        status, reply = ask(address, path)
        assert status in (400, 404) and list(reply) == ["error"]
    assert (
        ask(address, silence[0], b"[")[0] == ask(address, silence[0], {"action": "_save", "version": version})[0] == 400
    )
    assert paths[0].read_bytes() == before


def test_the_address_for_a_command_line_works_once_and_a_vault_has_one_server(tmp_path):
    with serving(tmp_path / "new") as server:
        once = server.one_time_address()
        assert server.token not in once and [ask(once, "")[0] for _ in range(2)] == [303, 403]
        with pytest.raises(voiceveil.UsageError, match="under review"), serving(tmp_path / "new"):
            pass


def test_a_mark_and_a_surrogate_reach_every_recording_and_are_undone(address, paths):
    paths[0].write_text(f"# ask Jo about the card\n{paths[0].read_text()}")
    before = [planfile.load(path) for path in paths]
    marked = edit(address, ONE, "mark", start=5, end=6, kind="place")
    (_, (_, town)), (_, (said, again)) = map(said_instead, paths)
    assert "1 other mention" in marked["told"] and town and (said, again) == ("Oakridge.", f"{town}.")
    assert [planfile.load(path).edited for path in paths] == [True, False] and "# ask Jo" in paths[0].read_text()
    changed = edit(address, ONE, "surrogate", start=2, end=4, text="Kim  Lee")
    assert [said_instead(path)[0][1] for path in paths] == ["Kim Lee", "Kim's"]
    assert "changed since" in ask(address, "undo", {"undo": marked["undo"]})[1]["error"]
    redo = [ask(address, "undo", {"undo": own["undo"]})[1] for own in (changed, marked)]
    assert [planfile.load(path) for path in paths] == before
    ask(address, "undo", redo[1])
    assert said_instead(paths[0])[1] == ("Oakridge", town)


def test_words_are_kept_corrected_and_silenced_and_a_card_number_is_not_stored(address, paths, tmp_path):
    edit(address, ONE, "mark", start=8, end=12, kind="card")
    assert said_instead(paths[0])[1][0] == "" and b"4 1 1 1" not in b"".join(visible(tmp_path / "vault").values())
    assert "marked" in edit(address, TWO, "correct", start=0, end=1, text="So Raman -> saw")["told"]
    assert said_instead(paths[1])[0] == ("Raman", "Morgan")
    edit(address, ONE, "keep", start=2, end=4)
    edit(address, ONE, "silence", start=12.2, end=13.9)
    plan = planfile.load(paths[0]).plans[ALL]
    assert [word.text for word in plan.words[2:4]] == ["Priya", "Raman"] and plan.edits[-1] == Edit(
        12, 14, "misc", "was hers", ""
    )


def test_an_ordinary_word_goes_everywhere_and_a_neighbour_is_never_kept_by_accident(address, paths, tmp_path):
    path = planned(tmp_path / "vault", "3" * 16, "the bus came. Will you take the bus? I will")
    edit(address, TWO, "mark", start=2, end=3, text="night train")
    edit(address, "3" * 16, "mark", start=3, end=4, kind="person", text="Sam")
    assert said_instead(path) == [("bus", "night train"), ("Will", "Sam"), ("bus?", "night train?")]
    assert "error" in edit(address, ONE, "keep", start=1, end=2.1) and edit(address, ONE, "confirm", start=0, end=5)
    assert said_instead(paths[0]) == [("Priya Raman", "Dana Morgan")]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"action": "surrogate", "start": 2, "end": 4, "text": "東京"}, "cannot be pronounced"),
        ({"action": "surrogate", "start": 2, "end": 4, "text": "Alexandra " * 20}, "too long"),
        ({"action": "correct", "end": 1, "text": " "}, "silence it"),
        ({"action": "mark", "start": 99, "end": 100}, "within the recording"),
        ({"action": "mark", "end": 1, "kind": "word"}, "kind has to be"),
        ({"action": "silence", "end": 1, "version": "old"}, "changed since"),
        ({"action": "relabel", "text": "Ann"}, "scan it again"),
    ],
)
def test_a_wrong_edit_says_why_and_changes_nothing(asked, cause, address, paths):
    before = paths[0].read_bytes()
    assert cause in edit(address, ONE, **asked)["error"] and paths[0].read_bytes() == before


def test_a_plan_that_cannot_be_read_is_listed_with_its_line(address, paths):
    paths[1].write_text(paths[1].read_text().replace("word ", "wrod "))
    first, second = ask(address, "recordings")[1]["rows"]
    assert first["identifiers"] == 1 and "line" in second["error"]
    assert "undo" in edit(address, ONE, "mark", start=5, end=6, kind="place")


@given(st.lists(st.tuples(st.floats(0, 12), st.floats(0, 3), st.booleans()), max_size=6))
def test_whatever_is_marked_is_covered_and_the_plan_still_opens(stretches):
    plan = plan_of("a b c d e f g h i j k l m n o")
    for start, length, keep in stretches:
        if keep:
            plan = edits.kept(plan, edits.edits_in(plan, start, start + length), [])
        else:
            plan, made = edits.marked(plan, start, start + length, "misc", "")
            assert made in plan.edits and made.start <= start + 1e-3 and start + length <= made.end + 1e-3
    assert all(first.end <= second.start for first, second in pairwise(plan.edits))
    assert "".join(sorted(" ".join(own.text for own in (*plan.words, *plan.edits)).split())) == "abcdefghijklmno"
    stored = Stored(
        {ALL: plan}, 'a "b".wav', "0", "scan", "0", True, [Turn(0, 1, "Speaker 2"), Turn(1, 2, "p 01")], "0"
    )
    assert planfile.parse(planfile.text_of(stored), "plan") == replace(stored, notes=[])


def test_a_server_that_is_killed_keeps_every_edit_that_it_confirmed(tmp_path):
    path = planned(tmp_path / "vault", ONE, "word " * 400)
    with subprocess.Popen([*COMMAND, "review", tmp_path / "vault", "--no-browser"], stdout=subprocess.PIPE) as server:
        address = server.stdout.readline().decode().split()[-1]
        for second in range(0, 10, 2):
            version = edit(address, ONE, "silence", start=second, end=second + 1)["transcript"]["version"]
        (last := http.client.HTTPConnection((place := urlsplit(address)).netloc)).connect()
        body = json.dumps({"action": "silence", "version": version, "start": 20, "end": 21})
        last.request("POST", f"{place.path}recordings/{ONE}/edit", body)
        time.sleep(0.01)
        server.kill()
    assert len(said_instead(path)) in (5, 6)
    with serving(tmp_path / "vault") as again:
        assert ask(again.address, "recordings")[1]["rows"][0]["identifiers"] >= 5


def test_speakers_are_heard_rerolled_and_merged_and_the_output_follows(loaded, pipeline, talk, tmp_path, monkeypatch):
    vault, source, speak, voices = (
        shutil.copytree(talk.vault, tmp_path / "vault"),
        talk.source,
        type(pipeline).speak,
        [],
    )
    monkeypatch.setattr(type(pipeline), "speak", lambda *given: voices.append(given[3].pitch) or speak(*given))

    def previewed(turn):
        start, end = talk.places[turn].start / 16000, talk.places[turn].stop / 16000
        sound = soundfile.read(io.BytesIO(ask(address, f"recordings/{content}/after?start={start}&end={end}")[1]))[0]
        assert pitch_of(sound.astype("float32")) == pytest.approx(voices[-1], rel=0.15)
        return voices[-1]

    def rendered():
        voices.clear()
        ask(address, "render", {"output": str(tmp_path / "out.wav"), "preset": "balanced"})
        assert not until(address, lambda status: not status["busy"])["errors"]
        return list(voices)

    with serving(vault) as server:
        address = server.address
        content = ask(address, "recordings")[1]["rows"][0]["id"]
        until(address, lambda status: status["heard"] == 1, content)
        assert ask(address, f"recordings/{content}")[1]["speakers"] == ["Speaker 1", "Speaker 2"]
        before = soundfile.read(io.BytesIO(ask(address, f"recordings/{content}/before?start=1&end=2")[1]))[0]
        assert before == pytest.approx(load(source)[16000:32000], abs=1e-3)
        first = [previewed(0), previewed(1)]
        edit(address, content, "reroll", speaker="Speaker 2")
        assert previewed(0) == first[0] and (rolled := previewed(1)) != first[1]
        assert rendered() == [first[0], rolled] and abs(rolled / first[0] - 1) > 0.12
        for speaker in ("Speaker 1", "Speaker 2"):
            merged = edit(address, content, "relabel", speaker=speaker, text="Ann")
        assert merged["transcript"]["speakers"] == ["ann"] and until(address, bool)["outdated"]
        assert [previewed(1)] == rendered() != [first[0]]
    assert voiceveil.forget(vault, "ann", lambda found: True).outputs == [tmp_path / "out.wav"]
    assert not [*vault.glob("audit/*/*"), *vault.glob("plans/*")]


def test_a_dropped_file_is_scanned_gains_the_vaults_names_and_can_be_forgotten(loaded, say, address, tmp_path):
    assert "not audio" in ask(address, "drop?name=metadata.csv", b"file_name\n../x.wav")[1]["error"]
    sound = save(tmp_path / "a.wav", in_turn(say("Yesterday Priya called me."), tone(0))[0]).read_bytes()
    ask(address, "drop?name=..%2F..%2Fcall.wav", sound)
    assert not until(address, lambda status: not status["busy"])["errors"]
    ((copy,), (plan,)) = (list((tmp_path / "vault").glob(own)) for own in ("recordings/*", "plans/*call*"))
    assert copy.read_bytes() == sound and [own[1] for own in said_instead(plan)] == ["Dana"]
    ask(address, "drop?name=again.wav", sound)
    assert "already" in until(address, lambda status: not status["busy"])["errors"][0]
    with pytest.raises(voiceveil.UsageError, match="in use"):
        voiceveil.forget(tmp_path / "vault", copy)


def test_a_rendering_repeats_the_last_run_into_each_output(loaded, talk, tmp_path, monkeypatch):
    vault, runs = shutil.copytree(talk.vault, tmp_path / "vault"), []
    monkeypatch.setattr("voiceveil.jobs.run._Run.speak", lambda run, _: runs.append((run._to.output, run._settings)))
    asked = ("a", {"fast": True}), ("a", {"preset": "private"}), ("b", {"words": "tone"}), ("c", {"words": "keep"})
    for name, options in asked:
        voiceveil.anonymize(talk.source, tmp_path / name, Settings(vault=vault, **options))
    voiceveil.scan(talk.source, Settings(vault=vault))
    with serving(vault) as server:
        outlook = ask(server.address, "render")[1]
        assert [own["options"] for own in outlook["again"]] == ["--preset private", "--words tone"]
        ask(server.address, "render", {})
        until(server.address, lambda status: not status["busy"])
    assert runs[4:] == runs[1:3] and not outlook["new"]
