"""What is said in place of an identifier."""

import re
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceveil.plan import Edit, Plan
from voiceveil.settings import CATEGORIES
from voiceveil.speech.lexicon import sounds
from voiceveil.vault import Vault
from voiceveil.words import figures
from voiceveil.words.likeness import alike
from voiceveil.words.numbers import symbols_in
from voiceveil.words.pools import pool
from voiceveil.words.surrogates import choose

keys = st.binary(min_size=1, max_size=8)
names = st.sampled_from([*pool("given"), *pool("family")])


def drawn(kind, *texts, key=b"key"):
    plans = {str(n): Plan(20, [], [Edit(0, 20, kind, text, None)]) for n, text in enumerate(texts)}
    chosen = choose(plans, Vault(key=key).surrogate_seed)
    return [chosen[label].edits[0].surrogate for label in plans]


@given(keys, st.lists(names, min_size=1, max_size=4, unique=True))
def test_a_name_is_like_none_in_the_run_and_order_makes_no_difference(key, said):
    surrogates = drawn("person", *said, key=key)
    assert surrogates == drawn("person", *said[::-1], key=key)[::-1]
    assert not any(alike(new.lower(), old.lower()) for new in surrogates for old in said)
    assert all(abs(len(sounds(new)) - max(4, len(sounds(old)))) <= 2 for new, old in zip(surrogates, said, strict=True))


def test_a_name_keeps_its_surrogate_where_it_is_taken_for_a_firm():
    edits = [Edit(0, 1, "person", "Novak", None), Edit(2, 3, "organization", "Novak's", None)]
    person, firm = choose({"": Plan(3, [], edits)}, Vault(key=b"key").surrogate_seed)[""].edits
    assert firm.surrogate == f"{person.surrogate}'s"


def test_fresh_keys_give_unrelated_surrogates():
    assert len({drawn("person", "Priya Raman", key=bytes([n]))[0] for n in range(20)}) >= 18


def test_whole_words_get_one_surrogate_each_and_keep_their_possessive():
    first, second, third = drawn("person", "Szczepanski", "O'Dwyer's", "Anne-Marie")
    assert first.isalpha()
    assert re.fullmatch("[A-Za-z]+'s", second)
    assert third.isalpha()


def test_a_spelled_name_spells_that_names_surrogate(find):
    name, spelling = find("My surname is Harker, that's H, A, R, K, E, R.").edits
    assert re.sub(r"\W", "", spelling.surrogate) == name.surrogate.strip(",").upper()


@given(keys, st.text("0123456789", min_size=7, max_size=13))
def test_phone_numbers_are_fictional(key, digits):
    new = symbols_in(drawn("phone", " ".join(digits), key=key)[0])
    british = r"(01[1-6]\d)?4960\d{3}|(07700900|02079460|01632960|02920180|08081570)\d{3}"
    assert re.fullmatch(rf"{british}|(\d{{3}})?55501\d\d|0\d7010\d{{4}}", new)


@given(st.integers(), st.text("0123456789", min_size=3, max_size=19))
def test_a_number_keeps_its_length_shares_no_part_and_is_no_valid_card(seed, digits):
    new = symbols_in(figures.code(digits, Random(seed)))
    assert len(new) == len(digits)
    assert not figures.shares_a_part(new, digits)
    assert not figures.passes_luhn(new)


def test_no_digit_of_a_number_can_be_told_from_many_surrogates():
    surrogates = [symbols_in(figures.code("48209175", Random(seed))) for seed in range(1000)]
    assert all(min(Counter(place)[digit] for digit in "0123456789") > 60 for place in zip(*surrogates, strict=True))


def test_luhn_knows_a_test_card():
    assert figures.passes_luhn("4111111111111111")
    assert not figures.passes_luhn("4111111111111112")


@pytest.mark.parametrize("kind", CATEGORIES)
@given(
    text=st.text(max_size=20) | st.from_regex(r"((flat|May|third|twelve|19\d\d|\d|K|dot|at),? ){1,6}", fullmatch=True)
)
def test_whatever_a_plan_says_gets_a_surrogate_that_can_be_spoken_or_a_pause(kind, text):
    (new,) = drawn(kind, text)
    assert new == "" or sounds(new)
