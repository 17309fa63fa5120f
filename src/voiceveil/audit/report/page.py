"""The report as one page for a privacy officer."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import get_args

from voiceveil.audit.examine import Examination
from voiceveil.audit.findings import Attack, Change, Evidence, Judgement, Threat
from voiceveil.audit.report import charts
from voiceveil.audit.report.html import bullets, document, folded, table, tag
from voiceveil.audit.verdict import CUES, KNOWING, passes
from voiceveil.wording import clock, counted

_LIMITS = (
    "An audit can show that something leaks. It cannot show that nothing does, and no regulator has certified its "
    "figures.",
    "Its attackers train in minutes on the speech at hand. One with hundreds of hours, or a person who knows the "
    "speaker, may do better. The figures cannot be compared with those of the VoicePrivacy challenge.",
    "A job, an event or a turn of phrase can name someone. Only a reader can judge that.",
)


def _shown(value: float | None, form: str = "{:.1f}%") -> str:
    return "–" if value is None else form.format(value)


def _eer(attack: Attack) -> str:
    return "{:.1f}% ({:.0f} to {:.0f})".format(attack.eer, *attack.eer_interval)


def _cues(evidence: Evidence) -> Iterator[str]:
    rows = []
    for cue, name in CUES.items():
        if (own := evidence.strongest(cues={cue})) and (control := evidence.strongest("control", cues={cue})):
            found = (
                "leaks" if own.succeeds else "no leak found" if passes(control) else "the attacker is too weak to say"
            )
            how = f"{own.attacker}, {own.threat}, {counted(own.utterances, 'utterance')}"
            rows.append((name.capitalize(), found, _eer(control), _eer(own), how))
    yield tag("h2", "What gives speakers away")
    yield tag(
        "p",
        "Each attacker hears two samples of speech and says whether one person spoke both. The equal error rate (EER) "
        "is how often it is wrong: 0% recognizes everyone, and 50% is guessing. Brackets hold a 95% interval.",
    )
    yield table(("Cue", "Finding", "EER before", "EER after", "Strongest attack"), rows)
    yield tag("h2", "More speech, more risk")
    yield bullets(f"{threat.capitalize()}: the attacker {knows}." for threat, knows in KNOWING.items())
    yield charts.eer_against_speech(evidence)


def _people(examination: Examination, best: Attack) -> Iterator[str]:
    evidence = examination.evidence
    yield tag("h2", "The attacker's mistakes")
    yield tag("p", "These DET curves trade false alarms against misses. The nearer the dashed line, the safer.")
    yield charts.det_curves(examination)
    yield tag("h2", "Who is exposed")
    yield tag("p", "Each dot is an utterance, near those that sound like it. A colour is one of the main speakers.")
    yield charts.speaker_maps(examination.group)
    alike = [own for own in evidence.attacks if (own.attacker, own.threat) == (best.attacker, best.threat)]
    singling = max((own for own in alike if own.singling_out is not None), key=lambda own: own.utterances, default=best)
    rows = [
        (
            "The right speaker is ranked first (linkability)",
            _shown(best.linkability),
            _shown(best.linkability_by_chance),
        ),
        (
            f"One speaker is singled out, by {counted(singling.utterances, 'utterance')}",
            _shown(singling.singling_out),
            "about 37%",
        ),
        ("What the scores leave unknown (min-Cllr)", f"{best.min_cllr:.2f}", "1"),
        *(
            (f"EER for {'women' if own == 'f' else 'men'}", _shown(eer), "50%")
            for own, eer in best.eer_by_gender.items()
        ),
        *((f"EER for speaker {own.speaker}", _shown(own.eer), "") for own in evidence.most_exposed),
    ]
    yield table(("With the strongest attack", "Here", "By chance"), rows)
    yield tag(
        "p",
        "The speakers are the most exposed ones, numbered in the order of the original recordings. Each has few "
        "trials, so some look exposed by chance.",
    )


def _ranks(evidence: Evidence) -> Iterator[str]:
    yield tag("h2", "Does the output sound like its source?")
    yield tag(
        "p",
        f"Each speaker's output was compared with their own voice and with {evidence.ranks[0].among - 1} readers of "
        "audiobooks. Rank 1 means that it sounds most like its source. This hears the voice alone, and no rhythm or "
        "words. It is one comparison, with voices that were recorded differently, so a poor rank does not show "
        "that the person is safe, and a good one may be chance. The control is the same for unchanged speech, and "
        "should be 1.",
    )
    rows = [
        (
            own.recording,
            own.person,
            own.rank,
            own.likeness,
            _shown(own.control, "{}"),
            "yes" if own.recognized else "no",
        )
        for own in sorted(evidence.ranks, key=lambda own: (not own.recognized, own.rank))
    ]
    yield table(("Recording", "Speaker", "Rank", "Likeness", "Control", "Recognized"), rows)


def _remains(evidence: Evidence) -> Iterator[str]:
    audible, content = evidence.audible_identifiers, evidence.content_eer
    yield tag("h2", "Identifiers and original sound")
    yield tag(
        "p",
        f"{counted(evidence.identifiers, 'identifier')}, such as names, places and numbers, could be found in the "
        f"original. A recognizer still hears {len(audible)} in the output. "
        "Recordings are numbered in the order of the originals' names.",
    )
    if content.anonymized is not None:
        before, after = _shown(content.original), _shown(content.anonymized)
        yield tag("p", f"On the utterances that held them, the EER by words alone was {before}, and is now {after}.")
    if audible:
        rows = [(own.recording, f"{clock(own.start)} to {clock(own.end)}", own.kind) for own in audible]
        yield folded("Where they are", table(("Recording", "Within", "Kind"), rows))
    if copies := [(n, f"{clock(a)} to {clock(b)}") for n, times in evidence.source_audio.items() for a, b in times]:
        yield folded("Where the original sound is", table(("Recording", "Time"), copies))
    else:
        yield tag("p", "No stretch of the original sound was found in the output.")


def _utility(evidence: Evidence) -> Iterator[str]:
    own = evidence.utility
    figures = (
        ("Words misheard (WER), replaced identifiers included", own.wer, "{:.1f}%"),
        ("Predicted sound quality (MOS), from 1 to 5", own.mos, "{:.2f}"),
        ("Melody kept (pitch correlation)", Change(1, own.pitch_correlation), "{:.2f}"),
        ("Speakers sound distinct (gain of voice distinctiveness)", Change(0, own.distinctiveness), "{:.1f} dB"),
        ("Emotions recognized (UAR)", own.emotion_uar, "{:.1f}%"),
    )
    rows = [
        (name, _shown(x.original, form), _shown(x.anonymized, form))
        for name, x, form in figures
        if x.anonymized is not None
    ]
    yield tag("h2", "What the speech is still good for")
    yield table(("", "Original", "Anonymized"), rows)


def _grid(attacks: Sequence[Attack]) -> str:
    cells = {(own.attacker, own.utterances): _eer(own) + " *" * own.succeeds for own in attacks}
    names, sizes = (list(dict.fromkeys(side)) for side in zip(*cells, strict=True))
    rows = [(name, *(cells[name, size] for size in sizes)) for name in names]
    return table(("Attacker", *(counted(size, "utterance") for size in sizes)), rows)


def _every_attack(evidence: Evidence) -> Iterator[str]:
    yield tag("h2", "Every attack")
    yield tag("p", "A star marks an EER that is clearly not chance, allowing for how many attacks were tried.")
    groups = {own.capitalize(): [a for a in evidence.attacks if a.threat == own] for own in get_args(Threat)}
    for title, attacks in (groups | {"Linkage between outputs that share a voice": evidence.linkage}).items():
        yield folded(title, _grid(attacks)) if attacks else ""


def _sections(examination: Examination, judgement: Judgement, trained: str) -> Iterator[str]:
    evidence = examination.evidence
    speakers = f" by {counted(evidence.speakers, 'labelled speaker')}" * bool(evidence.speakers)
    yield tag(
        "h1",
        f"Privacy audit of {counted(evidence.recordings, 'recording')}{speakers}, {evidence.seconds / 60:.1f} minutes",
    )
    yield f'<section class="verdict {judgement.verdict.replace(" ", "-")}">{tag("h2", judgement.verdict.capitalize())}'
    yield from (tag("p", reason) for reason in judgement.reasons)
    yield f"{tag('h3', 'What to do')}{bullets(judgement.advice)}</section>"
    if best := evidence.strongest():
        yield from _cues(evidence)
        yield from _people(examination, best)
    yield from _ranks(evidence) if evidence.ranks else ()
    yield from _remains(evidence)
    yield from _utility(evidence)
    yield trained
    yield from _every_attack(evidence) if best else ()
    yield tag("h2", "Limits") + bullets([*evidence.notes, *_LIMITS])
    yield tag("p", f"Made by voiceveil {version('voiceveil')}. This page holds no audio, transcript or name.")


def page(examination: Examination, judgement: Judgement, trained: str) -> str:
    """`trained` is the section with the radar chart."""
    return document(f"Privacy audit: {judgement.verdict}", _sections(examination, judgement, trained))
