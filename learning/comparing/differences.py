from dataclasses import dataclass


@dataclass(frozen=True)
class MarkedSentence:
    text: str
    shared: bool


def mark_differences(first: str, second: str, language: str) -> list[list[MarkedSentence]]:
    """Each text's sentences, saying which of them the other has too, wherever it stands."""
    from summarizers.text import split_sentences

    mine, theirs = (
        [text[start:end] for start, end in split_sentences(text, language)]
        for text in (first, second)
    )
    shared = set(mine) & set(theirs)
    return [[MarkedSentence(each, each in shared) for each in side] for side in (mine, theirs)]
