"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `target` only if the block finishes."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_private(target: Path, text: str) -> None:
    """For its owner's eyes only. A path in the text keeps its bytes, even if they are not UTF-8."""
    with replacing(target) as draft:
        draft.touch(0o600)
        draft.write_text(text, encoding="utf-8", errors="surrogateescape", newline="")
