"""NIST's tables of responsiveness, linguistic quality and pyramid scores."""

import re
from collections.abc import Iterator, Sequence

from annotations.formats.files import InputFile
from annotations.formats.problems import Place, Problems, quoted
from annotations.formats.readers import values
from annotations.formats.readers.nist_names import is_human, is_topic, system_name, topic_name
from annotations.formats.records import AnswerRecord, JudgmentRecord, Record, SummaryRecord
from annotations.formats.tables import key_of
from summarizers.errors import InputError

_QUESTIONS = {
    "1": "grammaticality",
    "2": "non_redundancy",
    "3": "referential_clarity",
    "4": "focus",
    "5": "coherence",
}
_PYRAMID_COLUMNS = ("setid", "peerid", "modifiedscore", "numscus", "numrepetitions", "annotatorid")
_NO_ANNOTATOR = "pyramid-0"


def _cells(line: str) -> list[str]:
    is_commas = line.count(",") > 3 and not re.search(r"[\t;]", line)
    cells = re.split(r"[\s,]+" if is_commas else r"[\s;]+", line)
    return [cell.strip('"') for cell in cells if cell]


def _is_row(cells: Sequence[str]) -> bool:
    return bool(cells) and is_topic(cells[0])


def is_header(file: InputFile) -> bool:
    """The pyramid table's columns are named in a file beside it."""
    lines = file.head.strip().splitlines()
    return len(lines) == 1 and key_of(lines[0]).startswith("setidpeerid")


def is_table(file: InputFile) -> bool:
    lines = [_cells(line) for line in file.head.splitlines()[:40]]
    first = next((place for place, cells in enumerate(lines) if _is_row(cells)), None)
    if first is None or len(lines[first]) < 3:
        return False
    above = [cells for cells in lines[:first] if cells]
    has_legend = any(cells[0] in ("|", "setid") for cells in above)
    # Other people's tables about these topics have a header of their own, in the row above.
    has_header = bool(above) and (len(above[-1]) >= len(lines[first]) - 1 or file.suffix == ".csv")
    return has_legend or (not has_header and any(map(values.is_number, lines[first][2:6])))


def read_table(
    file: InputFile, headers: Sequence[InputFile], criterion: str, problems: Problems
) -> Iterator[Record]:
    legend = ""
    columns: Sequence[str] = next(
        (_column_names(each.head) for each in headers if each.folders == file.folders), ()
    )
    has_begun = False
    for number, line in enumerate(file.lines(), start=1):
        cells = _cells(line)
        has_begun |= _is_row(cells)
        if not has_begun:
            legend += line.lower()
            columns = _column_names(line) if cells[:1] == ["setid"] else columns
        elif cells:
            with problems.at(place := file.at(number)):
                if not _is_row(cells):
                    raise InputError(f"{quoted(cells[0])} is not a topic such as D0601.")
                if "|" in legend or (len(cells) in (5, 6) and cells[2].isalpha()):
                    record = _rating(place, cells, legend or file.stem.lower(), criterion)
                else:
                    record = _pyramid_score(place, cells, columns or _PYRAMID_COLUMNS)
                if is_human(record.system):
                    yield SummaryRecord(place, record.topic, record.system, None, human=True)
                yield record


def _column_names(line: str) -> list[str]:
    return [key_of(cell) for cell in _cells(line)]


def _rating(place: Place, cells: list[str], legend: str, criterion: str) -> JudgmentRecord:
    has_questions = "question" in legend or "quality" in legend or "ling" in legend
    if len(cells) != 5 + has_questions:
        wanted = "topic, selector, assessor, summarizer, " + "question, " * has_questions + "score"
        raise InputError(f"Expected {5 + has_questions} cells ({wanted}), not {len(cells)}.")
    if has_questions:
        criterion = _QUESTIONS[values.choice(cells[4], "question", _QUESTIONS)]
    criterion = criterion or ("overall" if "overall" in legend else "responsiveness")
    value = values.number(cells[-1], "score")
    if value not in range(1, 6):
        raise InputError(f"{value:g} is not on NIST's scale for {criterion}, which is 1–5.")
    topic, system = topic_name(cells[0]), system_name(values.name(cells[3], "summarizer"))
    answer = AnswerRecord(values.name(cells[2], "assessor"))
    return JudgmentRecord(place, topic, system, {criterion: value}, answer)


def _pyramid_score(place: Place, cells: list[str], columns: Sequence[str]) -> JudgmentRecord:
    row = dict(zip(columns, cells, strict=False))
    if "modifiedscore" not in row:
        raise InputError("Expected a topic, a peer and a modified pyramid score.")
    who = row.get("annotatorid")
    return JudgmentRecord(
        place,
        topic_name(cells[0]),
        system_name(values.name(cells[1], "peer")),
        {"pyramid": values.number(row["modifiedscore"], "modified score")},
        AnswerRecord(values.name(f"pyramid-{who}", "annotator") if who else _NO_ANNOTATOR),
    )
