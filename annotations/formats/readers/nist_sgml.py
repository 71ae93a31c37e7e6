"""NIST's news documents and topic statements. They are SGML that no XML parser accepts."""

import html
import html.entities
import re
from collections.abc import Iterator

from annotations.formats.files import InputFile
from annotations.formats.readers import values
from annotations.formats.readers.nist_names import is_topic, topic_name
from annotations.formats.records import DocumentRecord, TopicRecord
from summarizers.errors import InputError

_DOCUMENT = re.compile(r"<DOC(NO>|\s+id\s*=)", re.IGNORECASE)
_STATEMENT = re.compile(r"<num>|<topic\s+id\s*=", re.IGNORECASE)
_PARAGRAPH = re.compile(r"</?P>|\n(?:\t| {2,})", re.IGNORECASE)


def holds_documents(file: InputFile) -> bool:
    return file.head.lstrip().startswith("<") and bool(_DOCUMENT.search(file.head[:1000]))


def holds_statements(file: InputFile) -> bool:
    return file.head.lstrip().startswith("<") and bool(_STATEMENT.search(file.head[:2000]))


def read_documents(file: InputFile) -> Iterator[DocumentRecord]:
    named = [name for name in (file.root, *file.folders, file.stem) if is_topic(name)]
    topic = topic_name(named[-1]) if named else file.folder
    for attributes, body in _elements(file.text(), "DOC"):
        name = values.name(_line(body, "DOCNO") or _id(attributes), "DOCNO")
        parts = [part for _, part in _elements(body, "TEXT")]
        if not parts:
            raise InputError(f"The document {name} has no TEXT.")
        paragraphs = (
            _plain(paragraph)
            for part in parts
            for paragraph in _PARAGRAPH.split(_without(part, "ANNOTATION"))
        )
        text = "\n\n".join(filter(None, paragraphs))
        title = _line(body, "HEADLINE") or _line(body, "HEAD") or _line(body, "HL")
        yield DocumentRecord(file.at(), topic, name, text, title, _date(name, body))


def read_statements(file: InputFile) -> Iterator[TopicRecord]:
    for attributes, body in _elements(file.text(), "topic"):
        name = topic_name(values.name(_line(body, "num") or _id(attributes), "topic's number"))
        query = _line(body, "narr") or _line(body, "narrative")
        yield TopicRecord(file.at(), name, title=_line(body, "title"), query=query)


def _pieces(text: str, tag: str) -> Iterator[tuple[str, str, str]]:
    """Each element's attributes and content, and what follows it."""
    parts = re.split(rf"<{tag}(\s[^<>]*)?>", text, flags=re.IGNORECASE)
    for attributes, rest in zip(parts[1::2], parts[2::2], strict=True):
        inside, *after = re.split(rf"</{tag}\s*>", rest, maxsplit=1, flags=re.IGNORECASE)
        if not after:
            raise InputError(f"A <{tag}> is not closed. Is the file complete?")
        yield attributes or "", inside, after[0]


def _elements(text: str, tag: str) -> Iterator[tuple[str, str]]:
    return ((attributes, inside) for attributes, inside, _ in _pieces(text, tag))


def _without(text: str, tag: str) -> str:
    before = re.split(rf"<{tag}(?:\s[^<>]*)?>", text, maxsplit=1, flags=re.IGNORECASE)[0]
    return " ".join([before, *(after for _, _, after in _pieces(text, tag))])


def _line(text: str, tag: str) -> str:
    return next((_plain(inside) for _, inside in _elements(text, tag)), "")


def _id(attributes: str) -> str:
    match = re.search(r'\bid\s*=\s*"([^"]*)"', attributes)
    return match[1] if match else ""


def _plain(text: str) -> str:
    text = re.sub(r"</?[A-Za-z][^<>]*>", " ", text)
    return " ".join(re.sub(r"&#?\w{1,10};", _entity, text).split())


def _entity(match: re.Match[str]) -> str:
    """Those that HTML does not know are the wire services' typesetting codes."""
    name = match[0]
    is_known = name[1] == "#" or name[1:] in html.entities.html5
    return html.unescape(name) if is_known else " "


def _date(name: str, body: str) -> str:
    """The id's date first, since DATE_TIME sometimes has day and month swapped."""
    if match := re.match(r"[A-Z_]+((?:19|20)\d\d)(\d\d)(\d\d)\.", name):
        return "-".join(match.groups())
    if match := re.match(r"(?:AP|WSJ)([89]\d)(\d\d)(\d\d)-", name):
        return "19" + "-".join(match.groups())
    if match := re.match(r"LA(\d\d)(\d\d)([89]\d)-", name):
        return f"19{match[3]}-{match[1]}-{match[2]}"
    match = re.match(r"\d{4}-\d\d-\d\d", _line(body, "DATE_TIME"))
    return match[0] if match else ""
