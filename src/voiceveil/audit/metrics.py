"""Figures of privacy, from scores. Rates are shares from 0 to 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.optimize import isotonic_regression

from voiceveil.units import Ints, Mask

_RESAMPLES = 400
_LEAST_SPREAD = 0.05  # of the speakers' percentiles, so that a few who happen to agree prove nothing


@dataclass(frozen=True, eq=False)
class Scores:
    """One entry per trial."""

    values: NDArray
    target: Mask
    enrolled: Ints  # the speakers on its two sides
    tested: Ints

    def only(self, chosen: Mask) -> Scores:
        return Scores(self.values[chosen], self.target[chosen], self.enrolled[chosen], self.tested[chosen])

    @property
    def decidable(self) -> bool:
        return bool(self.target.any() and not self.target.all())


def _ranks(scores: Scores) -> Ints:
    return np.unique(scores.values, return_inverse=True)[1]


def _errors(ranks: Ints, target: Mask, weights: NDArray) -> tuple[NDArray, NDArray]:
    missed, rejected = (np.bincount(ranks + 1, weights * kind).cumsum() for kind in (target, ~target))
    return missed / missed[-1], 1 - rejected / rejected[-1]


def errors(scores: Scores) -> tuple[NDArray, NDArray]:
    """The miss and false-alarm rates at every threshold."""
    return _errors(_ranks(scores), scores.target, np.ones(len(scores.values)))


def _crossing(missed: NDArray, accepted: NDArray) -> float:
    nearest = np.abs(missed - accepted).argmin()
    return float(missed[nearest] + accepted[nearest]) / 2


def eer(scores: Scores) -> float:
    """As VoicePrivacy has it: the mean of the two error rates where they are nearest."""
    return _crossing(*errors(scores))


def eer_interval(scores: Scores) -> tuple[float, float]:
    """95%, by resampling speakers, since one speaker's trials rise and fall together."""
    speakers, sides = np.unique([scores.enrolled, scores.tested], return_inverse=True)
    (enrolled, tested), ranks, found = sides.reshape(2, -1), _ranks(scores), []
    even = np.full(len(speakers), 1 / len(speakers))
    for counts in np.random.default_rng(0).multinomial(len(speakers), even, _RESAMPLES):
        weights = counts[tested] * np.where(scores.target, 1, counts[enrolled])
        if weights[scores.target].any() and weights[~scores.target].any():
            found.append(_crossing(*_errors(ranks, scores.target, weights)))
    low, high = np.quantile(found, (0.025, 0.975))
    return float(low), float(high)


def calibrated(scores: Scores) -> NDArray:
    """Each trial's chance of being a target at even prior odds, by the best monotonic fit to these trials."""
    ranks, weights = _ranks(scores), np.where(scores.target, 1 / scores.target.sum(), 1 / np.sum(~scores.target))
    totals = np.bincount(ranks, weights)
    return isotonic_regression(np.bincount(ranks, weights * scores.target) / totals, weights=totals).x[ranks]


def min_cllr(scores: Scores) -> float:
    """In bits: 0 if the scores tell every trial, and 1 if they tell nothing."""
    chances = calibrated(scores)
    return float(-np.log2(chances[scores.target]).mean() - np.log2(1 - chances[~scores.target]).mean()) / 2


def percentiles(scores: Scores) -> dict[int, float]:
    """For each speaker, how often their own enrolment outscores an impostor's on their speech. Chance is a half."""
    found, order = {}, np.argsort(scores.tested, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(scores.tested[order])) + 1):
        if (target := scores.target[own]).any() and not target.all():
            wins = stats.rankdata(scores.values[own])[target].mean() - (target.sum() + 1) / 2
            found[int(scores.tested[own[0]])] = float(wins / np.sum(~target))
    return found


def p_value(scores: Scores) -> float:
    """That chance alone puts the speakers' percentiles so far from a half, on either side: Student's t-test."""
    if len(own := np.array(list(percentiles(scores).values()))) < 2:
        return 1.0
    spread = max(float(own.std(ddof=1)), _LEAST_SPREAD)
    return float(2 * stats.t.sf(abs(own.mean() - 0.5) / spread * len(own) ** 0.5, len(own) - 1))


def ranked_first(table: NDArray, truth: Ints) -> NDArray:
    """Linkability, for each test of scores (candidates, tests) with its true row. A tie is settled by lot."""
    own = table[truth, np.arange(len(truth))]
    return (own == table.max(0)) / np.sum(table == own, axis=0)


def singled_out(tests: NDArray, calibration: NDArray) -> Mask:
    """For each enrolment: whether exactly one of the speakers passes a threshold that one in so many should pass.

    `tests` are scores (enrolments, speakers), and `calibration` (enrolments, speakers, more of their speech).
    """
    each, ordered = calibration.shape[2], -np.sort(-calibration.reshape(len(tests), -1), axis=1)
    return np.sum(tests > ordered[:, each - 1 : each + 1].mean(1, keepdims=True), axis=1) == 1
