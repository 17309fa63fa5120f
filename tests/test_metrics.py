"""The audit's figures against other people's implementations, and the trials that they are computed on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from legal_eval.io import ScoreMatrix
from legal_eval.metrics.eer import rocch_eer
from legal_eval.metrics.linkability import linkability
from legal_eval.metrics.singling_out import ConversationScores, singling_out
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from sklearn.metrics import roc_curve

from voiceveil import UsageError
from voiceveil.audit import metrics
from voiceveil.audit.corpus import Labels
from voiceveil.audit.metrics import Scores
from voiceveil.audit.trials import Cohort, Trials

seeds, gaps = st.integers(0, 10**6), st.floats(0, 4)


def scores_of(seed, gap, speakers=20, trials=3000, habit=0.0):
    """`habit` is how far the speakers differ in how well they are recognized."""
    rng = np.random.default_rng(seed)
    tested, target = rng.integers(speakers, size=trials), rng.random(trials) < 0.3
    enrolled = np.where(target, tested, (tested + rng.integers(1, speakers, trials)) % speakers)
    return Scores(rng.normal(size=trials) + target * rng.normal(gap, habit, speakers)[tested], target, enrolled, tested)


@given(seeds, gaps, st.sampled_from([1, 9]))
def test_eer_and_min_cllr_agree_with_scikit_learn_and_llreval(seed, gap, decimals):
    own = scores_of(seed, gap)
    own = Scores(own.values.round(decimals), own.target, own.enrolled, own.tested)  # with ties, and without
    alarms, hits, _ = roc_curve(own.target, own.values, drop_intermediate=False)
    nearest = np.abs(1 - hits - alarms).argmin()
    assert metrics.eer(own) == pytest.approx((alarms + 1 - hits)[nearest] / 2, abs=1e-3)
    sides = own.values[own.target], own.values[~own.target]
    assert gap < 0.5 or metrics.eer(own) == pytest.approx(rocch_eer(*sides), abs=0.02)  # the hull's never passes 50%
    assert metrics.min_cllr(own) == pytest.approx(tarnon_2_eer_cllr_mincllr(*sides)[2], abs=1e-6)


@given(seeds, gaps, st.integers(4, 15))
def test_linkability_and_singling_out_agree_with_legal_eval(seed, gap, count):
    scores = np.random.default_rng(seed).normal(size=(count, count, 6)) + gap * np.eye(count)[..., None]
    names, truth = list(map(str, range(count))), np.repeat(range(count), 6)
    table = ScoreMatrix(scores.reshape(count, -1), names, [names[n] for n in truth], {})
    assert [metrics.ranked_first(table.scores, truth).mean()] == pytest.approx(
        linkability(table, count, estimator="exact")
    )
    tests, rest = scores[..., 0], scores[..., 1:]
    theirs = ConversationScores(
        names, names, tests, rest.reshape(count, -1), [(5 * n, 5 * n + 5) for n in range(count)]
    )
    assert metrics.singled_out(tests, rest).tolist() == [own[0] for own in singling_out(theirs, count, 1).values()]


def test_equal_scores_tell_nothing():
    own = scores_of(0, 0)
    flat = Scores(0 * own.values, own.target, own.enrolled, own.tested)
    assert (metrics.eer(flat), metrics.min_cllr(flat), metrics.p_value(flat)) == pytest.approx((0.5, 1, 1))
    assert metrics.ranked_first(np.zeros((4, 3)), np.arange(3)).tolist() == [0.25] * 3


def test_an_attacker_that_is_always_wrong_has_found_a_leak():
    assert metrics.eer(own := scores_of(0, -1)) > 0.65
    assert metrics.p_value(own) < 1e-6


def test_speakers_who_differ_widen_the_interval_and_raise_no_false_alarms():
    alike, unlike = (np.ptp(metrics.eer_interval(scores_of(0, 1, habit=habit))) for habit in (0, 1.5))
    assert unlike > 2 * alike
    assert np.mean([metrics.p_value(scores_of(seed, 0, habit=0.5)) < 0.05 for seed in range(300)]) < 0.08


@given(st.lists(st.lists(st.integers(1, 18), min_size=1, max_size=3), min_size=1, max_size=12))
def test_trials_cross_sessions_and_stay_within_a_gender(sessions):
    rows = [(who, n) for who, own in enumerate(sessions) for n, count in enumerate(own) for _ in range(count)]
    cohort = Cohort.of([Labels(k, str(who), str(n), "fm"[who % 2]) for k, (who, n) in enumerate(rows)])
    trials = Trials.of(cohort)
    assert (trials.apart == "sessions") == (sum(len(own) > 1 for own in sessions) >= 4) or len(sessions) < 8
    for size, panel in ((size, own) for size, panels in trials.panels.items() for own in panels):
        assert {len(set(own)) for own in (*panel.enrolments, *panel.tests)} == {size}
        for row, column in zip(*np.nonzero(panel.tried), strict=True):
            first, second = panel.enrolments[row], panel.tests[column]
            (one,), (other,) = ({rows[n][0] for n in side} for side in (first, second))
            assert (one == other) == panel.target[row, column] and one % 2 == other % 2
            assert not set(first) & set(second)
            assert trials.apart != "sessions" or not {rows[n] for n in first} & {rows[n] for n in second}


def test_a_list_of_trials_needs_speech_to_enrol_on():
    labels = [Labels(n, f"s{n}", trials=[("s0", n == 0)]) for n in range(5)]
    with pytest.raises(UsageError, match="s0, who has no utterance to enrol on"):
        Trials.of(Cohort.of(labels))
