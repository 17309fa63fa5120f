"""Who is compared with whom: sets of utterances, in panels of speakers who could be taken for one another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from voiceveil.audit.corpus import Labels
from voiceveil.audit.options import LEAST_SPEAKERS
from voiceveil.errors import UsageError
from voiceveil.units import Ints, Mask

SIZES = (1, 5, 10, 15)  # utterances a side
MOST_PAIRS = 20_000_000  # of enrolled speakers and test utterances in a list of trials
_PANEL = 50  # speakers
_ENROLMENTS, _TESTS = 4, 16  # sets per speaker and side
_IMPOSTORS = 8  # trials per test

Apart = Literal["sessions", "recordings", "utterances", "listed"]  # what separates enrolment from test


@dataclass(frozen=True, eq=False)
class Panel:
    """Every enrolment is scored against every test. `tried` marks the pairs that count as trials."""

    enrolments: list[Ints]  # utterances
    tests: list[Ints]
    enrolled: Ints  # the speaker of each
    tested: Ints
    tried: Mask  # (enrolments, tests), like the next
    target: Mask


@dataclass(frozen=True, eq=False)
class Cohort:
    """The utterances that have a speaker, with speakers numbered in the order in which they are listed."""

    labels: Sequence[Labels]
    speakers: Ints
    names: list[str]
    genders: list[str]

    @classmethod
    def of(cls, labels: Sequence[Labels]) -> Cohort:
        genders = dict[str, str]()
        for one in labels:
            genders[one.speaker or ""] = genders.get(one.speaker or "") or one.gender
        numbers = {name: number for number, name in enumerate(genders)}
        speakers = np.array([numbers[one.speaker or ""] for one in labels], np.int64)
        return cls(labels, speakers, list(genders), list(genders.values()))

    @property
    def listed(self) -> bool:
        return any(one.trials for one in self.labels)


def _grouped(keys: Iterable) -> dict:
    found = defaultdict(list)
    for place, key in enumerate(keys):
        found[key].append(place)
    return found


def _sides(cohort: Cohort, sessions: Sequence, rng: Generator) -> list[list[Ints]]:
    """Each speaker's utterances in two halves, as even as whole sessions allow."""
    sides: list[list[list[int]]] = [[[], []] for _ in cohort.names]
    groups = _grouped(zip(cohort.speakers.tolist(), sessions, strict=True))
    for (speaker, _), own in sorted(groups.items(), key=lambda group: -len(group[1])):
        min(sides[speaker], key=len).extend(own)
    return [[rng.permutation(np.array(side, np.int64)) for side in own] for own in sides]


def _sets(side: Ints, size: int, most: int) -> list[Ints]:
    """Runs of a shuffled side. They start at the same places whatever their size, so that the sets are nested."""
    count = 0 if len(side) < size else 1 if len(side) == size else min(most, len(side))
    return [np.take(side, range(start := n * len(side) // count, start + size), mode="wrap") for n in range(count)]


def _rivals(cohort: Cohort, rng: Generator) -> Iterator[Ints]:
    """Those of one gender, unless that leaves someone without any."""
    groups = list(_grouped(cohort.genders).values())
    if min(map(len, groups)) < 2:
        groups = [own for own in groups if len(own) > 1] or [[]]
        groups[0] += sorted(set(range(len(cohort.names))).difference(*groups))
    for own in groups:
        yield from np.array_split(rng.permutation(own), -(-len(own) // _PANEL))


def _panel(enrolments: dict[int, list[Ints]], tests: dict[int, list[Ints]], rng: Generator) -> Panel:
    enrolled, tested = (np.repeat(list(own), list(map(len, own.values()))) for own in (enrolments, tests))
    target = enrolled[:, None] == tested
    lots = np.where(target, 2, rng.random(target.shape))
    tried = target | (lots.argsort(0).argsort(0) < _IMPOSTORS)
    enrolling, testing = ([one for sets in own.values() for one in sets] for own in (enrolments, tests))
    return Panel(enrolling, testing, enrolled, tested, tried, target)


def _drawn(cohort: Cohort, sessions: Sequence) -> dict[int, list[Panel]]:
    rng = np.random.default_rng(0)
    sides, rivals = _sides(cohort, sessions, rng), list(_rivals(cohort, rng))
    reach = sorted((min(map(len, own)) for own in sides), reverse=True)
    # Where few have five utterances a side, an attacker would still pool what most of them have.
    most = reach[max(LEAST_SPEAKERS, sum(map(bool, reach)) // 2) - 1] if len(reach) >= LEAST_SPEAKERS else 0
    found = defaultdict(list)
    for size in sorted({*SIZES, max(1, min(most, SIZES[1]))}):
        for speakers, way in ((own.tolist(), way) for own in rivals for way in (0, 1)):
            enrolments = {who: _sets(sides[who][way], size, _ENROLMENTS) for who in speakers}
            found[size].append(
                _panel(enrolments, {who: _sets(sides[who][1 - way], size, _TESTS) for who in speakers}, rng)
            )
    return found


def _as_listed(cohort: Cohort) -> dict[int, list[Panel]]:
    """Enrolment is all that the list allows. For larger sizes, tests that meet the same speakers are pooled."""
    labels, rng = cohort.labels, np.random.default_rng(0)
    marked = any(one.enrols for one in labels)
    enrolling = _grouped(one.speaker if (one.enrols if marked else not one.trials) else None for one in labels)
    if lacking := (names := {name for one in labels for name, _ in one.trials}) - enrolling.keys():
        raise UsageError(f"the trials name the speaker {min(lacking)}, who has no utterance to enrol on")
    rows = {name: row for row, name in enumerate(sorted(names))}
    alike = _grouped((one.speaker, frozenset(one.trials)) for one in labels)
    groups = [rng.permutation(own) for (_, trials), own in alike.items() if trials]
    if len(rows) * sum(map(len, groups)) > MOST_PAIRS:
        raise UsageError(f"the trials' speakers times their utterances are more than the limit of {MOST_PAIRS}")
    enrolments, found = [np.array(enrolling[name]) for name in rows], {}
    for size in SIZES:
        tests = [one for own in groups for one in _sets(own, size, len(own) if size == 1 else _TESTS)]
        tried, target = np.zeros((2, len(rows), len(tests)), bool)
        for column, one in enumerate(tests):
            for name, verdict in labels[one[0]].trials:
                tried[rows[name], column], target[rows[name], column] = True, verdict
        enrolled, tested = (cohort.speakers[[one[0] for one in own]] for own in (enrolments, tests))
        found[size] = [Panel(enrolments, tests, enrolled, tested, tried, target)]
    return found


def targets(panels: Iterable[Panel]) -> int:
    """How many speakers have target trials."""
    return len({who for panel in panels for who in panel.tested[panel.target.any(0)].tolist()})


@dataclass(frozen=True, eq=False)
class Trials:
    panels: dict[int, list[Panel]]  # by size; only those that have enough speakers, which may be none
    apart: Apart

    @classmethod
    def of(cls, cohort: Cohort) -> Trials:
        return cls(_usable(_as_listed(cohort)), "listed") if cohort.listed else cls.drawn(cohort)

    @classmethod
    def drawn(cls, cohort: Cohort) -> Trials:
        """With the two sides as far apart as enough speakers allow."""
        sessions = [one.session for one in cohort.labels]
        ways: dict[Apart, Sequence] = {
            "sessions": sessions,
            "recordings": [one.recording for one in cohort.labels],
            "utterances": range(len(sessions)),
        }
        for apart, groups in ways.items() if len(cohort.names) >= LEAST_SPEAKERS else ():
            if panels := _usable(_drawn(cohort, groups)):
                return cls(panels, apart)
        return cls({}, "utterances")


def _usable(found: dict[int, list[Panel]]) -> dict[int, list[Panel]]:
    contested = {size: [own for own in panels if (own.tried & ~own.target).any()] for size, panels in found.items()}
    return {size: panels for size, panels in contested.items() if targets(panels) >= LEAST_SPEAKERS}
