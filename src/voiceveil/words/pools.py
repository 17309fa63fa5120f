"""What surrogates are drawn from. Every word is in the dictionary, so that it is spoken right."""

from collections.abc import Mapping
from functools import cache
from typing import Literal

from faker.providers.address.en_US import Provider as Places
from faker.providers.person.en_US import Provider as People

from voiceveil.speech.lexicon import pronounce

Pool = Literal["woman", "man", "given", "family", "town", "state", "country"]

_TOWNS = """Aberdeen Adelaide Albany Amsterdam Atlanta Auckland Baltimore Barcelona Bath Belfast Berlin Birmingham
Boston Bradford Brighton Brisbane Bristol Brussels Buffalo Calgary Cambridge Canterbury Cardiff Charleston Chester
Chicago Cincinnati Cleveland Columbus Copenhagen Coventry Dallas Denver Detroit Dover Dublin Dundee Edinburgh
Edmonton Exeter Geneva Glasgow Halifax Hamburg Hartford Houston Indianapolis Lancaster Leeds Lisbon Liverpool Madrid
Manchester Melbourne Memphis Miami Milwaukee Minneapolis Montreal Munich Nashville Newcastle Newport Nottingham
Oakland Omaha Orlando Oslo Ottawa Oxford Perth Philadelphia Phoenix Pittsburgh Plymouth Portland Portsmouth Preston
Richmond Rochester Rome Sacramento Seattle Sheffield Southampton Springfield Stockholm Sunderland Sydney Tampa
Toronto Vancouver Venice Vienna Wellington Winchester Windsor Winnipeg York"""

# Numbers that regulators keep for fiction; # is any digit. Ofcom's, the North American plan's, and the ACMA's.
PHONES = (
    *(f"0{area} 496 0###" for area in (113, 114, 115, 116, 117, 118, 121, 131, 141, 151, 161)),
    *("07700 900 ###", "020 7946 0###", "01632 960 ###", "029 2018 0###", "08081 570 ###"),
    *(f"{area} 555 01##" for area in (202, 213, 305, 312, 404, 503, 602, 702, 713, 808)),
    *(f"0{area} 7010 ####" for area in (2, 3, 7, 8)),
    *("555 01##", "496 0###"),
)
DOMAINS = ("example dot com", "example dot org", "example dot net")  # RFC 2606
STREET_KINDS = ("Street", "Road", "Avenue", "Lane", "Drive")
# An organization's last word, and another of the same meaning.
HEADS = {
    **dict.fromkeys(("hospital", "infirmary", "surgery", "practice"), "Clinic"),
    **dict.fromkeys(("college", "school", "primary", "institute"), "Academy"),
    **{"clinic": "Surgery", "academy": "School", "university": "College", "bank": "Savings", "group": "Company"},
}


@cache
def pool(name: Pool) -> dict[str, float]:
    """Each entry with how common it is."""
    named: dict[Pool, Mapping[str, float]] = {
        "woman": People.first_names_female,
        "man": People.first_names_male,
        "given": People.first_names,
        "family": People.last_names,
        "town": dict.fromkeys(_TOWNS.split(), 1),
        "state": dict.fromkeys(Places.states, 1),
        "country": dict.fromkeys(
            [*Places.countries, "England", "Scotland", "Wales", "Britain", "America", "Russia"], 1
        ),
    }
    return {
        entry: weight for entry, weight in sorted(named[name].items()) if entry.isalpha() and pronounce(entry.lower())
    }
