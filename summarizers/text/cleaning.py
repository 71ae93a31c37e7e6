"""Removing what a news wire adds to prose, and telling which sentences can stand alone."""

import html
import re

import regex

from summarizers.text.sentences import LIST_MARKER

_DASH = r"(?:_|--?|[–—])"
_AGENCY = r"\((?:AP|AFP|UPI|Reuters|Xinhua|dpa|DPA|CNN|Bloomberg|Kyodo|ANSA|EFE|PTI|IPS)\)"
_LEAD_IN = regex.compile(
    rf"\s*(?:{LIST_MARKER}|_+ +|--+ *"
    # "TROY, Mich. (AP) --", "ETHETE, Wyo. _" and "BERLIN (dpa) -"
    rf"|[^()\n\"`]{{0,60}}?{_AGENCY} *(?:{_DASH}+|:|(?=\p{{Lu}}))\s*"
    rf"|\p{{Lu}}[\p{{Lu}}.'’ -]{{1,30}}[\p{{Lu}}.](?:, ?\p{{Lu}}[\w.' -]{{1,25}}?){{0,3}}"
    rf"(?: ?\([\w /-]{{2,25}}\))?\s*(?:_|--|[–—]| -)\s*(?=[\p{{Lu}}\d\"`“]))"
)
_BOILERPLATE = re.compile(
    r"\bgraf pvs|\b\d+(?:st|nd|rd|th) (?:graf|Ld)\b|\bpvs$|\(at\)|^On the Net\b|^(?:https?://|www\.)"
    r"|^Story Filed By|^For Use By Clients|New York Times News Service|^Distributed by"
    r"|(?:OPTIONAL|STORY CAN END)|^\(?(?:Eds?|EDs?|EDITORS?(?:'S)?(?: NOTE)?|ATTN|PHOTOS?):"
    r"|^NYT-\d\d-|^(?:Copyright|©) ?(?:\(c\)|©)? ?\d{4}|^All rights reserved"
    r"|contributed to this (?:report|story|article)|^nn$"
)
_DESK_NOTE = re.compile(r"\((?:(?:BEGIN|END) )?OPTIONAL[A-Z ]*\)|\(STORY CAN END[A-Z .]*\)")
_ENTITY = re.compile(r"&(?:[A-Za-z]{2,6}|#\d{2,5});")
_OPENING_TEX_QUOTE = re.compile(r"(?<![^\s(\"])`(?=\w[^`]*$)")
_CLOSERS = "\"'”’»«“)]」』） "
_TERMINAL = regex.compile(r"[\p{Sentence_Terminal};;…]")
_PAIRS = ("()", "[]", "«»", "「」", "（）")


def prose_start(text: str, start: int, end: int) -> int:
    """Where a paragraph's prose begins, after any dateline, agency tag or list marker."""
    lead_in = _LEAD_IN.match(text, start, end)
    return lead_in.end() if lead_in else start


def clean(sentence: str) -> str:
    """One line of plain prose, with its words unchanged."""
    if "&" in sentence:
        sentence = _ENTITY.sub(_character, sentence)
    sentence = " ".join(_DESK_NOTE.sub("", sentence).split())
    sentence = sentence.replace("'''", "'\"").replace("``", '"').replace("''", '"')
    if "`" in sentence:
        sentence = _OPENING_TEX_QUOTE.sub("'", sentence)
    # Closed up, a dash is not a word that the budget pays for.
    return sentence.removeprefix("_ ").replace(" _ ", "—").replace(" -- ", "—")


def _character(entity: re.Match[str]) -> str:
    """Wires use entities of their own, such as &QL;, for layout."""
    character = html.unescape(entity[0])
    return "" if character == entity[0] and character.isupper() else character


def is_boilerplate(sentence: str) -> bool:
    return bool(_BOILERPLATE.search(sentence))


def is_finished(sentence: str) -> bool:
    """Headlines, captions and table rows lack a full stop."""
    return bool(_TERMINAL.match(sentence.rstrip(_CLOSERS)[-1:]))


def is_balanced(sentence: str) -> bool:
    """Every quotation and bracket that it opens, it closes."""
    quotes = sum(map(sentence.count, '"“”„'))
    if sentence.isascii():
        return quotes % 2 == 0 and sentence.count("(") == sentence.count(")")
    return quotes % 2 == 0 and all(sentence.count(a) == sentence.count(b) for a, b in _PAIRS)


def starts_well(sentence: str) -> bool:
    """Not the tail of another sentence, nor an aside in brackets."""
    first_word = sentence.lstrip("\"'“‘«„ ").partition(" ")[0]
    return not first_word.islower() and sentence[0] not in "([.,;:-—*_"
