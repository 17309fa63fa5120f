"""The sizes of an experiment, from a TOML file that gives those which differ from the defaults."""

import math
import tomllib
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

from voiceveil.errors import UsageError
from voiceveil.settings import column_key

_MOST_BYTES = 100_000


def configured[Sizes](defaults: Sizes, path: Path | str | None) -> Sizes:
    """`defaults` is a dataclass of positive numbers, and of other such dataclasses, which are the file's tables."""
    if path is None:
        return defaults
    try:
        if Path(path).stat().st_size > _MOST_BYTES:
            raise UsageError(f"{path} is larger than the limit of {_MOST_BYTES // 1000} kB")
        return _merged(defaults, tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror})") from error
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def _merged(defaults: Any, table: dict[str, Any]) -> Any:
    changes = dict[str, Any]()
    for written, value in table.items():
        if (usual := vars(defaults).get(name := column_key(written))) is None:
            raise ValueError(f"{written} is not one of: {', '.join(vars(defaults))}")
        if name in changes:
            raise ValueError(f"{name} is given twice")
        if is_dataclass(usual):
            if not isinstance(value, dict):
                raise ValueError(f"{name} has to be a table, which begins with the line [{name}]")
            changes[name] = _merged(usual, value)
        elif type(value) not in (int, float) or not 0 < value < math.inf or type(usual)(value) != value:
            raise ValueError(f"{name} has to be a {'whole ' * isinstance(usual, int)}number above 0, without quotes")
        else:
            changes[name] = type(usual)(value)
    return replace(defaults, **changes)
