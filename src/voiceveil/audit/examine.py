"""A whole audit, from what was heard to the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from voiceveil.audit import figures
from voiceveil.audit.corpus import Corpus, Take
from voiceveil.audit.findings import Audible, Change, Evidence
from voiceveil.audit.lineup import ranks
from voiceveil.audit.metrics import eer, p_value
from voiceveil.audit.threats import Result, attack
from voiceveil.audit.training import Lesson, Method
from voiceveil.audit.trials import Cohort, Trials
from voiceveil.audit.utility import utility
from voiceveil.audit.views import Frozen, View
from voiceveil.workers import one_core

_SHORTEST = 1.0  # seconds. Less speech than this would only weaken an attack.
# Outputs of one speaker are taken to share a pseudo-voice if they link this well, unless they can be traced as well.
_LINKED, _TRACED, _SURE = 0.25, 0.3, 0.001  # two EERs, and a p-value
_APART = {
    "recordings": "Too few speakers have two sessions, so the two sides of a trial are different recordings that may "
    "share a microphone or a topic. Attacks can then look stronger than they are. Give a session column if you can.",
    "utterances": "Too few speakers have two recordings, so the two sides of a trial come from the same one, with its "
    "microphone and topic. Attacks can then look stronger than they are.",
}
_SHARED = (
    "Each speaker's outputs share a voice, so they link to each other by design. That is reported apart, as linkage, "
    "and is no leak of who the person is. For want of a second rendering, the semi-informed attacker enrols on the "
    "originals, and of the lazy-informed ones only the text attacker counts."
)


@dataclass(frozen=True, eq=False)
class Group:
    """Labelled utterances, in each rendering."""

    takes: list[Take]
    cohort: Cohort
    before: View
    after: View
    second: View

    @classmethod
    def of(cls, takes: Sequence[Take], frozen: Frozen) -> Group:
        listed = any(take.labels.trials for take in takes)
        own = [take for take in takes if take.labels.speaker and (listed or take.end - take.start >= _SHORTEST)]
        before, after = View([take.before for take in own], frozen), View([take.after for take in own], frozen)
        seconds = [take.second or take.after for take in own] if any(take.second for take in own) else None
        return cls(own, Cohort.of([t.labels for t in own]), before, after, View(seconds, frozen) if seconds else after)


@dataclass(frozen=True, eq=False)
class Examination:
    evidence: Evidence
    group: Group
    results: list[Result]  # for each of the evidence's attacks


def _attacked(
    names: Sequence[str], group: Group, trials: Trials, school: Group, shared: bool, method: Method
) -> list[Result]:
    before, after, cohort = group.before, group.after, group.cohort
    plain = Lesson(school.cohort, (school.before, school.before), False, method)
    informed = Lesson(school.cohort, (school.before if shared else school.second, school.after), True, method, plain)
    threats = {"control": (before, before), "ignorant": (before, after), "lazy-informed": (group.second, after)}
    return [
        *attack(names, cohort, trials, plain, threats),  # type: ignore[arg-type]
        *attack(names, cohort, trials, informed, {"semi-informed": (before if shared else group.second, after)}),
    ]


def _share_a_voice(group: Group, trials: Trials, school: Group) -> bool:
    """A voice that is only disguised can be traced to the original, which a pseudo-voice cannot."""
    single = replace(trials, panels={1: trials.panels[1]})
    scores = {own.threat: own.scores() for own in _attacked(["frames"], group, single, school, True, Method())}
    traced = (eer(own) < _TRACED and p_value(own) < _SURE for own in (scores["ignorant"], scores["semi-informed"]))
    return eer(scores["lazy-informed"]) < _LINKED and not any(traced)


@one_core()
def examine(corpus: Corpus, names: Sequence[str], frozen: Frozen, method: Method | None = None) -> Examination:
    takes, group = corpus.takes, Group.of(corpus.takes, frozen)
    trials = Trials.of(cohort := group.cohort)
    evidence = Evidence(
        len({take.labels.recording for take in takes}),
        len(takes),
        len(cohort.names),
        round(sum(take.end - take.start for take in takes), 1),
        utility(takes, cohort, group.before, group.after),
        sum(len(take.identifiers) for take in takes),
        [
            Audible(take.labels.recording, round(take.start, 2), round(take.end, 2), one.kind)
            for take in takes
            for one in take.identifiers
            if one.audible
        ],
        {number: [(round(a, 2), round(b, 2)) for a, b in times] for number, times in corpus.copied.items() if times},
        corpus.notes,
        ranks([take for take in takes if not (trials.panels and take.labels.speaker)], frozen),
    )
    if not trials.panels:
        return Examination(evidence, group, [])
    school = group if corpus.training is None else Group.of(corpus.training, frozen)
    shared = corpus.enrolment == "shared" or (corpus.enrolment == "unknown" and _share_a_voice(group, trials, school))
    results = _attacked(names, group, trials, school, shared, method or Method())
    apart = [own for own in results if shared and own.threat == "lazy-informed" and own.cues != ("text",)]
    results = [own for own in results if own not in apart]
    holding = np.array([bool(take.identifiers) for take in group.takes])
    sides = ([own for own in results if (own.threat == "control") == control] for control in (True, False))
    evidence = replace(
        evidence,
        notes=[*corpus.notes, *filter(None, [_APART.get(trials.apart), _SHARED * shared])],
        attacks=figures.attacks(results, cohort),
        linkage=figures.attacks([own for own in apart if own.attacker == apart[0].attacker], cohort),
        content_eer=Change(*(figures.content_eer(own, holding) for own in sides)),
        unsettled=shared and corpus.enrolment == "unknown",
    )
    best = evidence.strongest() or evidence.attacks[0]
    exposed = figures.most_exposed(results[evidence.attacks.index(best)])
    return Examination(replace(evidence, most_exposed=exposed), group, results)
