"""The review page in headless Chromium. Set CHROMIUM to its path if it is not on the PATH."""

import base64
import shutil

import pytest
from helpers import load, plan_of, wer
from playwright.sync_api import expect

from benchmarks.browser import chromium
from voiceveil import planfile
from voiceveil.plan import ALL, Edit, Turn, Word
from voiceveil.planfile import Stored
from voiceveil.review.server import serving
from voiceveil.vault import Vault

expect.set_options(timeout=60_000)
HOSTILE = '<img/src=x/onerror=document.title="run">', "</span><script>document.title='run'</script>"


@pytest.fixture(scope="module")
def browser():
    try:
        with chromium() as started:
            yield started
    except FileNotFoundError as error:
        pytest.skip(str(error))


@pytest.fixture
def tab(browser):
    """Opens pages. None may have a fault in its script, or ask anything of another address."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []

    def tab(address):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda own: own.url.startswith((address, "blob:", "data:")) or faults.append(own.url))
        page.goto(address)
        expect(page.locator("#transcript p").first).to_be_visible()
        return page

    yield tab
    context.close()
    assert not faults


def word(page, text):
    return page.locator("#transcript p > span", has_text=text).first


def saved(page, told):
    expect(page.locator("#told")).to_contain_text(told)


@pytest.fixture
def written(tmp_path):
    """A plan without a recording."""
    path, plan = (
        Vault.open(tmp_path / "vault").folder / "plans" / f"<b>talk-0-{'1' * 16}.txt",
        plan_of("We met at the old mill."),
    )
    plan.words.extend([Word(HOSTILE[0], 6, 7, False), Word("then", 8, 9)])
    plans = {ALL: type(plan)(12, plan.words, [Edit(10, 11, "person", HOSTILE[1], "<i>Jo</i>")])}
    planfile.save(path, Stored(plans, "talk.wav", "1" * 64, "scan", "0", turns=[Turn(0, 12, HOSTILE[0])]))
    return path


def test_a_missed_word_and_a_new_surrogate_are_in_the_rendered_sound(tab, loaded, talk, hear, tmp_path):
    with serving(shutil.copytree(talk.vault, tmp_path / "vault")) as server:
        page = tab(server.address)
        expect(page.locator("#speakers li")).to_have_count(2)
        with page.expect_response("**/before?*") as reply:
            word(page, "midwife").click()
        assert reply.value.ok
        page.get_by_role("button", name="Mark").click()
        page.get_by_label("What it is").select_option("misc")
        page.get_by_label("What is said instead").fill("teacher")
        page.keyboard.press("Enter")
        saved(page, "Marked")
        page.locator("#identifiers button", has_text="Margaret").click()
        page.keyboard.press("e")
        page.keyboard.type("Jennifer\n")
        saved(page, "Changed 2 mentions")
        with page.expect_response("**/after?*") as reply:
            page.keyboard.press("a")
        page.wait_for_function("() => document.querySelector('audio').played.length")
        page.get_by_role("button", name="Render").click()
        page.get_by_label("The folder").fill(str(tmp_path / "out"))
        page.keyboard.press("Enter")
        expect(page.locator("#job")).to_contain_text("Wrote 1 recording")

        data = base64.b64encode(talk.source.read_bytes()).decode()
        files = "data => { const own = new DataTransfer(); own.items.add(new File([Uint8Array.from(atob(data), c => c.charCodeAt(0))], 'b.wav')); return own }"  # noqa: E501
        page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(files, data)})
        expect(page.locator("#job")).to_contain_text("has this recording already")
    (output,) = (tmp_path / "out").iterdir()
    heard = hear(load(output))
    assert heard.count("jennifer") == 2 and "teacher" in heard and "midwife" not in heard and "margaret" not in heard
    assert wer(talk.text.replace("Margaret", "Jennifer").replace("midwife", "teacher"), heard) < 0.15


def test_markup_stays_text_and_the_keyboard_and_the_waveform_edit(tab, written, tmp_path):
    def edits():
        return [(own.start, own.end, own.text) for own in planfile.load(written).plans[ALL].edits[:-1]]

    with serving(tmp_path / "vault") as server:
        page = tab(server.address)
        for place, text in (
            ("#transcript", HOSTILE[1]),
            ("#doubts", HOSTILE[0]),
            ("#speakers", "<img"),
            ("#name", "<b>"),
        ):
            expect(page.locator(place)).to_contain_text(text)
        for key in (*["ArrowRight"] * 5, "Shift+ArrowRight", "s"):
            page.keyboard.press(key)
        saved(page, "Silenced")
        assert edits() == [(4, 6, "old mill.")]
        page.keyboard.press("Control+z")
        saved(page, "Undone")
        assert not edits()
        for key in "ne":
            page.keyboard.press(key)
        expect(page.locator("dialog h2")).to_contain_text(HOSTILE[0])
        assert not page.locator("body img, body script, body i").count() and page.title() != "run"
        page.keyboard.type("and\n")
        expect(page.locator("#doubt-count")).to_have_text("0")
        box = page.locator("#detail").bounding_box()
        for second, act in (7.3, page.mouse.down), (7.7, page.mouse.up):
            page.mouse.move(box["x"] + box["width"] * second / 12, box["y"] + 20, steps=3)
            act()
        page.keyboard.press("s")
        saved(page, "Silenced")
        assert edits() == [(pytest.approx(7.05, abs=0.03), pytest.approx(7.95, abs=0.03), "")]
        page.keyboard.press("c")
        expect(page.locator("#progress")).to_contain_text("1 of 1 checked")


def test_no_edit_is_lost_quietly_to_another_tab_or_a_server_that_has_gone(tab, written, tmp_path):
    with serving(tmp_path / "vault") as server:
        first, second = tab(server.address), tab(server.address)
        for page, text in (first, "met"), (second, "mill"):
            word(page, text).click()
            page.keyboard.press("e")
        first.keyboard.type("sat\n")
        saved(first, "Corrected")
        second.keyboard.type("hill.\n")
        expect(second.locator("dialog .error")).to_contain_text("Not saved")
        second.keyboard.press("Enter")
        for page in (first, second):
            expect(page.locator("#transcript")).to_contain_text("We sat at the old hill.")
    first.keyboard.press("s")
    expect(first.locator("#alarm")).to_contain_text("Not saved: the server does not answer")
