"""The page's charts: EER against speech, DET curves, maps of the speakers, and the radar's spokes."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from torch.nn import functional as F

from voiceveil.audit.examine import Examination, Group
from voiceveil.audit.findings import Attack, Cue, Evidence, Threat
from voiceveil.audit.metrics import errors
from voiceveil.audit.report.svg import COLOURS, Axis, Line, legend, plot, scatter
from voiceveil.audit.verdict import CUES

_KINDS: dict[str, set[Cue] | None] = {name: {cue} for cue, name in CUES.items()} | {"strongest of all": None}
_KIND_COLOURS = dict(zip(_KINDS, (*COLOURS[:3], COLOURS[6]), strict=True))
_MAPPED, _MAP_STEPS = 20, 400  # utterances of a speaker


def _row(figures: Sequence[str]) -> str:
    return f'<div class="row">{"".join(figures)}</div>'


def eer_against_speech(evidence: Evidence) -> str:
    def line(attacks: list[Attack], colour: str) -> Line:
        best = {own.utterances: own.eer for own in sorted(attacks, key=lambda own: own.strength)}
        return Line(sorted(best), [best[size] for size in sorted(best)], colour, True)

    sizes = sorted({own.utterances for own in evidence.attacks})
    across, up = Axis("Utterances heard", sizes if sizes[1:] else [0, 1, 2]), Axis("EER, %", range(0, 61, 10))
    figures = []
    for threat in get_args(Threat):
        own = [attack for attack in evidence.attacks if attack.threat == threat]
        kinds = {name: [a for a in own if not cues or cues == set(a.cues)] for name, cues in reversed(_KINDS.items())}
        lines = [line(attacks, _KIND_COLOURS[name]) for name, attacks in kinds.items() if attacks]
        figures.append(plot(threat.capitalize(), across, up, lines, Line([0, 99], [50, 50], "")))
    return legend(_KIND_COLOURS) + _row(figures)


def det_curves(examination: Examination) -> str:
    """Of each threat's strongest attack, with the least speech and with the most."""
    pairs = list(zip(examination.evidence.attacks, examination.results, strict=True))
    colours, figures = dict(zip(get_args(Threat), COLOURS[::-1][:1] + COLOURS[3:6], strict=True)), []
    ticks, sizes = (0.5, 2, 5, 20, 50, 80, 95), [attack.utterances for attack, _ in pairs]
    across, up = (Axis(name, ticks, lambda rate: ndtri(rate / 100)) for name in ("False alarms, %", "Misses, %"))
    for size in sorted({min(sizes), max(sizes)}):
        lines = []
        for threat, colour in colours.items():
            if own := [pair for pair in pairs if (pair[0].threat, pair[0].utterances) == (threat, size)]:
                missed, accepted = errors(max(own, key=lambda pair: pair[0].strength)[1].scores())
                chosen = np.linspace(0, len(missed) - 1, 600).astype(int)
                lines.append(Line(100 * accepted[chosen], 100 * missed[chosen], colour))
        figures.append(plot(f"Utterances heard: {size}", across, up, lines, Line([5, 95], [95, 5], "")))
    return legend(colours) + _row(figures)


def _laid_out(cosines: NDArray) -> NDArray:
    """t-SNE, with neighbours weighted by their rank in place of a perplexity."""
    near = np.exp(-(-cosines).argsort(1).argsort(1) / 6) * (1 - np.eye(len(cosines)))
    wanted, places = (near + near.T) / (2 * near.sum()), np.random.default_rng(0).normal(0, 0.01, (len(near), 2))
    speed = np.zeros_like(places)
    for step in range(_MAP_STEPS):
        apart = places[:, None] - places
        close = 1 / (1 + np.square(apart).sum(2)) - np.eye(len(near))
        pull = ((4 if step < _MAP_STEPS // 4 else 1) * wanted - close / close.sum()) * close
        speed = 0.7 * speed - len(near) / 2 * (pull[..., None] * apart).sum(1)
        places = places + speed
    return places


def speaker_maps(group: Group) -> str:
    speakers = group.cohort.speakers
    talkative = np.argsort(-np.bincount(speakers), kind="stable")[: len(COLOURS)]
    rows = [own[:: -(-len(own) // _MAPPED)] for own in (np.flatnonzero(speakers == who) for who in talkative)]
    groups, figures = np.repeat(range(len(rows)), list(map(len, rows))), []
    for title, view in ("Before", group.before), ("After", group.after):
        voices = F.normalize(view.singles("voice")[np.concatenate(rows).tolist()])
        figures.append(scatter(title, _laid_out((voices @ voices.T).numpy()), groups))
    return _row(figures)


def radar_of(evidence: Evidence) -> dict[str, list[float]]:
    """The spokes of F3-VA's chart, before and after, from 0 to 1. One that lacks either figure is left out."""

    def eers(*cues: Cue) -> list[float | None]:
        sides = evidence.strongest("control", cues=set(cues)), evidence.strongest(cues=set(cues))
        return [50 - abs(own.eer - 50) if own else None for own in sides]

    own = evidence.utility
    spokes: dict[str, tuple[Sequence[float | None], float, float]] = {  # each with its worst and its best
        "Voice privacy": (eers("voice", "prosody"), 0, 50),
        "Word privacy": (eers("words"), 0, 50),
        "Words heard": ((own.wer.original or 0, own.wer.anonymized), 50, 0),
        "Sound": ((own.mos.original, own.mos.anonymized), 1, 4),
        "Melody": ((1, own.pitch_correlation), 0, 1),
        "Distinct voices": ((0, own.distinctiveness), -15, 0),
        "Emotion": ((own.emotion_uar.original, own.emotion_uar.anonymized), 0, 100),
    }
    return {
        name: ((np.array(both) - low) / (high - low)).clip(0, 1).round(3).tolist()
        for name, (both, low, high) in spokes.items()
        if None not in both
    }
