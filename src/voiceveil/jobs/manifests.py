"""An output's manifests. They are written from the ledger's rows, and so list exactly the outputs that are there."""

import gzip
import os
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from voiceveil.atomic import replacing
from voiceveil.jobs.delivery import remove
from voiceveil.jobs.layout import Sheet
from voiceveil.jobs.ledger import Ledger
from voiceveil.media.sets.kinds import WRITERS
from voiceveil.media.sets.model import Files, Row, Utterance


class Manifests:
    def __init__(self, ledger: Ledger, scope: str, drafts: Path) -> None:
        self._ledger, self._scope, self._drafts = ledger, scope, drafts

    def withhold(self) -> None:
        """While outputs are made, so that a data set is never taken for whole before it is."""
        for path in self._ledger.entries("manifest", self._scope):
            Path(path).unlink(missing_ok=True)

    def enter(self, rows: Iterable[tuple[Sheet, str, Row]], origins: Container[str]) -> None:
        """Rows with their sheets and origins, in place of all earlier ones from these origins."""
        earlier, entries = self._ledger.entries("row", self._scope), {}
        others = {old["sheet"] for old in earlier.values() if old["origin"] not in origins}
        forms = {key: form for key, form in self._ledger.entries("form", self._scope).items() if key in others}
        for sheet, origin, row in rows:
            form = forms.get(key := f"{sheet.kind}/{sheet.folder}", {})
            # Where tables are merged, no column is lost.
            forms[key] = {name: value or form.get(name, value) for name, value in sheet.form.items()}
            entries[row.path] = {"sheet": key, "origin": origin, "row": asdict(row)}
        gone = [path for path, old in earlier.items() if old["origin"] in origins and path not in entries]
        self._ledger.drop("row", self._scope, gone)
        self._ledger.put("form", self._scope, forms)
        self._ledger.put("row", self._scope, entries)

    def publish(self, copies: Mapping[str, Files] | None = None) -> list[Path]:
        """`copies` are files that take the place of those that would be written, by their sheet's folder."""
        sheets, forms, files = defaultdict(list), self._ledger.entries("form", self._scope), dict[str, str]()
        for entry in self._ledger.entries("row", self._scope).values():
            utterances = [Utterance(**one) for one in entry["row"]["utterances"]]
            sheets[entry["sheet"]].append(Row(**entry["row"] | {"utterances": utterances}))
        for key, rows in sheets.items():
            kind: Any = key.partition("/")[0]
            folder = Path(self._scope, place := key.partition("/")[2])
            written = WRITERS[kind](folder, rows, forms[key]) | (copies or {}).get(place, {})
            files |= {f"{folder}{os.sep}{name}": text for name, text in written.items()}
        stale = self._ledger.entries("manifest", self._scope).keys() - files.keys()
        self._ledger.put("manifest", self._scope, dict.fromkeys(files, True))
        for path in stale:
            remove(Path(path), self._scope)
        self._ledger.drop("manifest", self._scope, stale)
        for path in sorted(files, key=lambda path: path.endswith("wav.scp")):  # which makes it a Kaldi folder
            self._write(Path(path), files[path].encode(errors="surrogateescape"))
        return list(map(Path, files))

    def _write(self, path: Path, content: bytes) -> None:
        content = gzip.compress(content, 6, mtime=0) if path.suffix == ".gz" else content
        if not path.is_file() or path.read_bytes() != content:
            with replacing(self._drafts / path.name) as draft:
                draft.write_bytes(content)
            path.parent.mkdir(parents=True, exist_ok=True)
            (self._drafts / path.name).replace(path)
