"""The `voiceveil` command."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import voiceveil
from voiceveil.cli.output import progress_bar, say_error, say_report
from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.media.formats import FORMATS
from voiceveil.settings import Decoders, Device, Method, Settings, Voices, Words

app = typer.Typer(
    help="Share recorded speech without exposing who spoke.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # those print local variables
)
_TUNING = "For experiments"


@contextmanager
def _exit_on_error() -> Iterator[None]:
    try:
        yield
    except (VoiceveilError, OSError) as error:
        say_error(str(error))
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None


@app.command()
def anonymize(
    inputs: Annotated[list[Path], Argument(metavar="IN...", help="Recordings, or folders of them.", readable=False)],
    output: Annotated[Path, Option("--output", "-o", help="A file for one input file, else a folder.")],
    words: Annotated[Words, Option(help="Spoken names and numbers stay as they are.")] = Settings.words,
    fast: Annotated[
        bool, Option("--fast", help="Four times as fast. More words come out wrong, above all in poor recordings.")
    ] = False,
    decoder: Annotated[
        Decoders, Option(help="The light one was distilled from the full one, which is slower.")
    ] = Settings.decoder,
    voices: Annotated[
        Voices, Option(help="Who shares a voice. Speakers come from metadata.csv; without it, each file is one.")
    ] = Settings.voices,
    keep_names: Annotated[bool, Option("--keep-names", help="Keep file names, which may identify people.")] = False,
    format: Annotated[
        str | None, Option(metavar="EXT", help=f"One of {', '.join(FORMATS)}. By default the input's, or else wav.")
    ] = None,
    vault: Annotated[Path | None, Option(help="The private folder for the key and the map of names.")] = None,
    device: Annotated[Device, Option(help="Where the models run.")] = Settings.device,
    voice: Annotated[
        Method, Option(help="mcadams is a control for audits. It gives NO PROTECTION.", rich_help_panel=_TUNING)
    ] = Settings.voice,
    guidance: Annotated[
        bool, Option(help="Let a transcript sharpen English words.", rich_help_panel=_TUNING)
    ] = Settings.guidance,
    flow_steps: Annotated[
        int, Option(help="Steps of the content flow; 1 is plain regression.", rich_help_panel=_TUNING)
    ] = Settings.flow_steps,
    voice_weight: Annotated[
        float, Option(help="From -1 to 1. Anything but 0 lets the source shape the new voice.", rich_help_panel=_TUNING)
    ] = Settings.voice_weight,
    weights: Annotated[Path | None, Option(help="A folder of weights from a recipe.", rich_help_panel=_TUNING)] = None,
) -> None:
    """Speak recordings again, with the same words and melody, in voices that belong to nobody."""
    with _exit_on_error(), progress_bar() as progress:
        settings = Settings(
            words=words,
            voice=voice,
            fast=fast,
            decoder=decoder,
            voices=voices,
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
    gc.freeze()  # or Python spends half a second on collecting PyTorch's objects as it exits
    raise typer.Exit(1 if report.failures else 0)


@app.command()
def models() -> None:
    """Fetch every model now, so that later runs need no network."""
    from voiceveil.pipeline import Pipeline

    with _exit_on_error():
        Pipeline(Settings(device="cpu"))
    print("All models are on this machine. voiceveil now works offline.")
