"""The private side of a run: the key, what derives from it, and the map from new names to old."""

import hashlib
import hmac
import json
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from voiceveil.atomic import replacing
from voiceveil.errors import UsageError

FORMAT = 1
_KEY_FILE = "vault.json"
_KEY_BYTES = 32


def default_folder(output: Path) -> Path:
    """One vault per output folder, away from anything the user might zip or sync."""
    name = hashlib.sha256(os.fsencode(output.resolve())).hexdigest()[:16]
    return platformdirs.user_data_path("voiceveil") / "vaults" / name


@dataclass(frozen=True)
class Vault:
    folder: Path | None = None  # None for a throw-away key that is stored nowhere
    key: bytes = field(default_factory=lambda: secrets.token_bytes(_KEY_BYTES), repr=False)

    @classmethod
    def open(cls, folder: Path) -> "Vault":
        """Open the vault in `folder`, or make one there if the folder is new or empty."""
        try:
            if not (folder / _KEY_FILE).exists():
                _create(folder)
            stored = json.loads((folder / _KEY_FILE).read_bytes())
            if stored["format"] != FORMAT:
                raise UsageError(f"the vault {folder} was made by a newer voiceveil; upgrade to open it")
            if len(key := bytes.fromhex(stored["key"])) != _KEY_BYTES:
                raise ValueError
            folder.chmod(0o700)
        except OSError as error:
            raise UsageError(f"the vault {folder} cannot be opened ({error.strerror})") from error
        except (ValueError, KeyError, TypeError):
            raise UsageError(f"{folder / _KEY_FILE} is damaged; restore it from a backup") from None
        return cls(folder, key)

    def _derive(self, *parts: str) -> bytes:
        """Part of the stored format: a change here would give every vault new voices and names."""
        return hmac.digest(self.key, json.dumps(parts).encode(), "sha256")

    def voice_seed(self, label: str) -> int:
        return int.from_bytes(self._derive("voice", label))

    def new_name(self, label: str) -> str:
        return self._derive("name", label).hex()[:16]

    def surrogate_seed(self, label: str) -> int:
        return int.from_bytes(self._derive("surrogate", label))

    def remember(self, sources: dict[Path, Path]) -> None:
        """Store the source of each output."""
        self._store_map("names", {str(new.resolve()): str(old.resolve()) for new, old in sorted(sources.items())})

    def sources(self) -> dict[Path, Path]:
        """The source of every output that was planned with this vault."""
        return {Path(new): Path(old) for stored in self._maps("names") for new, old in stored.items()}

    def remember_draws(self, draws: dict[str, int]) -> None:
        """Store which of its seed's voices each label got."""
        if draws:
            self._store_map("voices", draws)

    def draws(self) -> dict[str, int]:
        return {label: draw for stored in reversed(self._maps("voices")) for label, draw in stored.items()}

    def remember_turns(self, stem: str, rttm: str) -> None:
        """A file that exists may have been corrected, and is left alone."""
        if self.folder and not (path := self.folder / "turns" / f"{stem}-{_hash(rttm)}.rttm").exists():
            _store(path, rttm)

    def _store_map(self, kind: str, entries: dict[str, Any]) -> None:
        """Every distinct map has its own file, so no run disturbs another's."""
        if self.folder:
            text = json.dumps(entries, indent=1)
            _store(self.folder / kind / f"{_hash(text)}.json", text)

    def _maps(self, kind: str) -> list[dict[str, Any]]:
        """The oldest first."""
        found = []
        for path in sorted(self.folder.glob(f"{kind}/*.json"), key=os.path.getmtime) if self.folder else []:
            try:
                found.append(dict(json.loads(path.read_bytes())))
            except (ValueError, TypeError):
                raise UsageError(f"{path} is damaged; restore it from a backup") from None
        return found


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _store(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.touch(0o600)
        draft.write_text(text, encoding="utf-8")


def _create(folder: Path) -> None:
    """The vault appears whole, and of two runs that race to make it, both get the winner's key."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise UsageError(f"{folder} holds other files and is not a vault; give a new or empty folder")
    folder.mkdir(mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=folder, prefix=".") as draft, suppress(FileExistsError):
        json.dump({"format": FORMAT, "key": secrets.token_hex(_KEY_BYTES)}, draft)
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, folder / _KEY_FILE)
