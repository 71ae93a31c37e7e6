"""Porter's stemmer as ROUGE-1.5.5 has it: its fourth step can strip three suffixes in a row."""

import re

_STEP_2 = {
    "ational": "ate", "ization": "ize", "iveness": "ive", "fulness": "ful", "ousness": "ous",
    "tional": "tion", "biliti": "ble", "entli": "ent", "ousli": "ous", "ation": "ate",
    "alism": "al", "aliti": "al", "iviti": "ive", "enci": "ence", "anci": "ance", "izer": "ize",
    "alli": "al", "ator": "ate", "logi": "log", "bli": "ble", "eli": "e",
}  # fmt: skip
_STEP_3 = {
    "icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ness": "", "ful": "",
}  # fmt: skip
_STEP_4 = (
    "ement", "ance", "ence", "able", "ible", "ant", "ism", "ate", "iti", "ous", "ive", "ize",
    "al", "er", "ic", "ou",
)  # fmt: skip
# Each step: its suffixes, longest first, and their replacements; the measure that a stem must pass.
_STEPS = ((_STEP_2, 0), (_STEP_3, 0), (dict.fromkeys(_STEP_4, ""), 1), ({"ment": ""}, 1))
# Filed by their last two letters, which rule most of them out at one look.
_RULES = [
    ({end[-2:]: [rule for rule in step.items() if rule[0][-2:] == end[-2:]] for end in step}, least)
    for step, least in _STEPS
]
_SHAPES = str.maketrans(
    dict.fromkeys("bcdfghjklmnpqrstvwxz0123456789", "C") | dict.fromkeys("aeiou", "V")
)
_SHORT_SYLLABLE = re.compile("C+VC")


def porter(word: str) -> str:
    """The stem of a word of lower-case ASCII letters and digits."""
    word = _without_inflection(word) if word.endswith(("s", "ed", "ing", "y")) else word
    for by_ending, least in _RULES:
        for suffix, replacement in by_ending.get(word[-2:], ()):
            if word.endswith(suffix):
                if _measure(stem := word.removesuffix(suffix)) > least:
                    word = stem + replacement
                break
    if word.endswith(("ent", "sion", "tion")) and _measure(word[:-3]) > 1:
        word = word[:-3]
    if word.endswith("e") and _measure(word[:-1]) > 0 and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _without_inflection(word: str) -> str:
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]
    if word.endswith("eed"):
        word = word[:-1] if _measure(word[:-3]) else word
    elif word.endswith(("ed", "ing")):
        stem = word[: -2 if word.endswith("ed") else -3]
        word = _mended(stem) if "V" in _shape(stem) else word
    return word[:-1] + "i" if word.endswith("y") and "V" in _shape(word[:-1]) else word


def _mended(stem: str) -> str:
    """What is left of "hoping" and "hopping" becomes "hope" and "hop"."""
    if stem.endswith(("at", "bl", "iz")):
        return stem + "e"
    if stem[-2:] == stem[-1] * 2 and stem[-1] not in "aeiouylsz":
        return stem[:-1]
    return stem + "e" if _is_short(stem) else stem


def _shape(stem: str) -> str:
    """C for each consonant and V for each vowel. A y is a vowel after a consonant."""
    shape = stem.translate(_SHAPES)
    while (place := shape.find("y")) >= 0:
        shape = shape.replace("y", "V" if place and shape[place - 1] == "C" else "C", 1)
    return shape


def _measure(stem: str) -> int:
    return _shape(stem).count("VC")


def _is_short(stem: str) -> bool:
    return bool(_SHORT_SYLLABLE.fullmatch(_shape(stem))) and stem[-1] not in "wxy"
