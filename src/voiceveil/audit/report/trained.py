"""The part of a page that `voiceveil utility` adds to: its table, and the radar chart."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from voiceveil.audit.report.html import bullets, table, tag
from voiceveil.audit.report.svg import COLOURS, legend, radar
from voiceveil.audit.trained import rows

OPENING, CLOSING = '<section id="trained">', "</section><!-- trained -->"
# Each spoke's task and figure, and the worst and the best value
_SPOKES = {
    "Trains a recognizer": ("asr", "cer", 100, 0),
    "Trains a synthesizer": ("tts", "wer", 100, 0),
    "Trains on emotion": ("ser", "ua", 0, 100),
}


def _parts(spokes: Mapping[str, Sequence[float]], trained: dict[str, Any] | None) -> Iterator[str]:
    spokes = dict(spokes)
    if trained:
        yield tag("h2", "Can a model still be trained on it?")
        yield tag(
            "p",
            "The same small model was trained from random weights on each corpus, and tested on real speech. "
            "A cell has the mean over the seeds and, in brackets, their range.",
        )
        yield table(("", "Trained on the original", "On the anonymized", "Change"), rows(trained["tasks"]))
        yield bullets(trained["notes"])
        for name, (task, figure, worst, best) in _SPOKES.items():
            if own := trained["tasks"].get(task):
                spokes[name] = [(fmean(values) - worst) / (best - worst) for values in own["figures"][figure].values()]
    if len(spokes) >= 3:
        colours = {"original": COLOURS[7], "anonymized": COLOURS[0]}
        shapes = dict(zip(colours.values(), zip(*spokes.values(), strict=True), strict=True))
        yield f'{legend(colours)}<div class="row">{radar("Further out is better", list(spokes), shapes)}</div>'


def section(spokes: Mapping[str, Sequence[float]], trained: dict[str, Any] | None) -> str:
    """From the audit's own spokes, and what utility.json holds."""
    return "\n".join([OPENING, *_parts(spokes, trained), CLOSING])
