"""What the commands share."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from voiceveil.cli.output import say_error
from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.settings import (
    Device,
)

TUNING = "For experiments"
DeviceOption = Annotated[Device, Option(help="Where the models run.")]
WeightsOption = Annotated[Path | None, Option(help="A folder of weights from a recipe.", rich_help_panel=TUNING)]


@contextmanager
def exit_on_error() -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away, as after Ctrl-C
    try:
        yield
    except (VoiceveilError, OSError) as error:
        say_error(str(error))
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
