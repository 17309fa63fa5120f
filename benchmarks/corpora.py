"""Training speech and its anonymized forms, as data sets that `voiceveil utility` takes."""

import csv
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import soundfile

import voiceveil
from benchmarks.points import Lab, Utterance, kept
from benchmarks.sets import rows_of, spread
from benchmarks.written import written_plans
from recipes.stock import stock_voices
from voiceveil import Settings, planfile
from voiceveil.media.sets.audiofolder import METADATA
from voiceveil.plan import ALL, Plan
from voiceveil.settings import SMALL_RECOGNIZER, Preset
from voiceveil.units import LISTEN_RATE
from voiceveil.voice.room import in_room
from voiceveil.voice.speakers import Voice

Row = dict[str, str]
_lab = cache(Lab)


@dataclass(frozen=True)
class Respoken:
    """New voices, by default one for each speaker. All these share one hearing, which the set's transcripts guide."""

    preset: Preset = "balanced"
    per_file: bool = False
    pooled: bool = False


_RESPOKEN = {
    "voice": Respoken(),
    "per-file": Respoken(per_file=True),
    "pooled": Respoken(pooled=True),
    "private": Respoken("private", per_file=True),
    "expressive": Respoken("expressive"),
}
_WORDS = Settings(voice="keep", recognizer=SMALL_RECOGNIZER, format="flac")
CORPORA = ("mcadams", "words", "both", "room", *_RESPOKEN)


def subset(speech: Path, hours: float, folder: Path) -> Path:
    if not (folder / METADATA).exists():
        _copy(spread(speech, hours), speech, folder)
    return folder


def _copy(rows: Sequence[Row], source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for row in rows:
        shutil.copyfile(source / row["file_name"], folder / row["file_name"])
    if rows:
        _list(rows, folder)


def _as_wav(row: Row) -> Row:
    return row | {"file_name": f"{Path(row['file_name']).stem}.wav"}


def _list(rows: Sequence[Row], folder: Path) -> None:
    with (folder / METADATA).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


class Corpora:
    """Each is made once, from `source`, in a folder of `work`."""

    def __init__(self, source: Path, work: Path, stock: Path | None) -> None:
        self.source, self._work, self._stock, self.vault = source, work, stock, work / "vault"
        self._rows = rows_of(source)
        self._speakers = sorted({row["speaker"] for row in self._rows})

    def __call__(self, name: str) -> Path:
        if not ((output := self._folder(name)) / METADATA).exists():
            output.mkdir(exist_ok=True)
            if name == "mcadams":
                voiceveil.anonymize(self.source, output, Settings(voice="mcadams", format="flac", vault=self.vault))
            elif name in _RESPOKEN:
                _list(self._respoken(_RESPOKEN[name], output), output)
            else:
                _list({"words": self._words, "both": self._both, "room": self._room}[name](output), output)
        return output

    def _folder(self, name: str) -> Path:
        return self._work / f"{self.source.name}-{name}"

    @cached_property
    def _telling(self) -> Path | None:
        """The recordings with an identifier in their transcript. To hear the others too would double the work."""
        if not (folder := self._folder("telling")).exists():
            plans = written_plans(_lab().pipeline, {row["file_name"]: row["text"].split() for row in self._rows})
            _copy([row for row in self._rows if plans[row["file_name"]].edits], self.source, folder)
        return folder if (folder / METADATA).exists() else None

    def _words(self, output: Path) -> list[Row]:
        """The few recordings that are refused stay as they are, so that all corpora have the same utterances."""
        made, texts, rows = dict[str, Path](), dict[str, str](), []
        if self._telling:
            report = voiceveil.anonymize(
                self._telling, run := self._folder("edited"), replace(_WORDS, vault=self.vault)
            )
            made = {source.name: edited for source, edited in report.outputs.items()}
            texts = {row["file_name"]: row["text"] for row in rows_of(run)}
        for row in self._rows:
            edited = made.get(row["file_name"], source := self.source / row["file_name"])
            shutil.copyfile(edited, path := output / source.with_suffix(edited.suffix).name)
            rows.append(row | {"file_name": path.name, "text": texts.get(edited.name, row["text"])})
        return rows

    @cached_property
    def _said(self) -> list[Utterance]:
        return kept(self._work / f"heard-{self.source.name}", lambda: _lab().hear(self.source, self._rows))

    def _speak(self, number: int, voice: Voice, output: Path, plan: Plan | None = None) -> None:
        sound = _lab().sound(self._said[number], voice, plan)
        soundfile.write(output / _as_wav(self._rows[number])["file_name"], sound.clip(-1, 1), LISTEN_RATE)

    def _respoken(self, how: Respoken, output: Path) -> list[Row]:
        (pipeline := _lab().pipeline).settings = Settings(preset=how.preset)
        pool = list(stock_voices(self._stock, pipeline.models.kokoro).values()) if how.pooled and self._stock else []

        def speak(number: int, _: Utterance) -> None:
            seed = number if how.per_file else self._speakers.index(self._rows[number]["speaker"])
            self._speak(number, Voice.from_vector(pool[seed % len(pool)]) if pool else pipeline.voice(seed, []), output)

        _lab().each(speak, self._said)
        return list(map(_as_wav, self._rows))

    def _room(self, output: Path) -> list[Row]:
        """`voice`, as --room leaves it."""
        for number, row in enumerate(rows := rows_of(voiced := self("voice"))):
            dry, rate = soundfile.read(voiced / row["file_name"], dtype="float32")
            (sound,) = in_room([dry], number, rate)
            soundfile.write(output / row["file_name"], sound.clip(-1, 1), rate)
        return rows

    def _both(self, output: Path) -> list[Row]:
        """The voices of `voice`, with the plans of `words`. What has no edit is copied."""
        voiced, rows = self("voice"), list(map(_as_wav, rows_of(self("words"))))
        scanned = voiceveil.scan(self._telling, replace(_WORDS, vault=self.vault)).outputs if self._telling else {}
        plans = {source.name: plan for source, plan in scanned.items()}
        (pipeline := _lab().pipeline).settings = Settings()

        def speak(number: int, _: Utterance) -> None:
            row, path = rows[number], plans.get(self._rows[number]["file_name"])
            if path and (plan := planfile.load(path).plans[ALL]).edits:
                self._speak(number, pipeline.voice(self._speakers.index(row["speaker"]), []), output, plan)
            else:
                shutil.copyfile(voiced / row["file_name"], output / row["file_name"])

        _lab().each(speak, self._said)
        return rows
