"""Where in the output folder each recording and manifest goes, and under what name."""

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.inputs import Listing
from voiceveil.jobs.sources import Source
from voiceveil.media.formats import FORMATS, extension
from voiceveil.media.output import Plain
from voiceveil.media.picture import picture_codec
from voiceveil.media.read import Part
from voiceveil.media.sets.model import DataSet, Form, Kind
from voiceveil.settings import Settings
from voiceveil.units import LISTEN_RATE
from voiceveil.vault import Vault

SUFFIX = "_voiceveil"  # of a VoicePrivacy set's name
_LOSSLESS = ("wav", "flac")
# The words by which `datasets` knows a split. They name nobody, and are all that is kept of a folder's name.
_SPLIT = re.compile(r"(?<![a-z])(train(ing)?|validation|valid|dev|val|test(ing)?|eval(uation)?)(?![a-z])")


@dataclass(frozen=True, eq=False)
class Sheet:
    """The manifests of one data set in the output."""

    kind: Kind
    folder: str  # from the output folder, ending in a slash unless it is empty
    form: Form


class Layout:
    def __init__(self, listing: Listing, vault: Vault, settings: Settings, form: str | None) -> None:
        self._vault, self._settings, self._form, self._copies = vault, settings, form, Counter[tuple[str, str]]()
        listed = [own for own in listing.datasets if own.kind != "audiofolder"]
        if listed and (form not in (None, *_LOSSLESS) or settings.keep_video):
            raise UsageError(f"the audio of {listed[0].manifest} is written as wav or flac, and without a picture")
        alone = len(listed) == 1 and all(given.listed for given in listing.inputs)
        places = [""] if alone else self._places(listed)
        self.sheets: dict[DataSet | None, Sheet] = {
            own: Sheet(own.kind, place, own.form) for own, place in zip(listed, places, strict=True)
        }
        self.sheets |= {own: Sheet(own.kind, self._folders(above), own.form) for own, above in listing.within.items()}
        if settings.challenge:
            for own in (None, *listing.datasets):
                lengths = own.form.get("lengths", []) if own else []
                place = self.sheets[own].folder if own in listed else ""
                self.sheets[own] = Sheet("kaldi", place, {"segments": False, "lengths": lengths})

    def _places(self, datasets: list[DataSet]) -> list[str]:
        """A folder for each of several."""
        if self._settings.keep_names:
            names = [own.name + SUFFIX * self._settings.challenge for own in datasets]
            if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
                raise UsageError(f"two data sets would both become {twice[0]}; give each a run of its own")
            return [f"{name}/" for name in names]
        splits = [found[0] if (found := _SPLIT.search(own.name)) else "set" for own in datasets]
        return [
            f"{split}-{self._vault.new_name(f'set/{own.manifest.resolve()}')[:8]}/"
            if split == "set" or splits.count(split) > 1
            else f"{split}/"
            for own, split in zip(datasets, splits, strict=True)
        ]

    def _folders(self, above: str) -> str:
        if self._settings.keep_names:
            return above
        return "".join(f"{found[0]}/" for name in above.split("/") if (found := _SPLIT.search(name)))

    def name(self, source: Source) -> str:
        """From the output folder. Raises VoiceveilError for one that would leave it."""
        given, settings = source.given, self._settings
        sheet, own = self.sheets.get(given.dataset), extension(given.entry.path)
        if sheet and sheet.kind != "audiofolder":
            folder = sheet.folder + ("wav/" if sheet.kind == "kaldi" else "audio/")
            ending = self._form or (own if own in _LOSSLESS and sheet.kind != "kaldi" else "wav")
        else:
            folder = self._folders(given.name.rpartition("/")[0] + "/") if sheet and not settings.keep_names else ""
            ending = self._form or _own_format(given.entry.path, settings.keep_video)
        if not settings.keep_names:
            self._copies[folder, label := f"{source.digest}/{given.entry.path.name}"] += 1
            return f"{folder}{self._vault.new_name(f'{label}/{self._copies[folder, label]}')}.{ending}"
        if settings.challenge or given.listed:
            name = f"{given.entry.id}.{ending}"
        else:
            name = given.name if own == ending else f"{given.name.removesuffix(given.entry.path.suffix)}.{ending}"
        if given.dataset and ({"", ".", ".."} & set(re.split(r"[/\\]", name)) or os.path.splitdrive(name)[0]):
            raise VoiceveilError("its name would lead out of the output folder; let it get a new one")
        return folder + name

    def plain(self, source: Source) -> Plain | None:
        if self._settings.challenge:
            return Plain(LISTEN_RATE, mono=True)
        return Plain(source.given.entry.rate, source.given.entry.mono) if source.given.listed else None


def by_utterance(listing: Listing) -> Listing:
    """For VoicePrivacy, where every utterance is a recording with its id for a name."""
    inputs = []
    for given in listing.inputs:
        entry, kind = given.entry, given.dataset and given.dataset.kind
        for number, one in enumerate(entry.utterances or [None], 1):
            name = entry.path.stem if kind in (None, "audiofolder", "nemo") or not one else one.id
            name = "_".join(name.split()) + f"-{number}" * (kind == "nemo" and len(entry.utterances) > 1)
            own = replace(entry, id=name, utterances=[one] if one else [])
            if one:
                first, channels = entry.part.start, entry.part.channels
                end = entry.part.end if one.end is None else first + one.end
                part = Part(
                    channels if len(channels) == 1 else tuple(one.channels), first + max(one.start or 0, 0), end
                )
                own = replace(own, part=part, utterances=[replace(one, id=name, start=None, end=None, channels=())])
            inputs.append(replace(given, entry=own, shared=given.shared or len(entry.utterances) > 1))
    return replace(listing, inputs=inputs)


def _own_format(source: Path, keep_video: bool) -> str:
    own = extension(source) if extension(source) in FORMATS else "wav"
    with suppress(VoiceveilError):  # it fails by itself when its turn comes
        if keep_video and not FORMATS[own].video and picture_codec(source):
            return "mkv"
    return own
