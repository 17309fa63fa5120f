"""From recordings to the samples that the models get. The vault keeps them, so that a run can go on quickly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from voiceveil.errors import VoiceveilError
from voiceveil.jobs.auditing.cuts import clips_of
from voiceveil.jobs.retraining.syllabus import Item
from voiceveil.jobs.store import Arrays, Store
from voiceveil.listen.pitch import track_pitch
from voiceveil.units import LISTEN_RATE, Floats
from voiceveil.utility.samples import Sample
from voiceveil.utility.spectrum import spectrum

SHORTEST, LONGEST = 0.5, 40  # seconds of an utterance


def clips(item: Item) -> Iterator[Floats]:
    """One that is too long comes out empty."""
    tape = item.source.reel.tape()
    seconds = tape.timeline.seconds
    cuts = [replace(own, end=max(own.start, min(own.end or seconds, seconds))) for own in item.cuts]
    return clips_of(tape, [own if own.end - own.start <= LONGEST else replace(own, end=own.start) for own in cuts])


def samples(item: Item, store: Store, melodic: bool) -> Sequence[Sample | None] | str:
    """None for an utterance that is too short or too long. A string says why the recording cannot be read."""

    def hear() -> Arrays:
        found, nothing = Arrays(), np.zeros(0, np.float32)
        for number, clip in enumerate(clips(item)):
            if len(clip) >= SHORTEST * LISTEN_RATE:
                found[f"{number}/bands"] = spectrum(clip).astype(np.float16)
                found[f"{number}/pitch"] = track_pitch(clip) if melodic else nothing
        return found

    try:
        own = store.arrays(item.owner, (item.source.digest, item.cuts, melodic), hear)
    except VoiceveilError as error:
        return str(error)
    return [
        Sample(labels, own[f"{n}/bands"], own[f"{n}/pitch"]) if f"{n}/bands" in own else None
        for n, labels in enumerate(item.labels)
    ]
