"""Plain text files, a folder for each topic."""

import re
from collections.abc import Container, Iterator, Sequence

from annotations.corpus.lookup import listing
from annotations.formats.files import InputFile
from annotations.formats.problems import Place
from annotations.formats.readers import values
from annotations.formats.readers.context import Context
from annotations.formats.records import DocumentRecord, Note, Record, SummaryRecord, TopicRecord

_SUFFIXES = (".txt", ".text", ".md", "")
_FOLDERS = {
    "document": "documents docs sources articles texts",
    "reference": "references refs models gold",
    "summary": "summaries systems peers outputs candidates",
}
_KIND_OF_FOLDER = {name: kind for kind, names in _FOLDERS.items() for name in names.split()}
# Narrow, so that `gold prices` and `system failure report` stay documents.
_REFERENCE = re.compile(
    r"(reference|ref|gold)([-_. ]summary)?([-_. ]?\d+|[-_. ]\w)?|ref(erence)?[-_.]\w+",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"summary(?:[-_. ](.+))?|system(?:[-_.](\S+)| (\w|\d+))?|(.+)[-_. ]summary", re.IGNORECASE
)


def recognise(file: InputFile) -> bool:
    return file.suffix in _SUFFIXES


def is_summary_or_reference(file: InputFile) -> bool:
    return bool(_REFERENCE.fullmatch(file.stem) or _SUMMARY.fullmatch(file.stem))


def read(files: Sequence[InputFile], context: Context) -> Iterator[Record]:
    by_kind = _is_laid_out_by_kind(files)
    sourced = {_place_by_kind(file, ())[1] for file in files if _split(file)[1] == "document"}
    if not by_kind:
        yield from _same_name_notes(files)
    for file in files:
        with context.problems.at(file.at()):
            kind, topic, name = _place_by_kind(file, sourced) if by_kind else _place_by_topic(file)
            topic, name = values.name(topic, "topic"), values.name(name, "name")
            text = file.text().strip()
            if kind in ("title", "query"):
                yield TopicRecord(file.at(), topic, **{kind: " ".join(text.split())})  # type: ignore[arg-type]
            elif kind == "summary" or (kind == "reference" and text):
                yield SummaryRecord(file.at(), topic, name, text, human=kind == "reference")
            elif text:
                yield DocumentRecord(file.at(), topic, name, text)
            else:
                yield Note(file.at(), "Left out, since it is empty.")


def _same_name_notes(files: Sequence[InputFile]) -> Iterator[Note]:
    folders: dict[str, set[str]] = {}
    for file in files:
        kind, topic, _ = _place_by_topic(file)
        if kind == "document" and file.folder == topic:
            folders.setdefault(topic, set()).add("/".join(file.folders) or file.root)
    for topic, paths in folders.items():
        if len(paths) > 1:
            cause = f"Folders of one name make one topic: {listing(sorted(paths))}."
            yield Note(Place(topic), f"{cause} Rename them to keep them apart.")


def _split(file: InputFile) -> tuple[tuple[str, ...], str, tuple[str, ...]]:
    """The folders above the one that says what the file is, what it says, and those below."""
    for depth, folder in reversed(list(enumerate(file.folders))):
        if kind := _KIND_OF_FOLDER.get(folder.lower()):
            return file.folders[:depth], kind, file.folders[depth + 1 :]
    return file.folders, "", ()


def _is_laid_out_by_kind(files: Sequence[InputFile]) -> bool:
    """As in documents/t1.txt beside summaries/bart/t1.txt, where file names are the topics."""
    splits = [_split(file) for file in files]
    if not all(kind for _, kind, _ in splits) or len({above for above, _, _ in splits}) > 1:
        return False
    if all(kind == "document" for _, kind, _ in splits):
        return False
    if any(below for _, _, below in splits):
        return True
    stems: dict[str, set[str]] = {kind: set() for kind in _FOLDERS}
    for file, (_, kind, _) in zip(files, splits, strict=True):
        stems[kind].add(file.stem)
    written = stems["reference"] | stems["summary"]
    return bool(written) and written <= stems["document"]


def _place_by_kind(file: InputFile, sourced: Container[str]) -> tuple[str, str, str]:
    _, kind, below = _split(file)
    if kind == "document":
        return kind, below[-1] if below else file.stem, file.stem
    if below and below[-1] in sourced and file.stem not in sourced:  # summaries/t1/bart.txt
        return kind, below[-1], file.stem
    return kind, file.stem, below[-1] if below else kind


def _place_by_topic(file: InputFile) -> tuple[str, str, str]:
    above, kind, below = _split(file)
    topic = above[-1] if above else file.root
    if kind and not (kind == "document" and below):
        return kind, topic, file.stem
    topic = file.folder
    if file.stem.lower() in ("title", "query"):
        return file.stem.lower(), topic, file.stem
    if _REFERENCE.fullmatch(file.stem):
        return "reference", topic, file.stem
    if summary := _SUMMARY.fullmatch(file.stem):
        return "summary", topic, next(filter(None, summary.groups()), file.stem)
    return "document", topic, file.stem
