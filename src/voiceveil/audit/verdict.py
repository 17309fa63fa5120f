"""The verdict on the evidence, in words that need no training."""

from collections.abc import Iterator
from dataclasses import replace

from voiceveil.audit.findings import Attack, Cue, Evidence, Judgement
from voiceveil.audit.lineup import RECOGNIZED
from voiceveil.audit.options import LEAST_SPEAKERS
from voiceveil.wording import counted

ENOUGH_SPEAKERS = 10  # with target trials, before finding nothing means anything
_WORST_CONTROL = 25  # EER, of an attacker that hears the voice
_WORST_WER, _ADDED_WER = 50, 30  # an output has to be worse than both: in all, and beyond the original
_PLAIN = 25  # an EER on one utterance, below which a voice is hardly disguised
_POINTING = ("phone", "card", "email", "postcode", "birth")  # identifiers that lead to a person by themselves

CUES: dict[Cue, str] = {"voice": "voice or pronunciation", "prosody": "rhythm and melody", "words": "words"}
KNOWING = {
    "control": "hears only the original recordings",
    "ignorant": "has original recordings of the person",
    "lazy-informed": "has recordings of the person and the same anonymizer",
    "semi-informed": "has recordings of the person, and has trained on the same anonymizer's output",
}
_ADVICE: dict[Cue, str] = {
    "voice": "Something of how each person sounds gets through. With voiceveil, --preset private lets the least "
    "through. If that still leaks, share the audio only under an agreement that forbids identifying the speakers.",
    "prosody": "Rhythm and melody tell more the more speech of one person can be pooled. Share less of each person, "
    "in files that cannot be grouped by speaker. With voiceveil, use --preset private and --voices per-file.",
    "words": "What people talk about, and how they put it, survives any change of voice. Read the transcripts, and "
    "remove the passages that only this person could have said; the command voiceveil scan writes plans for that.",
}


def described(attack: Attack) -> str:
    low, high = attack.eer_interval
    return (
        f"{KNOWING[attack.threat]}. Given {counted(attack.utterances, 'utterance')}, it is wrong about who speaks "
        f"{attack.eer:.0f}% of the time ({low:.0f}% to {high:.0f}%), where guessing is wrong 50% of the time"
    )


def passes(control: Attack) -> bool:
    return control.succeeds and control.eer < (_WORST_CONTROL if "voice" in control.cues else 50)


def _doubts(evidence: Evidence) -> Iterator[tuple[str, str]]:
    """Why finding nothing would mean nothing, and what to do about each."""
    wer, controls = evidence.utility.wer, [own for own in evidence.attacks if own.threat == "control"]
    if wer.anonymized is None:
        yield "No speech was heard in the original.", "Check that the recordings hold speech, and give its --language."
    elif wer.anonymized > max(_WORST_WER, (wer.original or 0) + _ADDED_WER):
        yield (
            f"The output cannot be understood: {wer.anonymized:.0f}% of its words are lost or wrong. "
            "Silence and noise hide everyone.",
            "Listen to the output, and check that each file is paired with its own original.",
        )
    if (speakers := max((own.speakers for own in controls), default=0)) < ENOUGH_SPEAKERS:
        yield (
            f"There are too few speakers to measure the risk. It takes {ENOUGH_SPEAKERS} with a label and at least two "
            "utterances each, from two sessions if sessions are given. "
            f"Here there are {speakers or f'fewer than {LEAST_SPEAKERS}'}.",
            "For a measure of the risk, audit a larger set of like recordings with a speaker column in its manifest.",
        )
    if controls and not any(map(passes, [own for own in controls if "voice" in own.cues] or controls)):
        yield (
            "The attacker fails its control: it cannot tell these speakers apart even in the original recordings.",
            "Check that the speaker labels are right. If they are, try a stronger attacker with --speaker-encoder.",
        )
    if evidence.unsettled:
        yield (
            "Each speaker's outputs link to each other, and it is not known whether that is by design.",
            "Anonymize the originals again under another key, and give that folder with --enrol. "
            "If every file already has a voice of its own, say so with --voices per-file.",
        )


def _leaks(evidence: Evidence, leaking: list[Cue]) -> Iterator[tuple[str, list[str]]]:
    if stretches := [end - start for times in evidence.source_audio.values() for start, end in times]:
        yield (
            f"The output holds {sum(stretches):.1f} s of the original sound itself, "
            f"in {counted(len(evidence.source_audio), 'recording')}.",
            ["Do not share the recordings with original sound in them, unless that voice was meant to be kept."],
        )
    if (best := evidence.strongest()) and best.succeeds:
        advice, alone = [_ADVICE[cue] for cue in leaking], [own for own in evidence.attacks if own.utterances == 1]
        if (
            (voice := replace(evidence, attacks=alone).strongest(cues={"voice"}))
            and voice.succeeds
            and voice.eer < _PLAIN
        ):
            advice[0] = "The voices can be recognized. Do not share this audio; replace the voices, and audit again."
        named = "; ".join(CUES[cue] for cue in leaking)
        yield (
            f"The speech can be linked to its speakers. What gives them away: {named}. "
            f"The strongest attacker {described(best)}.",
            advice,
        )
    if recognized := [own for own in evidence.ranks if own.recognized]:
        yield (
            f"For {counted(len(recognized), 'speaker')}, the output sounds more like the source than like any of "
            f"{recognized[0].among - 1} other voices, and by a wide margin.",
            ["Do not share those speakers' audio, unless their voices were meant to be kept."],
        )
    if kinds := sorted({own.kind for own in evidence.audible_identifiers if own.kind in _POINTING}):
        yield f"Identifiers that lead straight to a person can still be heard: {', '.join(kinds)}.", []


def _leaking(evidence: Evidence) -> list[Cue]:
    """Those that succeed alone or, failing that, together."""
    alone = [cue for cue in CUES if (own := evidence.strongest(cues={cue})) and own.succeeds]
    return alone or (best.cues if (best := evidence.strongest()) and best.succeeds else [])


def judge(evidence: Evidence) -> Judgement:
    leaking = _leaking(evidence)
    leaks, doubts = list(_leaks(evidence, leaking)), list(_doubts(evidence))
    reasons = [reason for reason, _ in leaks or doubts]
    advice = [own for _, more in leaks for own in more] if leaks else [own for _, own in doubts]
    if not reasons and (best := evidence.strongest()):
        tried = sum(own.threat != "control" for own in evidence.attacks)
        reasons.append(
            f"None of {tried} attacks did clearly better than guessing. The best attacker {described(best)}."
        )
        advice.append("This is no proof of safety. Someone who knows a speaker, or has more data, may do better.")
    if evidence.ranks and not any(own.recognized for own in evidence.ranks):
        first = min(evidence.ranks, key=lambda own: (own.rank, -own.likeness))
        reasons.append(
            f"No source's voice was recognized in its output. The nearest ranks {first.rank} of {first.among}, with a "
            f"likeness of {first.likeness:.2f}. It takes first place and {RECOGNIZED}, since shared words or a shared "
            "telephone line can give a good rank by themselves."
        )
    if audible := len(evidence.audible_identifiers):
        reasons.append(f"{audible} of the original's {counted(evidence.identifiers, 'identifier')} can still be heard.")
        advice.append("Listen to the identifiers that are listed, and remove those that point to anyone.")
    if evidence.source_audio or any(own.recognized for own in evidence.ranks):
        leaking = ["voice", *leaking]
    if any(own.kind in _POINTING for own in evidence.audible_identifiers):
        leaking = [*leaking, "words"]
    verdict = "leaks" if leaks else "inconclusive" if doubts else "no leak found"
    return Judgement(verdict, reasons, list(dict.fromkeys(leaking)), advice)  # type: ignore[arg-type]
