"""What the user says of who speaks: a data set's speakers, or turns in RTTM."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from voiceveil.errors import UsageError
from voiceveil.jobs.sources import Source
from voiceveil.media.read import MOST_HOURS
from voiceveil.media.rttm import name_of, read_turns
from voiceveil.plan import Turn
from voiceveil.settings import MOST_SPEAKERS


def listed_speakers(source: Source, exact: bool) -> tuple[str | None, list[Turn] | None]:
    """The label of its only utterance, or else its turns. If `exact`, also the times of an only utterance count."""
    spoken = [(one, one.speaker.casefold()) for one in source.given.entry.utterances if one.speaker]
    untimed = all(one.start is None for one, _ in spoken)
    if len({label for _, label in spoken}) == 1 and (untimed or (len(spoken) == 1 and not exact)):
        return spoken[0][1], None
    turns = [
        Turn(max(one.start, 0), MOST_HOURS * 3600 if one.end is None else one.end, label, tuple(one.channels))
        for one, label in spoken
        if one.start is not None
    ]
    return None, sorted(turns, key=lambda turn: turn.start) or None


def given_turns(sources: Sequence[Source], rttm: Path) -> list[list[Turn] | None]:
    """By a recording's path from the folder that was named, or by its name; with or without the ending.

    One recording and one name are taken to belong together.
    """
    turns, claimed = read_turns(rttm), dict[str, Source]()
    if crowded := [name for name, own in turns.items() if len({turn.speaker for turn in own}) > MOST_SPEAKERS]:
        raise UsageError(f"{rttm} gives {crowded[0]} more than the limit of {MOST_SPEAKERS} speakers")
    if len(sources) == len(turns) == 1:
        return list(turns.values())
    found = []
    for source in sources:
        whole, path = source.given.name, source.given.entry.path
        ways = whole, whole.removesuffix(PurePosixPath(whole).suffix), path.name, path.stem
        name = next((name for name in map(name_of, ways) if name in turns), None)
        if name and (other := claimed.setdefault(name, source)).digest != source.digest:
            raise UsageError(
                f"{name} in {rttm} could be {other.given.shown} or {source.given.shown}; give its folder too"
            )
        found.append(turns[name] if name else None)
    return found
