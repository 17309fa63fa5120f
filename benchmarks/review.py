"""The review page with an hour of real speech: `python -m benchmarks.review SET --work DIR`.

Some minutes of two of SET's readers are scanned, and that sound and its plan are repeated to fill the hour.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from statistics import median

import numpy as np
import soundfile

import voiceveil
from benchmarks.browser import chromium
from benchmarks.sets import rows_of
from voiceveil import Settings, planfile
from voiceveil.jobs.inputs import list_inputs
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.requests import remember
from voiceveil.jobs.shelf import Shelf
from voiceveil.jobs.sources import find_sources
from voiceveil.media.read import read
from voiceveil.plan import ALL, Plan
from voiceveil.review.server import serving
from voiceveil.units import LISTEN_RATE

_TURNS, _SECONDS = 24, 3600
_SCROLL = """async () => {
    const box = document.querySelector("#transcript"), times = [];
    for (let n = 0; n < 300; n++, box.scrollTop += 60) times.push(await new Promise(requestAnimationFrame));
    return times.slice(1).map((own, n) => own - times[n]);
}"""


def prepare(folder: Path, work: Path) -> None:
    rows = rows_of(folder)
    readers = [next(row["speaker"] for row in rows if row["gender"] == gender) for gender in "fm"]
    turns = chain(*zip(*([row for row in rows if row["speaker"] == own] for own in readers), strict=False))
    sound = np.concatenate([read(folder / row["file_name"]).samples for row in islice(turns, _TURNS)])
    seconds, short, long = len(sound) / LISTEN_RATE, work / "reading.flac", work / "the whole hour.flac"
    work.mkdir(parents=True, exist_ok=True)
    soundfile.write(short, sound, LISTEN_RATE)
    soundfile.write(long, np.tile(sound, count := int(_SECONDS // seconds) + 1), LISTEN_RATE)
    stored = planfile.load(voiceveil.scan(short, Settings(vault=work / "vault")).outputs[short])
    words, edits = (
        [replace(one, start=one.start + n * seconds, end=one.end + n * seconds) for n in range(count) for one in own]
        for own in (stored.plans[ALL].words, stored.plans[ALL].edits)
    )
    with closing(Ledger(work / "vault")) as ledger:
        (source,), _ = find_sources(list_inputs([long]), ledger, ())
        plans = {ALL: Plan(count * seconds, words, edits)}  # type: ignore[arg-type]
        Shelf(work / "vault").put(source, replace(stored, plans=plans, digest=source.digest))
        remember(ledger, [long], None, Settings(), [(source, None, None)])


def timed(act: Callable[[], object]) -> float:
    began = time.monotonic()
    act()
    return round(time.monotonic() - began, 2)


def main(args: argparse.Namespace) -> None:
    if not (args.work / "vault").exists():
        prepare(args.set, args.work)
    with serving(args.work / "vault") as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(600_000)

        def opened(place: int, name: str) -> None:
            page.locator("#recordings button").nth(place).click()
            page.wait_for_function(f"() => document.querySelectorAll('#transcript p').length {name}")
            page.evaluate("() => new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")

        def previewed() -> None:
            with page.expect_response("**/after?*") as reply:
                page.keyboard.press("a")
            reply.value.body()

        def previews() -> list[float]:
            found = []
            for number in range(10):
                page.locator("#transcript p > span").nth(17 + 931 * number).click()
                found.append(timed(previewed))
                page.wait_for_timeout(2000)  # as if to listen, while the hearing goes on
            return found

        page.goto(server.address)
        page.locator("#speakers li").first.wait_for()
        print(
            "opens in",
            timed(lambda: opened(1, "> 100")),
            "s, with",
            page.locator("#transcript p > span").count(),
            "words",
        )
        print("previews at once:", previews())
        print("speakers after another", timed(page.locator("#speakers li").first.wait_for), "s")
        print("previews then:", previews())
        gaps = page.evaluate(_SCROLL)
        print(f"scrolling, ms a frame: median {median(gaps):.0f}, 99th percentile {np.quantile(gaps, 0.99):.0f}")
        for key, told in ("s", "Silenced"), ("z", "Undone"):
            page.keyboard.press(key)
            print(told, "in", timed(page.locator("#told", has_text=told).wait_for), "s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    main(parser.parse_args())
