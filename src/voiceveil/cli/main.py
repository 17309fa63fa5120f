"""The `voiceveil` command."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import voiceveil
from voiceveil.audit.options import AuditSettings
from voiceveil.cli.common import TUNING, DeviceOption, WeightsOption, exit_on_error
from voiceveil.cli.measuring import audit, utility
from voiceveil.cli.output import progress_bar, say_forgotten, say_found, say_report, say_scan
from voiceveil.jobs.report import Withdrawal
from voiceveil.media.formats import FORMATS
from voiceveil.settings import (
    CATEGORIES,
    SPOKEN,
    Decoders,
    Method,
    Preset,
    Settings,
    Transcripts,
    Voices,
    Words,
    names_in,
)

app = typer.Typer(
    help="Share recorded speech without exposing who spoke.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # those print local variables
)
_SPEAKERS, _FINDING, _MANY = "Who speaks", "Finding identifiers", "Whole corpora"
_Inputs = Annotated[
    list[Path],
    Argument(metavar="IN...", help="Recordings, folders, Kaldi folders, or Lhotse or NeMo manifests.", readable=False),
]
_speaking, _finding, _many = (partial(Option, rich_help_panel=panel) for panel in (_SPEAKERS, _FINDING, _MANY))
_Workers = Annotated[
    int | None, _many(metavar="N", help="Processes, of about 3 GB each. By default one, or all that a cluster holds.")
]
_Ray = Annotated[str | None, _many(metavar="ADDRESS", help="Work on this Ray cluster, which shares the files.")]
_TimeLimit = Annotated[
    float | None, _many(metavar="SECONDS", help="For each file. By default, 15 minutes without any progress.")
]
_Entities = Annotated[
    list[str] | None, _finding(metavar="A,B", help=f"Some of {', '.join(CATEGORIES)}; or all. By default all but misc.")
]
_Always = Annotated[Path | None, _finding(metavar="FILE", help="Words and phrases to replace, one per line.")]
_Never = Annotated[Path | None, _finding(metavar="FILE", help="Words and phrases to leave, one per line.")]
_Recognizer = Annotated[str, _finding(metavar="MODEL", help="A Whisper model: a hub name or a folder.")]
_Tagger = Annotated[str | None, _finding(metavar="MODEL", help="A named-entity tagger: a hub name or a folder.")]
_Language = Annotated[str, _finding(metavar="CODE", help="Any other than en needs --tagger, or --words keep.")]


def _categories(given: list[str] | None) -> Sequence[str]:
    names = names_in(given) if given else Settings.entities
    return CATEGORIES if names == ["all"] else names


@app.command()
def anonymize(
    inputs: _Inputs,
    output: Annotated[Path, Option("--output", "-o", help="A file for one input file, else a folder.")],
    preset: Annotated[
        Preset,
        Option(
            help="expressive keeps more of the emotion, and hides less. private gives up rhythm and melody. "
            "voiceprivacy keeps words and names, and writes the challenge's layout."
        ),
    ] = Settings.preset,
    words: Annotated[
        Words | None, Option(help="What becomes of spoken names, numbers and places.", show_default="replace")
    ] = None,
    voice: Annotated[
        Method, Option(help="keep changes the identifiers only. mcadams is a control for audits, and NO PROTECTION.")
    ] = Settings.voice,
    transcript: Annotated[Transcripts | None, Option(help="Write the output's transcript beside it.")] = None,
    fast: Annotated[
        bool, Option("--fast", help="With --words keep, do without a transcript. For clean recordings.")
    ] = False,
    decoder: Annotated[
        Decoders, Option(help="The light one was distilled from the full one, which is slower.")
    ] = Settings.decoder,
    room: Annotated[bool, Option("--room", help="Add an invented room's echo and noise, for training on.")] = False,
    voices: Annotated[
        Voices | None,
        _speaking(
            help="Who shares a voice. Speakers come from --rttm, from a data set, or else by ear.",
            show_default="per-speaker",
        ),
    ] = None,
    speakers: Annotated[int | None, _speaking(metavar="N", help="How many people speak in each recording.")] = None,
    rttm: Annotated[Path | None, _speaking(help="Who speaks when: an RTTM file, or a folder of them.")] = None,
    keep_speaker: Annotated[
        list[str] | None,
        _speaking(
            metavar="WHO", help="Leave this voice alone: a time at which it speaks (0:12), channel1, or a label."
        ),
    ] = None,
    speaker_encoder: Annotated[
        str | None, _speaking(metavar="MODEL", help="A WeSpeaker-style ONNX model: a hub name, a folder or a file.")
    ] = None,
    keep_video: Annotated[bool, Option("--keep-video", help="Copy the picture. Faces and lips are untouched.")] = False,
    summary: Annotated[Path | None, Option(metavar="FILE", help="Write the run's whole summary here too.")] = None,
    keep_names: Annotated[bool, Option("--keep-names", help="Keep file names, which may identify people.")] = False,
    format: Annotated[
        str | None, Option(metavar="EXT", help=f"One of {', '.join(FORMATS)}. By default the input's, or else wav.")
    ] = None,
    vault: Annotated[Path | None, Option(help="The private folder for the key, the plans and the old names.")] = None,
    keep_columns: Annotated[
        list[str] | None, _many(metavar="A,B", help="A data set's columns to copy as they are. Others are left out.")
    ] = None,
    workers: _Workers = None,
    ray: _Ray = None,
    time_limit: _TimeLimit = None,
    device: DeviceOption = Settings.device,
    entities: _Entities = None,
    always: _Always = None,
    never: _Never = None,
    recognizer: _Recognizer = Settings.recognizer,
    tagger: _Tagger = None,
    language: _Language = Settings.language,
    allow_garbled: Annotated[
        bool, Option("--allow-garbled", help=f"Speak languages besides {', '.join(SPOKEN)}, and lose many words.")
    ] = False,
    guidance: Annotated[
        bool, Option(help="Let a transcript sharpen the words.", rich_help_panel=TUNING)
    ] = Settings.guidance,
    flow_steps: Annotated[
        int, Option(help="Steps of the content flow; 1 is plain regression.", rich_help_panel=TUNING)
    ] = Settings.flow_steps,
    voice_weight: Annotated[
        float, Option(help="From -1 to 1. Anything but 0 lets the source shape the new voice.", rich_help_panel=TUNING)
    ] = Settings.voice_weight,
    weights: WeightsOption = None,
) -> None:
    """Speak recordings again in voices that belong to nobody, with other names, numbers and places."""
    with exit_on_error(), progress_bar() as progress:
        settings = Settings(
            preset=preset,
            keep_columns=keep_columns or (),
            workers=workers,
            ray=ray,
            time_limit=time_limit,
            words=words,
            voice=voice,
            entities=_categories(entities),
            always=always,
            never=never,
            transcript=transcript,
            recognizer=recognizer,
            tagger=tagger,
            language=language,
            allow_garbled=allow_garbled,
            fast=fast,
            decoder=decoder,
            room=room,
            voices=voices,
            speakers=speakers,
            rttm=rttm,
            keep_speaker=keep_speaker or (),
            speaker_encoder=speaker_encoder,
            keep_video=keep_video,
            summary=summary,
            keep_names=keep_names,
            format=format,
            vault=vault,
            device=device,
            guidance=guidance,
            flow_steps=flow_steps,
            voice_weight=voice_weight,
            weights=weights,
        )
        report = voiceveil.anonymize(inputs, output, settings, progress)
    say_report(report, output, settings)
    raise typer.Exit(1 if report.failures else 0)


@app.command()
def scan(
    inputs: _Inputs,
    vault: Annotated[Path, Option(help="The private folder that gets the plans.")],
    workers: _Workers = None,
    ray: _Ray = None,
    time_limit: _TimeLimit = None,
    device: DeviceOption = Settings.device,
    entities: _Entities = None,
    always: _Always = None,
    never: _Never = None,
    recognizer: _Recognizer = Settings.recognizer,
    tagger: _Tagger = None,
    language: _Language = Settings.language,
) -> None:
    """Write a plan for each recording, to check and edit before `anonymize --vault` follows it."""
    with exit_on_error(), progress_bar() as progress:
        settings = Settings(
            vault=vault,
            workers=workers,
            ray=ray,
            time_limit=time_limit,
            device=device,
            entities=_categories(entities),
            always=always,
            never=never,
            recognizer=recognizer,
            tagger=tagger,
            language=language,
        )
        report = voiceveil.scan(inputs, settings, progress)
    say_scan(report)
    raise typer.Exit(1 if report.failures else 0)


@app.command()
def review(
    vault: Annotated[Path, Argument(metavar="VAULT", help="The vault of a scan, or a new folder.", readable=False)],
    browser: Annotated[bool, Option(help="Open the page. Without, only its address is printed.")] = True,
) -> None:
    """Check and correct the plans in a page on this machine, and hear the result."""

    def ready(address: str) -> None:
        print(f"The page is at {address}\nKeep this address to yourself. Ctrl-C stops it.", flush=True)

    with exit_on_error(), suppress(KeyboardInterrupt):
        voiceveil.review(vault, browser, ready)


app.command()(audit)
app.command()(utility)


@app.command()
def forget(
    vault: Annotated[Path, Argument(metavar="VAULT", help="The vault of the runs.", readable=False)],
    speaker: Annotated[str, Argument(metavar="SPEAKER", help="Their label in the input, or a recording of theirs.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Delete without asking.")] = False,
) -> None:
    """List the outputs of a participant who withdraws, and delete them once you confirm."""

    def confirm(found: Withdrawal) -> bool:
        say_found(found)
        with suppress(typer.Abort):  # nobody is there to answer
            return yes or typer.confirm("Delete them for good?")
        return False

    with exit_on_error():
        say_forgotten(voiceveil.forget(vault, speaker, confirm))


@app.command()
def models() -> None:
    """Fetch every model now, so that later runs need no network."""
    from voiceveil.jobs.auditing.kit import Kit
    from voiceveil.pipeline import Pipeline

    with exit_on_error():
        Pipeline(Settings(device="cpu")).load_hearing()
        Kit(AuditSettings(device="cpu"))
    print("All models are on this machine. voiceveil now works offline.")
