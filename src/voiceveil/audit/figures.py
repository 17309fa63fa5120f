"""From an attack's scores to the figures that are reported."""

from collections.abc import Iterator, Sequence

import numpy as np

from voiceveil.audit import metrics
from voiceveil.audit.findings import Attack, Cue, Exposed
from voiceveil.audit.threats import Result
from voiceveil.audit.trials import Cohort, Panel, targets
from voiceveil.units import Floats, Ints, Mask

_CUES: dict[str, Cue] = {"prosody": "prosody", "rhythm": "prosody", "text": "words"}
_MOST_EXPOSED = 5
_LEAST_CROWD = 4  # speakers to single one out of


def percent(share: float | np.floating) -> float:
    return round(100 * float(share), 2)


def _by_speaker(speakers: Ints) -> dict[int, Ints]:
    return {who: np.flatnonzero(speakers == who) for who in np.unique(speakers).tolist()}


def _linked(panel: Panel, table: Floats, listed: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """With one enrolment per speaker at a time: whether each test's own ranks first, and among how many."""
    rows = list(_by_speaker(panel.enrolled).values())
    for turn in range(max(map(len, rows))):
        chosen = [own[turn % len(own)] for own in rows]
        place = np.ix_(chosen, panel.target[chosen].any(0))
        candidates = panel.tried[place] | (not listed)
        truth = panel.target[place].argmax(0)
        yield metrics.ranked_first(np.where(candidates, table[place], -np.inf), truth), candidates.sum(0)


def _disjoint(panel: Panel, columns: Ints) -> list[int]:
    found, used = [], set[int]()
    for column in columns.tolist():
        if used.isdisjoint(own := panel.tests[column].tolist()):
            found.append(column)
            used.update(own)
    return found


def _singled(panel: Panel, table: Floats) -> Iterator[Mask]:
    """Each of a speaker's tests in turn, with their others for calibration. Those must share no utterance."""
    columns = {who: _disjoint(panel, own) for who, own in _by_speaker(panel.tested).items()}
    each = max(2, int(np.median(list(map(len, columns.values())))))
    if len(crowd := {who: own[:each] for who, own in columns.items() if len(own) >= each}) >= _LEAST_CROWD:
        scores = table[np.isin(panel.enrolled, list(crowd))][:, list(crowd.values())]
        for turn in range(min(each, 8)) if len(scores) else ():
            yield metrics.singled_out(scores[..., turn], np.delete(scores, turn, axis=2))


def _attack(result: Result, cohort: Cohort, tried: int) -> Attack:
    scores, genders = result.scores(), np.array(cohort.genders)
    first, among = map(
        np.concatenate, zip(*(o for own in result.tables for o in _linked(*own, cohort.listed)), strict=True)
    )
    singled = [own for panel, table in result.tables for own in _singled(panel, table)]
    parts = {gender: scores.only(genders[scores.tested] == gender) for gender in "fm"}
    low, high = metrics.eer_interval(scores)
    return Attack(
        result.attacker,
        result.threat,
        result.size,
        percent(metrics.eer(scores)),
        (percent(low), percent(high)),
        round(metrics.min_cllr(scores), 3),
        percent(first.mean()),
        percent(np.mean(1 / among)),
        percent(np.concatenate(singled).mean()) if singled else None,
        {gender: percent(metrics.eer(own)) for gender, own in parts.items() if own.decidable},
        float(f"{min(1, tried * metrics.p_value(scores)):.2g}"),
        list(dict.fromkeys(_CUES.get(cue, "voice") for cue in result.cues)),
        targets(panel for panel, _ in result.tables),
        int(scores.target.sum()),
        int(np.sum(~scores.target)),
    )


def attacks(results: Sequence[Result], cohort: Cohort) -> list[Attack]:
    """Each p-value is multiplied by the number of attacks, after Bonferroni. Controls are no attacks."""
    tried = sum(result.threat != "control" for result in results)
    return [_attack(result, cohort, 1 if result.threat == "control" else tried) for result in results]


def most_exposed(result: Result) -> list[Exposed]:
    """Each speaker's own trials against all in which they are the impostor or are taken for."""
    scores, found = result.scores(), []
    for who in np.unique(scores.tested[scores.target]).tolist():
        if (own := scores.only((scores.tested == who) | (scores.enrolled == who))).decidable:
            found.append(Exposed(who + 1, percent(metrics.eer(own))))
    return sorted(found, key=lambda own: own.eer)[:_MOST_EXPOSED]


def content_eer(results: Sequence[Result], holding: Mask) -> float | None:
    """The lowest of the text attacker's, on single utterances that held an identifier."""
    chosen = [result for result in results if result.attacker == "text" and result.size == 1]
    scores = [result.scores(lambda panel: holding[np.concatenate(panel.tests)]) for result in chosen]
    return min((percent(metrics.eer(own)) for own in scores if own.decidable), default=None)
