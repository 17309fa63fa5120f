"""The text of manifests. Errors name the line, and never quote it."""

import gzip
import json
import math
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from voiceveil.errors import UsageError

MOST_BYTES = 1_000_000_000


def text_of(path: Path) -> str:
    try:
        if not path.is_file() and path.exists():
            raise UsageError(f"{path} is not a regular file")
        large = path.stat().st_size > MOST_BYTES
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            if large or len(text := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise UsageError(f"{path} is larger than the limit of {MOST_BYTES // 10**9} GB")
        if "\0" in text:
            raise UnicodeError
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"{path} cannot be read ({getattr(error, 'strerror', None) or 'it is damaged'})") from None
    return text


@contextmanager
def reading(path: Path, line: int) -> Iterator[None]:
    """Makes a missing field or a wrong value an error that says where it is."""
    try:
        yield
    except KeyError as error:
        raise UsageError(f"{path}, line {line}: the field {error.args[0]} is missing") from None
    except json.JSONDecodeError, RecursionError:
        raise UsageError(f"{path}, line {line}: this is not JSON") from None
    except ValueError as error:
        raise UsageError(f"{path}, line {line}: {error}") from None
    except TypeError, AttributeError, IndexError:
        raise UsageError(f"{path}, line {line}: a field has the wrong type") from None


def records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Of JSON with one object to a line, or with a list of them; each with its number."""
    listed = (text := text_of(path)).lstrip().startswith("[")
    with reading(path, 1):
        items = json.loads(text) if listed else text.split("\n")
    for number, item in enumerate(items, 1):
        if listed or item.strip():
            with reading(path, number):
                if not isinstance(record := item if listed else json.loads(item), dict):
                    raise ValueError("this is not a JSON object")
            yield number, record


def json_lines(items: Iterable[dict[str, Any]]) -> str:
    return "".join(f"{json.dumps(item)}\n" for item in items)


def seconds_of(value: Any, name: str) -> float:
    try:
        if math.isfinite(seconds := float(str(value).replace(",", "."))):
            return seconds
    except ValueError:
        pass
    raise ValueError(f"the {name} is not a number of seconds")


def stretch(start: float, end: float | None) -> tuple[float, float | None]:
    if end is not None and end < start:
        raise ValueError("it ends before it starts")
    return start, end


def label_of(value: Any) -> str | None:
    return None if value is None else " ".join(str(value).split()) or None


def optional_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        raise ValueError("the text is not a string")
    return None if value is None else str(value)


def located(written: str, folders: Iterable[Path]) -> Path:
    """In the first of these folders that has it."""
    if not written or "\0" in written:
        raise ValueError("the path of the audio is empty or holds a null")
    if (path := Path(written)).is_absolute():
        return path
    return next(filter(os.path.exists, (folder / path for folder in folders)), path)


def around(manifest: Path) -> list[Path]:
    """Where Kaldi's and Lhotse's paths may start: here, or from the manifest up to its recipe's root."""
    return [Path(), *manifest.absolute().parents[:3]]
