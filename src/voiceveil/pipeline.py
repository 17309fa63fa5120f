"""The whole product: plan what becomes of the words, keep only a script of the rest, and speak that in new voices."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from voiceveil.account import Account
from voiceveil.blocks import overlaid, resampled
from voiceveil.errors import VoiceveilError
from voiceveil.listen import keeping
from voiceveil.listen.doubts import doubts
from voiceveil.listen.keypad import keypad_tones
from voiceveil.listen.lanes import Lane, lanes_of
from voiceveil.listen.level import SPEECH_POWER, active_power, power
from voiceveil.listen.listener import Hearing
from voiceveil.listen.prompter import Prompter
from voiceveil.listen.proofread import proofread
from voiceveil.listen.speakers import Speaker, by_turns, by_voice
from voiceveil.listen.timbre import opening, timbre
from voiceveil.media.output import Output
from voiceveil.media.read import Part, Tape
from voiceveil.models import Models
from voiceveil.patching import patches
from voiceveil.plan import NAMELESS, Cast, Channels, Edit, Passage, Plan, Plans, Turn, frames_in, lanes_for
from voiceveil.settings import Settings
from voiceveil.silencing import left_of, silenced
from voiceveil.source import side_by_side, with_source
from voiceveil.units import LISTEN_RATE, SPEAK_RATE, Advance, Floats, Mask, ignore, part_of
from voiceveil.voice.mix import together, with_tones
from voiceveil.voice.presets import balanced, expressive
from voiceveil.voice.recite import recite
from voiceveil.voice.room import in_room
from voiceveil.voice.speakers import Voice
from voiceveil.voice.splice import splice

if TYPE_CHECKING:
    from voiceveil.words.lists import Lists

_LISTENING = 0.6  # its rough share of the work, for progress

Lanes = Mapping[Channels, Lane]
Sounds = dict[Channels, Iterable[Floats]]  # new ones, at the recording's rate
Kept = dict[Channels, Mask]  # the frames in which the source's own sound gets out


class Pipeline:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.models = settings, Models(settings)
        self.files_at_once = self.models.workers.count + 1  # so that one is read or written while the others compute

    def load_hearing(self) -> None:
        """Load the models that hear words and find names as well, if the settings need them. Plans need neither."""
        if self.settings.planned or self.settings.guided:
            self.models.scribe  # noqa: B018
        if self.settings.words != "keep":
            self.models.tagger  # noqa: B018

    def draft(self, tape: Tape, lists: Lists, advance: Advance = ignore, passages: Sequence[Passage] = ()) -> Plans:
        """The words, and the edits that this recording calls for by itself, with no surrogates yet."""
        lanes, plans, strict = lanes_of(tape), {}, self.settings.words != "keep"
        scribe = self.models.scribe.remembering() if strict and passages else self.models.scribe
        for number, (name, lane) in enumerate(lanes.items()):
            progress, wary = part_of(advance, number / len(lanes), 1 / len(lanes)), not self.settings.challenge
            plan = scribe(lane, progress, strict, wary and not self.settings.allow_garbled)
            plans[name] = plan.with_edits(keypad_tones(lane) if strict and "keypad" in self.settings.entities else [])
        if not strict or not passages:
            return self.find(plans, lists) if strict else plans
        from voiceveil.words.find import either

        scores, best, written = scribe.scores if self.settings.language == "en" else None, {}, {}
        for name, lane in lanes.items():
            own = [passage for passage in passages if lanes_for(passage, [name])]
            best[name], written[name] = proofread(lane, plans[name], own, scores, self.models.workers, advance)
        return either(best, self.find(plans, lists), self.find(written, lists), lists)

    def recall(self, tape: Tape, plans: Plans, advance: Advance) -> Plans:
        """With the words of the edits that were too secret to store, and that still need surrogates."""
        lanes = lanes_of(tape, plans)
        return {name: self.models.scribe.recall(lanes[name], plan, advance) for name, plan in plans.items()}

    def find(self, plans: Plans, lists: Lists) -> Plans:
        from voiceveil.words.find import find

        tag = partial(self.models.tagger, workers=self.models.workers)
        return find(plans, tag, self.settings.entities, lists, self.settings.language)

    def convert(
        self, tape: Tape, output: Output, cast: Cast, advance: Advance, plans: Plans | None = None
    ) -> tuple[Account, Plans]:
        """Write the output whole, or raise and write nothing. The plans come back without words lost to echoes."""
        settings, lanes, plans = self.settings, lanes_of(tape, plans), plans or {}
        source_gets_out = settings.voice == "keep" or bool(settings.keep_speaker)
        shut = {name: silenced(name, lanes, plans, source_gets_out) for name in lanes}
        plans = {name: left_of(plan, shut[name]) for name, plan in plans.items()}
        if settings.voice == "keep":
            sounds: Sounds = {
                name: overlaid(patches(replace(lane, muted=shut[name]), plans[name], tape.rate, self._imitate))
                for name, lane in lanes.items()
            }
            kept = {name: ~frames for name, frames in shut.items()}
            silent = not any(lane.loudness.any() for lane in lanes.values())
            account = Account(tape.timeline.seconds, silent, doubts=doubts(plans.values(), []))
        else:
            sounds, kept, account = self._recast(tape, lanes, shut, plans, cast, part_of(advance, 0, _LISTENING))
        if settings.words == "tone":
            sounds = {name: with_tones(sound, plans[name].edits, tape.rate) for name, sound in sounds.items()}
        blocks = side_by_side(sounds, tape.timeline, part_of(advance, _LISTENING, 1 - _LISTENING))
        output.write(with_source(blocks, tape, kept, settings.voice != "keep") if kept else blocks, tape.rate)
        return account, plans

    def _recast(
        self, tape: Tape, lanes: Lanes, shut: Kept, plans: Plans, cast: Cast, advance: Advance
    ) -> tuple[Sounds, Kept, Account]:
        """Every speaker in a voice of their own."""
        blanked = {name: lane.without(shut[name]) for name, lane in lanes.items()}
        hearings, speakers, keepers = self._speakers(lanes, blanked, plans, cast, advance)
        protected = [speaker for speaker in speakers if speaker not in keepers]
        voices = dict(zip(protected, cast.voices([speaker.label for speaker in protected]), strict=True))
        safe = {s: keeping.safe_frames(s, protected, hearings, cast.turns) & ~blanked[s.lane].muted for s in keepers}
        gains, kept = dict.fromkeys(lanes, 1.0), dict[Channels, Mask]()
        for speaker, frames in safe.items():
            sample = opening(blanked[speaker.lane], frames if frames.any() else speaker.speech)
            voices[speaker], kept[speaker.lane] = self._nearest_voice(sample), frames | kept.get(speaker.lane, False)
            gains[speaker.lane] = math.sqrt(active_power(power(sample)) / SPEECH_POWER) if frames.any() else 1
        sounds: Sounds = {}
        for number, (name, hearing) in enumerate(hearings.items()):
            own = [speaker for speaker in speakers if speaker.lane == name]
            parts = [self.speak(hearing, plans.get(name), voices[s], s, s in keepers) for s in own]
            sound = together(parts, len(hearing.phones), number, gains[name])
            sounds[name] = self._finished(sound, cast.room + number, tape.rate)
        people, doubtful = [s.person(safe.get(s)) for s in speakers], doubts(plans.values(), hearings.values())
        return sounds, kept, Account(tape.timeline.seconds, not speakers, people, doubtful)

    def _finished(self, sound: Iterable[Floats], seed: int, rate: int) -> Iterator[Floats]:
        dry = resampled(sound, SPEAK_RATE, rate)
        return in_room(dry, seed, rate) if self.settings.room else dry

    def _speakers(
        self, lanes: Lanes, blanked: Lanes, plans: Plans, cast: Cast, advance: Advance
    ) -> tuple[dict[Channels, Hearing], list[Speaker], list[Speaker]]:
        """What is heard in each lane; who speaks; and which of them keep their voices."""
        settings, models, hearings = self.settings, self.models, {}
        apart = bool(cast.turns or not cast.label or settings.speakers or settings.keep_speaker)
        for number, (name, lane) in enumerate(blanked.items()):
            progress = part_of(advance, number / len(lanes), 1 / len(lanes))
            hearings[name] = self.listen(lane, plans.get(name), progress, apart)
        same = keeping.wary(models.printer.same) if settings.keep_speaker else models.printer.same
        if cast.turns:
            speakers = by_turns(hearings, plans, cast.turns)
        else:
            prints = {name: partial(models.listener.prints, lane) for name, lane in lanes.items()}
            speakers = by_voice(hearings, plans, prints, settings.speakers, same)
        return hearings, *keeping.labelled(speakers, cast.label, settings.kept)

    def turns(self, tape: Tape, plans: Plans, cast: Cast, advance: Advance) -> list[Turn]:
        """Who speaks when, as `convert` would find."""
        lanes, nameless, found = lanes_of(tape, plans), count(1), list[Turn]()
        blanked = {name: lane.without(silenced(name, lanes, plans, False)) for name, lane in lanes.items()}
        for speaker in self._speakers(lanes, blanked, plans, cast, advance)[1]:
            label = speaker.label or f"{NAMELESS}{next(nameless)}"
            found += [Turn(*times, label, speaker.lane) for times in speaker.person(None).turns]
        return found

    def listen(self, lane: Lane, plan: Plan | None = None, advance: Advance = ignore, apart: bool = False) -> Hearing:
        prompter = Prompter(self.settings, lambda: self.models.scribe, self.models.identify, plan)
        hearing = self.models.listener(lane, prompter, advance, apart)
        prompter.check()
        return hearing

    def speak(
        self, hearing: Hearing, plan: Plan | None, voice: Voice, speaker: Speaker | None = None, kept: bool = False
    ) -> Iterator[Floats]:
        """If some of the speaker's own sound is `kept`, the rest has to be said as they said it."""
        models, own = self.models, speaker.frames if speaker else True
        script, felt, hushed = hearing.script(own), None, list[Edit]()
        if plan:
            edits = [edit if not speaker or speaker.says(edit) else replace(edit, surrogate="") for edit in plan.edits]
            script = splice(script, replace(plan, edits=edits), voice.style, models.kokoro)
            hushed = [edit for edit in edits if not edit.surrogate]
        if self.settings.preset == "private" and not kept:
            free = ~frames_in(hushed, len(script.phones)) & own
            script = recite(script, voice.style, models.kokoro, models.workers, free)
        elif self.settings.preset == "expressive" and not kept:
            script, felt = expressive(script, hearing.expression(own))
        elif not kept:
            script, felt = balanced(script, hearing.expression(own), models.usual)
        yield from models.render(script, voice, felt)

    def respeak(self, samples: Floats, seed: int) -> Floats:
        """One utterance with its words kept, at the rate of listening, as an attacker with this tool would make it."""
        hearing, weight = self.listen(Lane.of(samples)), self.settings.voice_weight
        heard = timbre(samples) if weight else None
        voice = self.models.workers.run(partial(self.models.speakers.draw, seed, 0 if heard is None else weight, heard))
        sound = together([self.speak(hearing, None, voice)], len(hearing.phones), seed)
        return np.concatenate(list(self._finished(sound, seed, LISTEN_RATE)))[: len(samples)]

    def _imitate(self, samples: Floats, plan: Plan) -> Floats:
        hearing = self.listen(Lane.of(samples), plan)
        return np.concatenate(list(self.speak(hearing, plan, self._nearest_voice(samples), kept=True)))

    def _nearest_voice(self, samples: Floats) -> Voice:
        if (heard := timbre(samples)) is None:
            return self.voice(0, [])
        nearest = self.models.workers.run(partial(self.models.speakers.draw, 0, 1, heard))
        return Voice(nearest.style, math.exp(heard[-1]))

    def voice(self, seed: int, recordings: Sequence[tuple[Path, Part]]) -> Voice:
        """The voice for a secret seed. At the default weight of 0, the speaker's recordings are not even opened."""
        timbres = []
        for path, part in recordings if self.settings.voice_weight else []:
            with suppress(VoiceveilError):  # an unreadable file fails by itself when its turn comes
                lane = max(lanes_of(Tape(path, part)).values(), key=lambda lane: lane.loudness.sum())
                timbres += [heard] if (heard := timbre(opening(lane, ~lane.muted))) is not None else []
        weight, mean = (self.settings.voice_weight, np.mean(timbres, axis=0)) if timbres else (0.0, None)
        return self.models.workers.run(lambda: self.models.speakers.draw(seed, weight, mean))
