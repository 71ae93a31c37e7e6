"""Model-written topics, small enough to train on in a moment."""

import random

from summarizers import Document, JudgedSummary, Reference, Topic

QUICK = {"sampling_generations": 1, "generations": 15, "population": 20}
SYLLABLES = ["bor", "kam", "dul", "fen", "gor", "hal", "jun", "mir", "nov", "pol", "ruk", "tav"]


def make_topic(number, judge=lambda text, key: {}, *, references=True, budget=40, summaries=8):
    """A few sentences recur across documents, and the references are made of those."""
    rng = random.Random(number)

    def word():
        return "".join(rng.choices(SYLLABLES, k=3))

    def sentence(vocabulary):
        chosen = rng.sample(vocabulary, rng.randint(4, 9))
        return f"The {' '.join(chosen[:2])} of the {' '.join(chosen[2:])}."

    main, other = [word() for _ in range(24)], [word() for _ in range(300)]
    key = [sentence(main) for _ in range(5)]
    documents = [[*rng.sample(key, 3), *(sentence(other) for _ in range(6))] for _ in range(4)]
    for lines in documents:
        rng.shuffle(lines)
    pool = sorted({line for lines in documents for line in lines})
    texts = ["\n".join(rng.sample(pool, rng.randint(2, 6))) for _ in range(summaries)]
    return Topic(
        f"t{number}",
        tuple(Document(f"d{place}", " ".join(lines)) for place, lines in enumerate(documents)),
        tuple(Reference(name, " ".join(rng.sample(key, 4))) for name in "AB" if references),
        title=" ".join(main[:3]),
        query=f"Describe the {main[3]} {main[4]} and {main[5]}.",
        budget=budget,
        summaries=tuple(
            JudgedSummary(f"s{place}", text, judge(text, key)) for place, text in enumerate(texts)
        ),
    )


def by_content(text, key):
    held = sum(line in text for line in key)
    return {"pyramid": held / len(key), "responsiveness": 1.0 + min(held, 4)}
