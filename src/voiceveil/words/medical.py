"""Drugs and conditions, which look like names to a tagger and have to stay."""

import re

from voiceveil.speech.lexicon import pronounce
from voiceveil.words.numbers import number_words
from voiceveil.words.text import Text, vocabulary

# Endings that the World Health Organization gives to families of drugs, and those of conditions and procedures.
_ENDING = re.compile(
    r"\w{2,}(c[iy]ll?ine?|m[iy]cine?|c[iy]cline|floxacin|azole|ovir|pril|sartan|olol|dipine|statin|formin|gliptin|"
    r"flozin|azide|semide|tidine|profen|fenac|coxib|[ea]mol|terol|[aio]sone|olone|sonide|lukast|[ai]dine|[ai]zine|amine|"
    r"oxetine|opram|faxine|[pt][ty][iy]line|azepam|azolam|apine|idone|triptan|pentin|abalin|oxine|parin|farin|xaban|"
    r"grel|mab|tinib|caine|codone|morphine|adol|amide|setron|furantoin|oprim|oxen|itis|osis|ectomy|oscopy|a?emia|algia)s?"
)
_TERMS = vocabulary(
    """achilles adderall advil aleve allegra alzheimer ambien anadin asperger aspirin augmentin bactroban beechams
    benadryl berocca betnovate botox buscopan caesarean calpol canesten cerazette cetraben citalopram claritin
    clarityn clenil codeine corona coronavirus coumadin covid crestor crohn depo dermol dioralyte diprobase doublebase
    eczema eliquis epipen eumovate eustachian fallopian flonase fostair fybogel gaviscon humira imigran imodium
    implanon insulin lemsip lexapro lipitor microgynon migraine migraleve mirena motrin movicol mucinex nexium
    nexplanon nurofen nyquil ozempic panadol paxil pepto percocet piriteze piriton plavix prozac rennie rigevidon
    ritalin senna seretide seroxat sertraline strepsils sudafed sudocrem symbicort synthroid tinnitus tylenol valium
    ventolin vertigo viagra vicks vicodin voltaren voltarol xanax zantac zoloft zyrtec"""
)
_AFTER_EPONYM = vocabulary("disease syndrome palsy lymphoma sarcoma cancer reflex tendon manoeuvre maneuver cyst apple")
_FORMS = vocabulary("tablet tablets pill pills capsules cream ointment gel inhaler inhalers spray syrup sachets drops")
_TALK = re.compile(r"\b(medic(ation|ine)|drug|tablet|pill|inhaler|cream|antibiotic|painkiller|steroid|taking)s?\b")
_TALK_REACH = 12  # atoms
_MAYBE_BEFORE_DRUG = re.compile(r"\b((gave|given?) (me|you|him|her)|(me|you|him|her|was|i'm|s?he's|been) on)$")
_BEFORE_DRUG = re.compile(
    r"\b(allergic to|dose of|prescribed?|(tablets?|pills?|cream|medication|medicine|drug) called)$"
)


def is_medical_talk(text: Text, place: int) -> bool:
    """Whether a strange word here is more likely a drug than a name."""
    return bool(_TALK.search(text.phrase(place - _TALK_REACH, place + _TALK_REACH // 2))) or any(
        is_medical(text, near) for near in range(max(0, place - 3), min(len(text), place + 4))
    )


def is_medical(text: Text, place: int) -> bool:
    after = text[place + 1] if text.joined(place + 1) else ""
    before = text.phrase(place - 3, place) if text.joined(place) and not text.atoms[place].possessive else ""
    dose = {"milligrams", "mg", "micrograms"}.intersection(text.phrase(place + 2, place + 5).split())
    return bool(
        text[place] in _TERMS
        or text[place].removesuffix("s") in _TERMS
        or _ENDING.fullmatch(text[place])
        or after in _AFTER_EPONYM
        or (after in _FORMS and not text.atoms[place].possessive)
        or (dose and (text[place + 1] in number_words() or text[place + 1].isdecimal()))
        or _BEFORE_DRUG.search(before)
        or (_MAYBE_BEFORE_DRUG.search(before) and not pronounce(text[place]))
    )
