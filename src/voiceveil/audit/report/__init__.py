"""A report's files: the figures, a page, and the scores. They are meant for sharing."""

import json
import re
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from voiceveil.atomic import replacing
from voiceveil.audit.examine import Examination
from voiceveil.audit.findings import FIGURES, FORMAT, PAGE, SCORES, TRAINED, TRAINED_PAGE, Judgement
from voiceveil.audit.report.charts import radar_of
from voiceveil.audit.report.html import document
from voiceveil.audit.report.page import page
from voiceveil.audit.report.scores import score_files
from voiceveil.audit.report.trained import CLOSING, OPENING, section
from voiceveil.audit.trained import cautions

_SCORE_FILE = re.compile(r"(trials-|(control|ignorant|\w+-informed)_.+_)\d+\.txt")


def _put(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _heading(outputs: str) -> dict[str, Any]:
    return {"format": FORMAT, "voiceveil": version("voiceveil"), "outputs": outputs}


def _earlier(path: Path, outputs: str) -> dict[str, Any] | None:
    """The other command's figures, if they are of the same outputs."""
    with suppress(OSError, ValueError, AttributeError):
        if (found := json.loads(path.read_bytes())).get("outputs") == outputs:
            return found
    return None


def write(folder: Path, examination: Examination, judgement: Judgement, outputs: str) -> dict[str, Any]:
    """Gives what audit.json holds. An earlier audit's files go first, so that none can pass for this one's."""
    spokes = radar_of(examination.evidence)
    figures = json.dumps(
        _heading(outputs) | asdict(judgement) | asdict(examination.evidence) | {"radar": spokes}, indent=1
    )
    html = page(examination, judgement, section(spokes, _earlier(folder / TRAINED, outputs)))
    for path in (folder / PAGE, *(own for own in folder.glob(f"{SCORES}/*") if _SCORE_FILE.fullmatch(own.name))):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        (folder / SCORES).rmdir()
    _put(folder / FIGURES, f"{figures}\n")
    for name, text in score_files(examination.results, examination.group.cohort):
        _put(folder / SCORES / name, text)
    _put(folder / PAGE, html)
    return json.loads(figures)


def write_trained(folder: Path, tasks: dict[str, Any], notes: list[str], outputs: str) -> tuple[dict[str, Any], Path]:
    """Gives what utility.json holds, and the page to read: that of an audit of the same outputs, if it is there."""
    figures = _heading(outputs) | {"tasks": tasks, "notes": [*cautions(tasks), *notes]}
    _put(folder / TRAINED, f"{json.dumps(figures, indent=1)}\n")
    _put(folder / TRAINED_PAGE, document("Utility for training", [section({}, figures)]))
    if not (audit := _earlier(folder / FIGURES, outputs)) or not (folder / PAGE).is_file():
        return figures, folder / TRAINED_PAGE
    html = (folder / PAGE).read_text(encoding="utf-8")
    _put(folder / PAGE, html.partition(OPENING)[0] + section(audit["radar"], figures) + html.partition(CLOSING)[2])
    return figures, folder / PAGE
