"""Criteria that any study may name. All run from 1 to 5, and higher is better."""

from typing import Any


def _scale(question: str, *points: str) -> dict[str, Any]:
    return {
        "question": question,
        "minimum": 1,
        "maximum": len(points),
        "points": {str(value): text for value, text in enumerate(points, start=1)},
    }


READY_MADE = {
    "responsiveness": _scale(
        "How much of what a reader of this topic needs to know does the summary give?",
        "Almost none of it",
        "A little, with large gaps",
        "About half of it",
        "Most of it",
        "All that fits in this length",
    ),
    "overall": _scale(
        "Weighing both what it says and how it reads, how good is the summary?",
        "Of no use",
        "Poor",
        "Usable, with clear faults",
        "Good",
        "Hard to improve",
    ),
    "grammaticality": _scale(
        "Is it written in whole, correct sentences, with no stray headings or formatting?",
        "Errors make it unreadable",
        "Errors often get in the way",
        "Several errors, but readable",
        "A slip or two",
        "No errors",
    ),
    "non_redundancy": _scale(
        "Does it say each thing only once?",
        "Mostly repetition",
        "Repeats itself often",
        "Repeats a few things",
        "One small repeat",
        "Nothing is repeated",
    ),
    "referential_clarity": _scale(
        "Can you always tell who or what each name and pronoun stands for?",
        "Hardly ever",
        "Often not",
        "A few are unclear",
        "One takes some thought",
        "Always, at once",
    ),
    "focus": _scale(
        "Do all its sentences belong to one subject?",
        "It has no clear subject",
        "Much of it strays",
        "Some of it strays",
        "One detail strays",
        "Everything belongs",
    ),
    "coherence": _scale(
        "Does each sentence follow from those before it, so that they make one account?",
        "Unconnected statements",
        "Hard to follow",
        "Can be followed, with jumps",
        "Mostly in good order",
        "Flows from start to end",
    ),
    "consistency": _scale(
        "Do its facts agree with the sources?",
        "Most conflict with them",
        "A main fact conflicts",
        "Several details conflict",
        "One detail conflicts",
        "All agree",
    ),
    "fluency": _scale(
        "Taken one at a time, do its sentences read naturally?",
        "Hardly any do",
        "Many are awkward",
        "Some are awkward",
        "Nearly all do",
        "All do",
    ),
    "relevance": _scale(
        "Does it keep what matters most in the sources, and leave out the rest?",
        "It misses the point",
        "Mostly side matters",
        "Main points mixed with side matters",
        "Nearly all main points",
        "The main points and nothing else",
    ),
    "faithfulness": _scale(
        "Is everything that it claims backed by the sources?",
        "Little or nothing is backed",
        "A main claim is not backed",
        "Several details are not backed",
        "One detail is not backed",
        "Every claim is backed",
    ),
}
