"""An audit's files: audit.json, one page, and the scores. They are meant for sharing."""

import json
import re
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from voiceveil.atomic import replacing
from voiceveil.audit.examine import Examination
from voiceveil.audit.findings import FIGURES, FORMAT, PAGE, SCORES, Judgement
from voiceveil.audit.report.page import page
from voiceveil.audit.report.scores import score_files

_SCORE_FILE = re.compile(r"(trials-|(control|ignorant|\w+-informed)_.+_)\d+\.txt")


def write(folder: Path, examination: Examination, judgement: Judgement) -> dict[str, Any]:
    """Gives what audit.json holds. An earlier audit's files go first, so that none can pass for this one's."""

    def put(name: str, text: str) -> None:
        with replacing(folder / name) as draft:
            draft.write_text(text, encoding="utf-8")

    made = {"format": FORMAT, "voiceveil": version("voiceveil")}
    figures, html = (
        json.dumps(made | asdict(judgement) | asdict(examination.evidence), indent=1),
        page(examination, judgement),
    )
    for path in (folder / PAGE, *(own for own in folder.glob(f"{SCORES}/*") if _SCORE_FILE.fullmatch(own.name))):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        (folder / SCORES).rmdir()
    put(FIGURES, f"{figures}\n")
    for name, text in score_files(examination.results, examination.group.cohort):
        put(f"{SCORES}/{name}", text)
    put(PAGE, html)
    return json.loads(figures)
