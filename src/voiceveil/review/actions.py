"""The page's edits, from what was asked for to the plans that change. A name is changed wherever the vault has it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from voiceveil import planfile
from voiceveil.errors import UsageError
from voiceveil.plan import Channels, Edit, Plan, Plans, Turn, own_label
from voiceveil.review import edits
from voiceveil.review.desk import Desk, Sheet
from voiceveil.review.previews import Previews
from voiceveil.review.studio import Studio
from voiceveil.settings import CATEGORIES, MOST_SPEAKERS
from voiceveil.wording import counted
from voiceveil.words.find import Known
from voiceveil.words.lists import Lists
from voiceveil.words.surrogates import choose, following, label_of, without_secrets
from voiceveil.words.text import FUNCTION_WORDS, phrase_of

_ACTIONS = ("mark", "silence", "confirm", "keep", "correct", "surrogate", "assign", "relabel", "reroll")
_MOST_LETTERS = 2000

Done = tuple[str, str]  # the key that undoes it, and what to tell the person


@dataclass(frozen=True)
class Asked:
    action: str
    version: str  # of the plan that the person saw
    lane: int = 0
    start: float = 0
    end: float = 0
    kind: Any = "misc"
    text: str = ""
    speaker: str = ""
    everywhere: bool = True


def _each(plans: Plans, change: Callable[[Plan], Plan]) -> Plans:
    return {lane: change(plan) for lane, plan in plans.items()}


def _count(plans: Plans) -> int:
    return sum(len(plan.edits) for plan in plans.values())


def _settled(plan: Plan) -> Plan:
    return replace(plan, edits=[edit for edit in plan.edits if edit.surrogate])


def _known(desk: Desk) -> Known:
    return Known((plan for sheet in desk.sheets().values() for plan in sheet.stored.plans.values()), Lists())


def _spreading(marked: Edit) -> Callable[[Plan], Plan]:
    """As a run spreads a name. What is not written as one goes wherever it stands, except words like "the"."""
    phrase = phrase_of(marked.text)
    exact = (len(phrase) > 1 or marked.text.islower()) and not FUNCTION_WORDS.issuperset(phrase)
    known = Known([Plan(0, [], [marked])], Lists(always=frozenset([phrase] * exact)))

    def typed(edit: Edit) -> Edit:
        if edit.surrogate is None and marked.surrogate and phrase_of(edit.text) == phrase:
            return following(replace(edit, kind=marked.kind), marked, marked.surrogate)
        return edit

    return lambda plan: replace(spread := known.spread(plan), edits=list(map(typed, spread.edits)))


def _drawn(desk: Desk, changed: dict[Sheet, Plans]) -> dict[Sheet, Plans]:
    """With the surrogates that are missing, which agree with those in the whole vault."""
    known = {sheet: _each(sheet.stored.plans, _settled) for sheet in desk.sheets().values()} | changed
    lanes = {label_of(sheet.stored.digest, lane): plan for sheet, own in known.items() for lane, plan in own.items()}
    chosen = choose(lanes, desk.vault.surrogate_seed)
    return {sheet: {n: chosen[label_of(sheet.stored.digest, n)] for n in plans} for sheet, plans in changed.items()}


def adopt(desk: Desk, content: str) -> None:
    """A plan that was made by itself gains the vault's names and their surrogates, as it would have in one run."""

    def afresh(plan: Plan) -> Plan:
        return known.spread(
            replace(plan, edits=[replace(e, surrogate=None) if e.text and e.surrogate else e for e in plan.edits])
        )

    with desk.lock:
        if not (sheet := desk.sheet(content)).stored.edited:
            known = _known(desk)
            plans = _drawn(desk, {sheet: _each(sheet.stored.plans, afresh)})[sheet]
            desk.save({sheet: replace(sheet.stored, plans=without_secrets(plans))})


class Action:
    def __init__(self, desk: Desk, studio: Studio, content: str, asked: Asked) -> None:
        self._desk, self._studio, self._content, self._asked = desk, studio, content, asked
        self._sheet, self._text = desk.current(content, asked.version), " ".join(asked.text.split())
        self._lane: Channels = list(self._sheet.stored.plans)[asked.lane]
        self._plan = self._sheet.stored.plans[self._lane]
        self._times = asked.start, min(asked.end, self._plan.seconds)
        if not 0 <= self._times[0] <= self._times[1]:
            raise UsageError(
                f"the end has to lie after the start, and within the recording's {self._plan.seconds:.2f} s"
            )
        if len(self._text) > _MOST_LETTERS:
            raise UsageError(f"the text is longer than the limit of {_MOST_LETTERS} letters")

    def __call__(self) -> Done:
        if self._asked.action not in _ACTIONS:
            raise UsageError("there is no such edit")
        return getattr(self, self._asked.action)()

    def _own(self, plan: Plan) -> Plans:
        return self._sheet.stored.plans | {self._lane: plan}

    def _save(self, changed: dict[Sheet, Plans], decided: bool = False) -> str:
        """Other recordings' plans count as edited only if a person has `decided` something in them.

        This one is written last, so that an edit that was cut short can be made again.
        """
        order = sorted(changed, key=lambda sheet: sheet is self._sheet)
        return self._desk.save(
            {
                own: replace(
                    own.stored,
                    plans=without_secrets(changed[own]),
                    edited=own.stored.edited or decided or own is self._sheet,
                )
                for own in order
            }
        )

    def _inside(self) -> list[Edit]:
        """Not one that only touches the stretch, which the person may not have meant."""
        return [own for own in self._plan.edits if self._asked.start <= own.start and own.end <= self._asked.end]

    def mark(self) -> Done:
        if self._asked.kind not in CATEGORIES:
            raise UsageError(f"the kind has to be one of: {', '.join(CATEGORIES)}")
        plan, edit = edits.marked(self._plan, *self._times, self._asked.kind, self._text or None)
        planfile.check_surrogate(self._text, edit.end - edit.start)
        changed, more, said = {self._sheet: self._own(plan)}, 0, set(phrase_of(edit.text))
        if self._asked.everywhere and said:
            spread = _spreading(edit)
            for sheet in (own for own in self._desk.sheets().values() if own is self._sheet or said & own.vocabulary):
                if (new := _each(old := changed.get(sheet, sheet.stored.plans), spread)) != old:
                    changed[sheet], more = new, more + _count(new) - _count(old)
        others = f", and {counted(more, 'other mention')} in {counted(len(changed), 'recording')}" * bool(more)
        return self._save(_drawn(self._desk, changed)), f"Marked{others}."

    def silence(self) -> Done:
        return self._save({self._sheet: self._own(edits.marked(self._plan, *self._times, "misc", "")[0])}), "Silenced."

    def confirm(self) -> Done:
        plan = edits.kept(self._plan, [], edits.words_in(self._plan, *self._times))
        return self._save({self._sheet: self._own(plan)}), "Kept."

    def keep(self) -> Done:
        if not (gone := self._inside()):
            raise UsageError("choose an identifier")
        said = {phrase_of(edit.text) for edit in gone if edit.text and self._asked.everywhere}
        plans = self._own(edits.kept(self._plan, gone, edits.words_in(self._plan, *self._times)))
        plans = _each(plans, lambda plan: edits.kept(plan, [e for e in plan.edits if phrase_of(e.text) in said], []))
        count = _count(self._sheet.stored.plans) - _count(plans)
        return self._save({self._sheet: plans}), f"Kept as spoken: {counted(count, 'mention')}."

    def correct(self) -> Done:
        """A word that turns out to be a name that the vault knows is marked."""
        plan = edits.corrected(self._plan, *self._times, self._text)
        found = [own for own in edits.edits_in(_known(self._desk).spread(plan), *self._times) if own not in plan.edits]
        changed = {self._sheet: self._own(plan.with_edits(found))}
        told = "Corrected, and marked as it is elsewhere." if found else "Corrected."
        return self._save(_drawn(self._desk, changed) if found else changed), told

    def surrogate(self) -> Done:
        if not (old := max(self._inside(), key=lambda own: own.end - own.start, default=None)):
            raise UsageError("choose an identifier")
        planfile.check_surrogate(self._text, old.end - old.start)
        changed, count = dict[Sheet, Plans](), 0

        def new(edit: Edit) -> Edit:
            if edit is old:
                return replace(edit, surrogate=self._text)
            return following(edit, old, self._text) if self._asked.everywhere else edit

        for sheet in self._desk.sheets().values() if self._asked.everywhere else [self._sheet]:
            plans = _each(sheet.stored.plans, lambda plan: replace(plan, edits=list(map(new, plan.edits))))
            if own := sum(len(set(plan.edits) - set(sheet.stored.plans[n].edits)) for n, plan in plans.items()):
                changed[sheet], count = plans, count + own
        told = f"Changed {counted(count, 'mention')} in {counted(len(changed), 'recording')}."
        return self._save(changed, decided=True), told

    def _turns(self) -> list[Turn]:
        if (turns := self._studio.turns(self._content)) is None:
            raise UsageError("the speakers are still being told apart; try again in a moment")
        return turns

    def _with_turns(self, turns: list[Turn]) -> str:
        if len({turn.speaker for turn in turns}) > MOST_SPEAKERS:
            raise UsageError(f"that would be more than the limit of {MOST_SPEAKERS} speakers")
        return self._desk.save({self._sheet: replace(self._sheet.stored, turns=turns, edited=True)})

    def _label(self) -> str:
        if not self._text:
            raise UsageError("give the speaker's label")
        return own_label(self._text.casefold().replace("speaker ", "#", 1)) or self._text.casefold()

    def assign(self) -> Done:
        turns = edits.given_to(self._turns(), self._lane, *self._times, self._label())
        return self._with_turns(turns), "Speaker changed."

    def relabel(self) -> Done:
        turns, label = self._turns(), self._label()
        told = "Speakers merged." if label in {turn.speaker for turn in turns} else "Speaker relabelled."
        turns = [replace(turn, speaker=label) if turn.speaker == self._asked.speaker else turn for turn in turns]
        return self._with_turns(turns), told

    def reroll(self) -> Done:
        draws = Previews(self._desk, self._studio, self._content).rerolled(self._asked.speaker)
        return self._desk.save({}, draws), "A new voice."
