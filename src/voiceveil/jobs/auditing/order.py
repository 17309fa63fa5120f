"""Deciding, before any audio is heard, what an audit listens to and what its informed attackers enrol on."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from voiceveil.audit.options import LEAST_SPEAKERS, AuditSettings, Enrolment
from voiceveil.errors import UsageError
from voiceveil.jobs.auditing.pairing import Pair, Paired, paired_in
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.report import Failure
from voiceveil.jobs.sources import Source
from voiceveil.vault import Vault
from voiceveil.wording import counted

_RATED = 40  # utterances that get a MOS


@dataclass(frozen=True)
class Job:
    number: int  # of the recording, from 1
    pair: Pair
    second: Source | bool = False  # another rendering, or whether to make one
    rated: int = 0  # how many of its utterances get a MOS


@dataclass(frozen=True)
class Order:
    jobs: list[Job]
    enrolment: Enrolment
    failures: list[Failure]
    notes: list[str] = field(default_factory=list)
    training: list[Job] = field(default_factory=list)


def _speakers(pairs: list[Pair]) -> set[str]:
    return {label for own in pairs for label in own.source.speakers}


def _shares_voices(pairs: list[Pair]) -> bool:
    """Of a run of ours: whether both sides of a trial could have one pseudo-voice that others do not have."""
    names = [name for own in pairs for name in own.voices or () if name != "one"]
    several = any(len(own.source.given.entry.utterances) > 1 for own in pairs)
    lone = len(pairs) < 2 * len(_speakers(pairs))  # so that trials may have to stay within a recording
    return bool(names) and (several or lone or any(name.startswith("speaker/") for name in names))


def _jobs(pairs: list[Pair], second: bool) -> list[Job]:
    every, each = -(-len(pairs) // _RATED), max(1, _RATED // len(pairs))
    return [
        Job(n + 1, own, second and bool(own.source.speakers), each * (n % every == 0)) for n, own in enumerate(pairs)
    ]


def _own(paired: Paired, voices: str | None) -> Order:
    pairs, failures = paired.pairs, paired.failures
    if any(own.voices is None for own in pairs):
        told = {None: "unknown", "per-speaker": "shared"}.get(voices, "output")
        return Order(_jobs(pairs, False), told, failures)  # type: ignore[arg-type]
    if len(_speakers(pairs)) < LEAST_SPEAKERS or not _shares_voices(pairs):
        return Order(_jobs(pairs, False), "output", failures)
    if all(own.rendering for own in pairs):
        note = "Informed attackers enrol on a second rendering, made with the same settings and other voices."
        return Order(_jobs(pairs, True), "second", failures, [note])
    note = "The vault does not hold this output's settings. Anonymize again, and the audit can make a second rendering."
    return Order(_jobs(pairs, False), "shared", failures, [note])


def _enrolled(order: Order, second: Paired) -> Order:
    outputs = {own.source.given.shown: own.output for own in second.pairs}
    jobs = [replace(job, second=outputs.get(job.pair.source.given.shown, False)) for job in order.jobs]
    if any(isinstance(job.second, Source) and job.second.digest != job.pair.output.digest for job in jobs):
        if lacking := [job.pair.source for job in jobs if job.pair.source.speakers and not job.second]:
            raise UsageError(f"the rendering to enrol on has no output of {lacking[0].given.shown}")
        return Order(
            jobs, "second", order.failures, ["Informed attackers enrol on the second rendering that was given."]
        )
    return replace(order, notes=[*order.notes, "The rendering to enrol on is the output itself, and was not used."])


def _trained(order: Order, training: Paired) -> Order:
    scored = [job.pair for job in order.jobs]
    if len(_speakers(training.pairs)) < LEAST_SPEAKERS:
        raise UsageError(f"the speech to train on needs a manifest with at least {LEAST_SPEAKERS} speakers")
    if both := _speakers(training.pairs) & _speakers(scored):
        raise UsageError(f"the speaker {min(both)} is both trained on and scored; if they are two people, relabel one")
    digests = {own.source.digest for own in scored}
    if twice := [own.source for own in training.pairs if own.source.digest in digests]:
        raise UsageError(f"{twice[0].given.shown} is both trained on and scored")
    jobs = [replace(job, rated=0) for job in _own(training, None).jobs if job.pair.source.speakers]
    return replace(order, training=jobs, failures=[*order.failures, *training.failures])


def _check_trials(pairs: list[Pair]) -> None:
    spoken = [one for own in pairs if own.source.given.listed for one in own.source.given.entry.utterances]
    trials = {trial for one in spoken for trial in one.columns.get("trials", ())}
    if any(verdict.lower() not in ("target", "nontarget") for _, verdict in trials):
        raise UsageError("each line of a trials file has to end in target or nontarget")
    if lacking := {name for name, _ in trials} - {one.speaker for one in spoken}:
        raise UsageError(f"the trials name the speaker {min(lacking)}, of whom no utterance has an output to enrol on")


def order_of(original: Path, anonymized: Path, settings: AuditSettings, vault: Vault, ledger: Ledger) -> Order:
    pairs = partial(paired_in, vault, ledger, settings.course.most_utterances)
    order = _own(paired := pairs(original, anonymized), settings.voices)
    _check_trials(paired.pairs)
    if settings.enrol:
        order = _enrolled(order, pairs(original, Path(settings.enrol)))
    if settings.train:
        order = _trained(order, pairs(*map(Path, settings.train)))
    left = {"original": paired.lacking, "output": paired.strays}
    notes = [f"Not audited, for want of a partner: {counted(count, kind)}." for kind, count in left.items() if count]
    return replace(order, notes=[*order.notes, *notes])
