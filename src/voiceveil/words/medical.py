"""Drugs and conditions, which look like names to a tagger and have to stay."""

import re

from voiceveil.words.text import Text, vocabulary

# Endings that the World Health Organization gives to families of drugs, and those of conditions and procedures.
_ENDING = re.compile(
    r"\w{2,}(c[iy]ll?ine?|m[iy]cine?|c[iy]cline|floxacin|azole|ovir|pril|sartan|olol|dipine|statin|formin|gliptin|"
    r"flozin|azide|semide|tidine|profen|fenac|coxib|[ea]mol|terol|[aio]sone|olone|sonide|lukast|[ai]dine|[ai]zine|amine|"
    r"oxetine|opram|faxine|[pt][ty][iy]line|azepam|azolam|apine|idone|triptan|pentin|abalin|oxine|parin|farin|xaban|"
    r"grel|mab|tinib|caine|codone|morphine|adol|amide|setron|furantoin|oprim|oxen|itis|osis|ectomy|oscopy|a?emia|algia)s?"
)
_TERMS = vocabulary(
    """advil aleve anadin augmentin beechams benadryl berocca betnovate buscopan calpol canesten cerazette citalopram
    claritin clarityn clenil codeine crohn depo dermol dioralyte diprobase doublebase epipen eumovate fostair fybogel
    gaviscon imigran imodium implanon lemsip lipitor microgynon migraleve mirena motrin movicol nexium nexplanon nurofen
    nyquil ozempic panadol pepto piriteze piriton prozac rennie rigevidon senna seretide sertraline strepsils sudafed
    sudocrem symbicort tylenol valium ventolin viagra vicks voltaren voltarol xanax zantac zoloft zyrtec aspirin insulin
    covid corona coronavirus alzheimer asperger achilles eustachian fallopian caesarean botox"""
)
_AFTER_EPONYM = vocabulary("disease syndrome palsy lymphoma sarcoma reflex tendon manoeuvre maneuver test scale cyst")
_FORMS = vocabulary("tablet tablets pill pills capsules cream ointment gel inhaler inhalers spray syrup sachets drops")
_BEFORE_DRUG = re.compile(
    r"\b(allergic to|dose of|prescribed?|(tablets?|pills?|cream|medication|medicine|drug) called)$"
)


def is_medical(text: Text, place: int) -> bool:
    after = text[place + 1] if text.joined(place + 1) else ""
    return bool(
        text[place] in _TERMS
        or text[place].removesuffix("s") in _TERMS
        or _ENDING.fullmatch(text[place])
        or after in _AFTER_EPONYM
        or (after in _FORMS and not text.atoms[place].possessive)
        or (
            {"milligrams", "mg", "micrograms"} & {text[place + n] for n in (2, 3) if after}
            and text[place + 1] not in ("takes", "took", "needs", "had", "has", "on", "got", "gets")
        )
        or (text.joined(place) and _BEFORE_DRUG.search(text.phrase(place - 3, place)))
    )
