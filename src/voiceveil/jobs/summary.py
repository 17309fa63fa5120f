"""A run in words, for the person who made it and for their ethics form. It names no source, speaker or word."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from voiceveil.account import Account, Doubt, Person
from voiceveil.jobs.report import Report
from voiceveil.settings import TAGGER, Settings
from voiceveil.wording import clock, counted

_DOUBTS: dict[Doubt, str] = {
    "removed": "Speech that could not be made out is removed",
    "words": "The words are uncertain",
    "overlap": "Two people speak at once, and words may be lost,",
}


def one_line(text: str) -> str:
    """File names may hold line breaks and terminal escapes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def identifiers(report: Report) -> str:
    kinds = ", ".join(f"{kind} {number}" for kind, number in report.identifiers.items())
    return counted(sum(report.identifiers.values()), "identifier") + (f" ({kinds})" if kinds else "")


def stretches(times: Sequence[tuple[float, float]], most: int | None) -> str:
    listed = [f"{clock(start)}-{clock(end)}" for start, end in times[:most]]
    return ", ".join(listed) + (
        f" and {counted(len(times) - len(listed), 'more place')}" if len(times) > len(listed) else ""
    )


def summary(report: Report, settings: Settings, most: int | None = None) -> str:
    """With at most `most` recordings, and as many stretches of a kind."""
    accounts = sorted(
        report.accounts.items(), key=lambda item: (not (item[1].silent or item[1].doubts), report.outputs[item[0]])
    )
    lines = [
        line for source, account in islice(accounts, most) for line in _recording(report.outputs[source], account, most)
    ]
    if most and len(accounts) > most:
        lines.append(f"And {counted(len(accounts) - most, 'more recording')}; --summary FILE lists them all.")
    return "\n".join(
        [*lines, "", *_totals(report, settings), "", f"Methods: {' '.join(_methods(report, settings))}", ""]
    )


def _recording(output: Path, account: Account, most: int | None) -> Iterator[str]:
    speakers = f", {counted(len(account.speakers), 'speaker')}" if account.speakers else ""
    yield f"{one_line(output.name)}: {clock(account.seconds)}{speakers}{'. No speech was found.' * account.silent}"
    for number, person in enumerate(account.speakers, 1):
        if len(account.speakers) > 1 or person.kept is not None:
            yield f"  Speaker {number}{_person(person)}"
    if account.other_tracks:
        yield f"  Only the first of its {1 + account.other_tracks} audio tracks was used."
    for kind, times in account.doubts.items():
        yield f"  {_DOUBTS[kind]} at {stretches(times, most)}."


def _person(person: Person) -> str:
    channels = f" (channel {' and '.join(map(str, person.channels))})" if person.channels else ""
    start, end = max(person.turns, key=lambda turn: turn[1] - turn[0])
    voice = "in a new voice" if person.kept is None else f"OWN VOICE KEPT for {clock(person.kept)}"
    return f"{channels}: speaks for {clock(person.seconds)}, longest at {clock(start)}-{clock(end)}; {voice}."


def _totals(report: Report, settings: Settings) -> Iterator[str]:
    if settings.words == "keep":
        yield "Words were left as spoken: names, numbers and places can still identify someone."
    else:
        yield f"{'Replaced' if settings.words == 'replace' else 'Removed'} {identifiers(report)}."
        yield "Some can be missed, and a story can identify someone without any. Listen before you share."
    if settings.voice == "keep":
        yield "The voice was kept: anyone who knows the speaker can recognize them."
    if settings.keep_speaker:
        yield "Check by ear that only the people you meant have their own voices."
    if settings.voice == "mcadams":
        yield "McAdams gives NO PROTECTION: this is the source audio, filtered. It is a control; never share it."
    pictures = [account.picture for account in report.accounts.values()]
    if kept := pictures.count("kept"):
        yield f"The picture of {counted(kept, 'video')} is kept. Faces and lips are untouched."
    if dropped := pictures.count("dropped"):
        yield f"The picture of {counted(dropped, 'video')} was left out."
    if report.reformatted:
        yield f"{counted(len(report.reformatted), 'recording')} became WAV: the source's format cannot be written."


def _model(name: str) -> str:
    """A folder's path could hold a person's name."""
    return "a local model" if Path(name).exists() else one_line(name)


def _methods(report: Report, settings: Settings) -> Iterator[str]:
    minutes = sum(account.seconds for account in report.accounts.values()) / 60
    place = "on a Ray cluster" if settings.ray else "locally"
    yield f"The audio ({counted(len(report.outputs), 'recording')}, {minutes:.1f} min) was processed {place}"
    yield f"with voiceveil {version('voiceveil')} (PyTorch {version('torch')}, PyAV {version('av')})."
    if settings.voice == "mcadams":
        yield "It was filtered with the McAdams transform, which is a control and does not protect anyone."
        return
    if settings.voice == "keep":
        yield "Voices were not changed."
    else:
        encoder = _model(settings.speaker_encoder) if settings.speaker_encoder else "its own speaker encoder"
        told = (
            "taken from supplied turns"
            if settings.rttm
            else f"told apart with {encoder}, or taken from supplied labels"
        )
        sharing = {"per-speaker": "speaker", "per-file": "recording", "one": "run"}[str(settings.voices)]
        told = "not told apart" if settings.challenge else told
        yield f"Speakers were {told}{f' ({settings.speakers} per recording)' if settings.speakers else ''}."
        kept = _KEPT.get(settings.preset, "content, timing, the outline of its melody and an estimate of its emotion")
        yield f"Speech was synthesized anew from its {kept}, in one invented voice per {sharing}"
        yield f"({_choices(settings)})."
        if settings.room:
            yield "Each recording was given the echo and the noise of an invented room."
        if settings.keep_speaker:
            yield "Chosen speakers kept their own voices, except where the speaker was in doubt."
    if settings.words == "keep":
        yield "Spoken identifiers were left in."
    else:
        done = {"replace": "replaced with invented ones", "silence": "silenced", "tone": "covered with a tone"}
        lists = ", and supplied word lists" if settings.always or settings.never else ""
        yield f"Spoken identifiers ({', '.join(settings.entities)}) were looked for"
        yield f"in the language '{one_line(settings.language)}'"
        yield f"with {_model(settings.recognizer)}, {_model(settings.tagger or TAGGER)} and rules{lists},"
        yield f"and {done[str(settings.words)]}; speech that could not be transcribed was removed."
    yield "Tags were not copied." + " The picture of videos was copied unchanged." * settings.keep_video
    yield "The software did not check for missed identifiers, for details that identify someone indirectly,"
    yield "or whether a listener or a speaker verifier can still recognize anyone."


_KEPT = {
    "private": "content and the times at which its phrases begin",
    "expressive": "content, timing, melody, changes of timbre and an estimate of its emotion",
}


def _choices(settings: Settings) -> str:
    choices = [
        f"{settings.decoder} decoder",
        f"voice weight {settings.voice_weight:g}",
        counted(settings.flow_steps, "flow step"),
    ]
    choices.append("guided by a transcript" if settings.guided else "not guided by a transcript")
    return ", ".join([*choices, "custom weights" if settings.weights else "shipped weights"])
