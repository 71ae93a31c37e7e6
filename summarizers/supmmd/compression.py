"""Shorter forms of an English sentence, made only by deleting parts that it can stand without."""

import re
from collections.abc import Iterator
from itertools import combinations

from summarizers.supmmd.tags import tag, tags

Span = tuple[int, int]

_FEWEST_WORDS = 7
_MOST_OPTIONAL_PARTS = 4
_FINITE_VERBS = {"VBD", "VBZ", "VBP", "MD"}

_DAY = r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
_SAID = r"(?:said|says|reported|announced|added|told reporters)"
# Any character but a comma that parts clauses, so that `1,200` is one word.
_PLAIN = r"(?:[^,;:\"—]|,(?=\d))"
_END = r"(?=\.$)"

# Clutter is dropped from every shorter form.
_CONNECTIVE = re.compile(
    r"^(?:(?:But|And|Yet) |(?:However|Meanwhile|Also|Still|Moreover|Indeed|In addition|In fact"
    rf"|Separately|Earlier|Nevertheless|Instead|(?:On |Earlier |Also )?{_DAY}), )"
)
_WHEN = re.compile(
    rf"(?P<before>[\w.]+)(?P<part> (?:(?:late|early|earlier) )?(?:on )?(?:{_DAY}|today|yesterday)"
    r"(?: (?:morning|afternoon|evening|night))?)(?![\w'’-]|,? [A-Z]\w+\.? \d| (?:and|or|to) \w+day)"
)
_BRACKETS = re.compile(r" \([^()]*\)")
_AGE = re.compile(r"(?<=[a-z]), \d\d,(?= [a-z])")
_CLOSING_SOURCE = re.compile(
    rf", (?:(?!and |but |who |which |as ){_PLAIN}{{2,70}} {_SAID}"
    rf"(?: (?:on |late |early )?{_DAY}| today| here| in an? {_PLAIN}{{3,30}})*"
    rf"|according to {_PLAIN}+){_END}"
)
# The rest are tried in every combination.
_OPENING_SOURCE = re.compile(
    rf"^{_PLAIN}{{3,80}}? {_SAID}(?: (?:on |late |early )?{_DAY}| today| here)* that "
)
_OPENING_PHRASE = re.compile(
    rf"^(?:In|After|Despite|With|As|While|Although|Though|Amid|At|During|Following|Since|When"
    rf"|Last|Earlier|According to|[A-Z][a-z]+(?:ing|ed)(?= [a-z])) {_PLAIN}+, (?!and |or |but |wh)"
)
_ASIDE = re.compile(
    rf"(?<=[\w.]), (?:who|which|whose|where|including|an?|the|one of) {_PLAIN}+(?:,(?= )|{_END})"
    rf"|—{_PLAIN}+{_END}"
)
_CLOSING_CLAUSE = re.compile(
    r"(?:, (?:but|and|while|although|though|with|as|despite|even|after|which|[a-z]{3,}ing)"
    r"| (?:after|because|while|despite|amid|when|following)|;) "
)


def shorter_forms(sentence: str) -> list[str]:
    """Distinct compressions of the sentence, without the sentence itself."""
    clutter = list(_clutter(sentence))
    optional = list(_optional_parts(sentence))[:_MOST_OPTIONAL_PARTS]
    forms = (
        _without(sentence, [*clutter, *parts])
        for count in range(len(optional) + 1)
        for parts in combinations(optional, count)
    )
    return [form for form in dict.fromkeys(forms) if form != sentence and _stands_alone(form)]


def _clutter(sentence: str) -> Iterator[Span]:
    for pattern in (_CONNECTIVE, _BRACKETS, _AGE):
        yield from (match.span() for match in _unquoted(pattern, sentence))
    for match in _unquoted(_WHEN, sentence):
        if _ends_a_phrase(match["before"]):
            yield match.span("part")
    if '"' not in sentence and (match := _CLOSING_SOURCE.search(sentence)):
        yield match.span()


def _optional_parts(sentence: str) -> Iterator[Span]:
    for pattern in (_OPENING_SOURCE, _OPENING_PHRASE):
        if (match := pattern.match(sentence)) and _is_clause(sentence[match.end() :]):
            yield match.span()
    yield from (match.span() for match in _unquoted(_ASIDE, sentence))
    for match in _unquoted(_CLOSING_CLAUSE, sentence):
        if sentence.endswith(".") and _is_clause(sentence[: match.start()]):
            yield match.start(), len(sentence) - 1


def _unquoted(pattern: re.Pattern[str], sentence: str) -> Iterator[re.Match[str]]:
    """What somebody said is never edited."""
    matches = pattern.finditer(sentence)
    return (match for match in matches if sentence.count('"', 0, match.start()) % 2 == 0)


def _ends_a_phrase(word: str) -> bool:
    return tag(word) not in ("IN", "TO", "DT", "CC", "JJ")


def _is_clause(text: str) -> bool:
    return not _FINITE_VERBS.isdisjoint(tags(text))


def _stands_alone(form: str) -> bool:
    return len(form.split()) >= _FEWEST_WORDS and _is_clause(form)


def _without(sentence: str, spans: list[Span]) -> str:
    kept, place = [], 0
    for start, end in sorted(spans):
        kept.append(sentence[place:start])
        place = max(place, end)
    text = "".join([*kept, sentence[place:]])
    return text[:1].upper() + text[1:]
