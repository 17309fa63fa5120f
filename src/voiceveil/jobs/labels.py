"""What the user says of who speaks: a speaker for each file in `metadata.csv`, or turns in RTTM."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.jobs.inputs import Source
from voiceveil.media.audiofolder import METADATA, read_speakers
from voiceveil.media.rttm import name_of, read_turns
from voiceveil.plan import Turn
from voiceveil.settings import MOST_SPEAKERS


def listed_speakers(sources: Sequence[Source]) -> list[str | None]:
    table_in = cache(lambda folder: read_speakers(folder / METADATA) if (folder / METADATA).is_file() else {})
    return [_listed_speaker(source, table_in) for source in sources]


def _listed_speaker(source: Source, table_in: Callable[[Path], dict[str, str]]) -> str | None:
    """From the nearest table between the file and the folder that was named."""
    for folder in source.path.parents[: len(source.name.parts)]:
        if speaker := table_in(folder).get(source.path.relative_to(folder).as_posix().casefold()):
            return speaker
    return None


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
        ways = source.name.as_posix(), source.name.with_suffix("").as_posix(), source.name.name, source.name.stem
        name = next((name for name in map(name_of, ways) if name in turns), None)
        if name and (other := claimed.setdefault(name, source)).digest != source.digest:
            raise UsageError(f"{name} in {rttm} could be {other.path} or {source.path}; give its folder too")
        found.append(turns[name] if name else None)
    return found
