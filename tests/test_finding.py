"""Which words are identifiers, with the real tagger on written text."""

import re

import pytest
from helpers import plan_of, text_of

from voiceveil import Settings, UsageError
from voiceveil.plan import ALL
from voiceveil.words.lists import MOST_BYTES, Lists
from voiceveil.words.text import phrase_of


def marked(plan):
    """The text again, with [kind: words] around each edit."""
    items = [(word.start, word.text) for word in plan.words] + [(e.start, f"[{e.kind}: {e.text}]") for e in plan.edits]
    return " ".join(text for _, text in sorted(items))


def unmarked(text):
    return re.sub(r"\[\w+: ([^]]*)]", r"\1", text)


@pytest.mark.parametrize(
    "text",
    [
        "Call me on [phone: five five five, oh one, double four.]",
        "Call me on [phone: five five five, Mm-hm. oh one, double four.]",
        "My card is [card: four one one one, one one one one, one one one one, one one one two.]",
        "It's [card: four one one one, one one one one, one one one one, one one one.]",
        "And the security code? [card: Four one nine.]",
        "That's [spelling: H, A, R, K, E, R.]",
        "Write to [email: jo dot marsh at example dot com] if you can.",
        "Write to [email: jo.marsh@example.com] if you can.",
        "The reference is [number: K T four eight two oh nine] I think.",
        "The postcode is [postcode: LS6 2AB.]",
        "We live at [address: twelve Acacia Avenue] now.",
        "I was born on the [birth: third of March, nineteen eighty-two.]",
        "My grandmother is [age: ninety-four] years old.",
        "Bed five is [person: Harold Pemberton,] [age: ninety-six,] and the lady is [age: ninety-eight] fully alert.",
        "The baby arrived on [birth: July thirtieth, 2021.]",
        "We rented [address: three chapel yard] for years.",
        "Mum's [age: ninety,] and they won't operate on someone of [age: ninety-six.]",
        "That is you, [birth: third of the ninth, sixty-four.]",
        "The outage is in [postcode: CF14 to NW] as well as [postcode: TS1 4 EH.]",
        "Copy in [email: jomarshatexample.com.]",
        "They bill me for [address: fifty Kingfisher Cort] every month.",
        "We spent two winters outside [place: Ghazi'antep.]",
        "He was born [birth: eight, twenty-six, ninety-one,] two days of fever.",
        "That was the [birth: ninth of Feb, two thousand and four.]",
        "Take [phone: zero seven seven oh oh nine double zero, for nine two] off your list.",
        "Between you and me, [organization: Oxbow Freight] was broke.",
        "I met [person: Szczepanski] at [person: O'Dwyer's] house with [person: Anne-Marie.]",
        "She works for [organization: Barclays] in [place: Sheffield.]",
    ],
)
def test_an_identifier_goes_whole(text, find):
    assert marked(find(unmarked(text))) == text


@pytest.mark.parametrize(
    "text",
    [
        "I have two kids, and I walk twice a day.",
        "It cost about forty dollars, or maybe 1,500 for the year.",
        "We moved in nineteen ninety-four, when my father was eighty-nine years old.",
        "I take Sertraline, two hundred and fifty milligrams, and Nurofen for my Crohn's disease.",
        "Come at ten thirty on Monday, or call 999 if it gets worse.",
        "Your appointment is on July thirtieth, 2027.",
        "We had two front row seats, and two friends close by have a ten acre meadow.",
        "They will come to your address. Ohh, OK.",
        "We met in ninety-four on the ninety-six bus, and my pulse was ninety-two.",
        "Stick to two Nurofen Plus a day, or try some Night Nurse.",
        "Ohh, OK. I will mark it on the bill.",
    ],
)
def test_quantities_years_and_drugs_stay(text, find):
    assert not find(text).edits


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_case_makes_no_difference(case, find):
    plan = find(case("i told priya raman and will in leeds"))
    assert [(edit.kind, edit.text.lower()) for edit in plan.edits] == [
        ("person", "priya raman"),
        ("person", "will"),
        ("place", "leeds"),
    ]


@pytest.mark.parametrize("before", [61, 62, 63, 508, 509, 510])
def test_a_name_is_found_across_the_taggers_windows(before, find):
    opening = ("we sat and then we had some more to eat " * 60).split()[: before - 2]
    assert [edit.text for edit in find(" ".join([*opening, "i told priya raman about it"])).edits] == ["priya raman"]


def test_what_is_found_once_goes_everywhere_with_one_surrogate(find):
    first, second = find(
        "My name is Tamsin Szczepanski and the account number is four seven one.",
        "put it in the shepanski pile or the szczepanski's one, under four seven one please",
    )
    assert text_of(second.words) == "put it in the pile or the one, under please"
    surname = first.edits[0].surrogate.split()[1]
    assert [edit.surrogate for edit in second.edits] == [surname, f"{surname}'s", first.edits[1].surrogate.rstrip(".")]


def test_a_name_that_is_a_word_stays_where_it_is_the_word(find):
    _, second = find("My name is Mark.", "It left a mark on the wall, and Mark saw it.")
    assert marked(second) == "It left a mark on the wall, and [person: Mark] saw it."


def test_entities_choose_the_categories(pipeline, monkeypatch):
    monkeypatch.setattr(pipeline, "settings", Settings(entities=["place", "misc"]))
    plan = pipeline.find({ALL: plan_of("Priya Raman is Norwegian and lives in Leeds.")}, Lists())[ALL]
    assert [edit.text for edit in plan.edits] == ["Norwegian", "Leeds."]


def test_the_users_lists_have_the_last_word(find):
    lists = Lists(frozenset(map(phrase_of, ["only midwife", "bluebird"])), frozenset(map(phrase_of, ["leeds"])))
    plan = find("Priya was the only midwife in Leeds for project bluebird.", lists=lists)
    assert text_of(plan.words) == "was the in Leeds for project"


@pytest.mark.parametrize(
    "saved",
    [
        "Zoë Hart\nbluebird\n",
        '\ufeff"ZOE  HART";;\r\n\r\n;Bluebird \r\n',
        "zoë hart,bluebird",
        "Zoe Hart\rbluebird",
        "Names\nZoe Hart\n\nWords:\nbluebird",
        "sep=;\r\nFull name;Nickname\r\nZoe Hart;bluebird",
        "Staff list, 2024\n\n# Source: Payroll\nName,Remarks\nZoe Hart,checked\nbluebird,",
        "bluebird\n\nName,Notes\n,Zoe Hart",
    ],
)
def test_a_word_list_reads_the_same_however_it_was_saved(saved, tmp_path):
    (path := tmp_path / "list.csv").write_bytes(saved.encode())
    assert Lists.of(Settings(always=path)).always == {("zoe", "hart"), ("bluebird",)}


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("Zoë".encode("cp1252"), "not UTF-8"),
        ("Ann".encode("utf-16-le"), "not UTF-8"),
        (b"\n,\n", "holds no words"),
        (b"a" * (MOST_BYTES + 1), "larger than the limit"),
    ],
    ids=["cp1252", "utf-16", "empty", "large"],
)
def test_an_unclear_word_list_is_refused_with_its_cause(saved, cause, tmp_path):
    (path := tmp_path / "list.txt").write_bytes(saved)
    with pytest.raises(UsageError, match=cause):
        Lists.of(Settings(never=path))


def test_lists_that_disagree_are_refused(tmp_path):
    (path := tmp_path / "list.txt").write_text("Ann")
    with pytest.raises(UsageError, match="disagree"):
        Lists.of(Settings(always=path, never=path))
