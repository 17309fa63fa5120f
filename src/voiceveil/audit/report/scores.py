"""Trials and scores as VoicePrivacy writes them: `speaker utterance target` and `speaker utterance score`."""

from collections.abc import Iterator

import numpy as np

from voiceveil.audit.threats import Result
from voiceveil.audit.trials import Cohort


def _trials(result: Result, cohort: Cohort) -> Iterator[str]:
    """Sets are known by their speaker's number and their own. A given list keeps its ids."""
    enrolments = tests = 0
    for panel, _ in result.tables:
        for row, column in zip(*np.nonzero(panel.tried), strict=True):
            if cohort.listed and result.size == 1:
                yield f"{cohort.names[panel.enrolled[row]]} {cohort.labels[panel.tests[column][0]].id}"
            else:
                enrolment = f"s{panel.enrolled[row] + 1}-e{enrolments + row + 1}"
                yield f"{enrolment} s{panel.tested[column] + 1}-t{tests + column + 1}"
        enrolments, tests = enrolments + len(panel.enrolments), tests + len(panel.tests)


def score_files(results: list[Result], cohort: Cohort) -> Iterator[tuple[str, str]]:
    """The name and text of each."""
    pairs = dict[int, list[str]]()
    for result in results:
        scores = result.scores()
        if result.size not in pairs:
            pairs[result.size] = list(_trials(result, cohort))
            lines = zip(pairs[result.size], np.where(scores.target, "target", "nontarget").tolist(), strict=True)
            yield f"trials-{result.size}.txt", "".join(f"{pair} {verdict}\n" for pair, verdict in lines)
        lines = zip(pairs[result.size], scores.values.tolist(), strict=True)
        yield f"{result.threat}_{result.attacker}_{result.size}.txt", "".join(f"{a} {b:.5f}\n" for a, b in lines)
