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

from voiceveil.atomic import write_private
from voiceveil.errors import UsageError

FORMAT = 1
KEY_FILE = "vault.json"
AUDITS = "audit"  # the folder of what they, and the other commands, have heard
MODELS = "utility"  # the folder of its checkpoints and results
REVIEW = "review"  # the folder of its lock
DROPPED = "recordings"  # the folder of those that were dropped on the review page
_WITHDRAWN = "withdrawn.txt"
_KEY_BYTES = 32


def default_folder(output: Path) -> Path:
    """One vault per output folder, away from anything the user might zip or sync."""
    return platformdirs.user_data_path("voiceveil") / "vaults" / _place(output.resolve())


def _place(output: Path | str) -> str:
    return hashlib.sha256(os.fsencode(output)).hexdigest()[:16]


@dataclass(frozen=True)
class Vault:
    folder: Path | None = None  # None for a throw-away key that is stored nowhere
    key: bytes = field(default_factory=lambda: secrets.token_bytes(_KEY_BYTES), repr=False)

    @classmethod
    def open(cls, folder: Path) -> Vault:
        """Open the vault in `folder`, or make one there if the folder is new or empty."""
        try:
            if not (folder / KEY_FILE).exists():
                _create(folder)
            stored = json.loads((folder / KEY_FILE).read_bytes())
            if stored["format"] != FORMAT:
                raise UsageError(f"the vault {folder} was made by a newer voiceveil; upgrade to open it")
            if len(key := bytes.fromhex(stored["key"])) != _KEY_BYTES:
                raise ValueError
            folder.chmod(0o700)
        except OSError as error:
            raise UsageError(f"the vault {folder} cannot be opened ({error.strerror})") from error
        except ValueError, KeyError, TypeError:
            raise UsageError(f"{folder / KEY_FILE} is damaged; restore it from a backup") from None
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

    def remember(self, sources: dict[str, str]) -> None:
        """Store the source of each output. Both are real paths."""
        self._store_map("names", dict(sorted(sources.items())))

    def sources(self) -> dict[str, str]:
        """The source of every output that was planned with this vault."""
        return {new: old for stored in self._maps("names") for new, old in stored.items()}

    def run_folder(self, output: str) -> Path | None:
        """For what belongs to the runs into one output, by its real path."""
        return self.folder / "runs" / _place(output) if self.folder else None

    def withdrawn(self) -> set[str]:
        """The labels of speakers, case-folded, and the hashes of recordings, of which nothing more may be made."""
        if not self.folder or not (path := self.folder / _WITHDRAWN).exists():
            return set()
        lines = path.read_text(encoding="utf-8-sig", errors="surrogateescape").casefold().split("\n")
        return {" ".join(line.split()) for line in lines} - {""}

    def withdraw(self, names: set[str]) -> None:
        if self.folder:
            write_private(self.folder / _WITHDRAWN, "".join(f"{name}\n" for name in sorted(self.withdrawn() | names)))

    def remember_draws(self, draws: dict[str, int]) -> None:
        """Store which of its seed's voices each label got."""
        if draws:
            self._store_map("voices", draws)

    def draws(self) -> dict[str, int]:
        return {label: draw for stored in reversed(self._maps("voices")) for label, draw in stored.items()}

    def remember_turns(self, stem: str, rttm: str) -> None:
        """A file that exists may have been corrected, and is left alone."""
        if self.folder and not (path := self.folder / "turns" / f"{stem}-{_hash(rttm)}.rttm").exists():
            write_private(path, rttm)

    def _store_map(self, kind: str, entries: dict[str, Any]) -> None:
        """Every distinct map has its own file, so no run disturbs another's."""
        if self.folder:
            text = json.dumps(entries, indent=1)
            write_private(self.folder / kind / f"{_hash(text)}.json", text)

    def _maps(self, kind: str) -> list[dict[str, Any]]:
        """The oldest first."""
        found = []
        for path in sorted(self.folder.glob(f"{kind}/*.json"), key=os.path.getmtime) if self.folder else []:
            try:
                found.append(dict(json.loads(path.read_bytes())))
            except ValueError, TypeError:
                raise UsageError(f"{path} is damaged; restore it from a backup") from None
        return found


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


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
        os.link(draft.name, folder / KEY_FILE)
