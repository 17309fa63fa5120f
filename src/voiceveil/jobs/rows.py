"""An output as its data set lists it: with new ids, the words that it says, and only the columns that are allowed."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from voiceveil.errors import UsageError
from voiceveil.jobs.tasks import Task
from voiceveil.jobs.work import Receipt
from voiceveil.media.sets.model import Columns, DataSet, Row, Utterance
from voiceveil.settings import Settings, column_key
from voiceveil.vault import Vault

_SPEAKER = ("speaker", "speaker_id", "utt2spk", "spk2utt")
_ALWAYS = ("text", "file_name", "audio_filepath", "duration", "offset", "segments", "utt2dur", "reco2dur")
_FOR_KALDI = {"gender": "spk2gender", "emotion": "utt2emo"}


def _names(column: str, kind: str) -> set[str]:
    """By which a user may ask for it."""
    return {column_key(column), *([column.partition("2")[2]] if kind == "kaldi" else [])}


class Rows:
    def __init__(self, datasets: Iterable[DataSet], vault: Vault, settings: Settings) -> None:
        self._vault, self._settings, self._wanted = vault, settings, settings.columns
        self.ids: set[tuple[str, str, str]] = set()  # what each is of, the new one and the old
        self._kept: dict[DataSet | None, dict[str, str]] = {None: {}}  # each column's name in the output
        known, offered = {*_SPEAKER, *_ALWAYS}, set[str]()
        for own in datasets:
            columns = {name for entry in own.entries for one in entry.utterances for name in one.columns}
            known |= {name for column in columns for name in _names(column, own.kind)}
            known |= {own.form.get("speaker") or "", own.form.get("text") or ""}
            offered |= columns
            if settings.challenge and own.kind != "kaldi":
                self._kept[own] = {name: _FOR_KALDI[name] for name in columns & _FOR_KALDI.keys()}
            else:
                self._kept[own] = {c: c for c in columns if settings.challenge or _names(c, own.kind) & self._wanted}
        if unknown := self._wanted - known:
            there = f"choose from: {', '.join(sorted(offered))}" if offered else "the input has no other columns"
            raise UsageError(f"there is no column {min(unknown)} to keep; {there}")
        self.dropped = sorted(offered - {name for kept in self._kept.values() for name in kept})

    def __call__(self, task: Task, receipt: Receipt) -> Row:
        entry, timeline, texts = task.source.given.entry, receipt.timeline, iter(receipt.texts)
        stem = task.name.rpartition("/")[2].rpartition(".")[0]
        name = entry.id if self._settings.keep_names else self._noted("recording", f"r{stem}", entry.id)
        utterances = []
        for one in entry.utterances or ([Utterance(entry.id)] if self._settings.challenge else []):
            text = one.text if one.text is None or self._settings.words == "keep" else next(texts)
            speaker, channels = self._speaker(task, one.speaker), one.channels if timeline.channels > 1 else ()
            new = replace(one, id=self._id(task, one, speaker, stem), speaker=speaker, text=text, channels=channels)
            utterances.append(replace(new, columns=self._columns(task, one.columns)))
        return Row(name, task.target, timeline.rate, timeline.samples, timeline.channels, utterances)

    def _noted(self, kind: str, new: str, old: str) -> str:
        self.ids.add((kind, new, old))
        return new

    def _speaker(self, task: Task, label: str | None) -> str | None:
        """Ids begin with a letter, so that no reader takes one for a number."""
        dataset, settings = task.source.given.dataset, self._settings
        if not label or not dataset or self._wanted.intersection((*_SPEAKER, dataset.form.get("speaker"))):
            return label
        if settings.challenge or (settings.keep_names and dataset.kind == "kaldi"):
            return "_".join(label.split())  # Kaldi's utterance ids have to sort as their speakers do
        own = label.casefold() if dataset.kind == "audiofolder" else label
        # One id would link the recordings that were given different voices so as not to be linked.
        apart = f"/{task.source.digest}" if settings.voices == "per-file" else ""
        return self._noted("speaker", f"s{self._vault.new_name(f'speaker/{own}{apart}')}", label)

    def _id(self, task: Task, one: Utterance, speaker: str | None, stem: str) -> str:
        if not task.sheet or task.sheet.kind in ("audiofolder", "nemo"):
            return ""  # they have none
        if self._settings.keep_names:
            return one.id
        start = f"{speaker}-" if speaker and task.sheet.kind == "kaldi" else "u"
        return self._noted("utterance", start + self._vault.new_name(f"utterance/{stem}/{one.id}"), one.id)

    def _columns(self, task: Task, columns: Columns) -> Columns:
        kept = self._kept[dataset := task.source.given.dataset]
        found: dict[str, Any] = {kept[name]: value for name, value in columns.items() if name in kept}
        if dataset and dataset.kind == "kaldi" and "trials" in found:
            found["trials"] = [(self._speaker(task, speaker), verdict) for speaker, verdict in found["trials"]]
        elif self._settings.challenge and dataset and dataset.kind != "kaldi":
            found = {name: str(value).lower() for name, value in found.items() if value}
            found |= {"spk2gender": found["spk2gender"][0]} if "spk2gender" in found else {}
        return found
