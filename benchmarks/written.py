"""Identifiers in written words, with no sound to hear."""

from collections.abc import Mapping, Sequence

from voiceveil.pipeline import Pipeline
from voiceveil.plan import ALL, Plan, Word
from voiceveil.words.find import Known
from voiceveil.words.lists import Lists


def written_plans(pipeline: Pipeline, texts: Mapping[str, Sequence[str]]) -> dict[str, Plan]:
    """All texts are one run, and each word lasts a second."""
    plans = {
        name: pipeline.find({ALL: Plan(len(words), [Word(w, n, n + 1) for n, w in enumerate(words)], [])}, Lists())[ALL]
        for name, words in texts.items()
    }
    known = Known(plans.values(), Lists())
    return {name: known.spread(plan) for name, plan in plans.items()}
