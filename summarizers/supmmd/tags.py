"""Nouns, verbs and names, with no server and no download."""

import re
from functools import lru_cache

from summarizers.text import stop_words

_WORD = re.compile(r"[^\W_]+")
_CAPITALISED = r"[^\W\d_a-zß-ÿ](?:[^\W_]|[.&-](?=\w))*"
_CAPITALISED_RUN = re.compile(rf"\b{_CAPITALISED}(?: {_CAPITALISED})*")


@lru_cache(maxsize=200_000)
def tag(word: str) -> str:
    """The commonest Penn Treebank tag of an English word, from TextBlob's lexicon."""
    from textblob.en import lexicon, parser  # slow to load, and only English needs it

    return lexicon.get(word) or lexicon.get(word.lower()) or parser.find_tags([word])[0][1]


def tags(text: str) -> list[str]:
    return list(map(tag, _WORD.findall(text)))


def count_nouns(text: str) -> int:
    return sum([each[:2] == "NN" for each in tags(text)])


def capitalised_runs(text: str, language: str) -> list[tuple[str, ...]]:
    """Possible names. A sentence's first word counts only as part of a longer one."""
    stop = stop_words(language)
    runs = []
    for match in _CAPITALISED_RUN.finditer(text):
        run = [word for word in match[0].split() if word[0].isupper()]
        if match.start() > 1 or len(run) > 1:
            runs.append(tuple(word.lower() for word in run if word.lower() not in stop))
    return [run for run in runs if run]


def entities(text: str, language: str) -> list[str]:
    """A name stands for its last word, so that `Augusto Pinochet` and `Pinochet` are one."""
    return [run[-1] for run in capitalised_runs(text, language)]
