"""The identifiers in a recording's utterances, and whether each can still be heard in the output."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from voiceveil.audit.corpus import Identifier, Take
from voiceveil.jobs.auditing.kit import Kit
from voiceveil.plan import ALL, Edit, Plan, Plans, Word
from voiceveil.settings import Settings
from voiceveil.speech.lexicon import is_ordinary
from voiceveil.words.find import find
from voiceveil.words.lists import Lists
from voiceveil.words.recovery import recovered
from voiceveil.words.text import phrase_of

_AROUND = 1  # utterances on either side, into which a cut may have put a part of it


def _words(take: Take) -> list[Word]:
    """Those of its transcript, spread evenly, or else those that were heard."""
    if not (written := (take.labels.text or "").split()):
        return [replace(word, start=take.start + word.start, end=take.start + word.end) for word in take.before.words]
    edges = np.linspace(take.start, take.end, len(written) + 1).tolist()
    return list(map(Word, written, edges[:-1], edges[1:], strict=True))


def with_identifiers(takes: list[Take], plans: Plans, kit: Kit) -> list[Take]:
    """Those of the run's own plan, and those that a second search of the original finds."""
    said, edits = list(map(_words, takes)), [edit for plan in plans.values() for edit in plan.edits]
    if kit.tagger and takes:
        words = sorted((word for own in said for word in own), key=lambda word: word.middle)
        plan, tag = Plan(max(take.end for take in takes), words, []), partial(kit.tagger, workers=kit.workers)
        edits += find({ALL: plan}, tag, Settings.entities, Lists(), kit.language)[ALL].edits
    held: list[list[Edit]] = [[] for _ in takes]
    starts, ends = np.array([(take.start, take.end) for take in takes]).reshape(-1, 2).T
    for edit in (edit for edit in edits if edit.text and takes):
        own = held[int(np.argmax(np.minimum(ends, edit.end) - np.maximum(starts, edit.start)))]
        if not any(edit.text == other.text or recovered(edit.kind, edit.text, other.text, "") for other in own):
            own.append(edit)
    found = []
    for number, (take, own) in enumerate(zip(takes, held, strict=True)):
        near = slice(max(0, number - _AROUND), number + _AROUND + 1)
        heard = " ".join(other.after.text for other in takes[near] if other.after.words)
        surrogates = " ".join(edit.surrogate or "" for others in held[near] for edit in others)
        # An ordinary word that is part of a name is no leak if it was also said elsewhere.
        left = Counter(phrase_of(" ".join(word.text for other in said[near] for word in other)))
        left -= Counter(word for others in held[near] for edit in others for word in phrase_of(edit.text))
        rest = " ".join([surrogates, *filter(is_ordinary, left)])
        identifiers = [
            Identifier(e.kind, recovered(e.kind, e.text, heard, rest) and not recovered(e.kind, e.text, surrogates, ""))
            for e in own
        ]
        found.append(replace(take, identifiers=identifiers))
    return found
