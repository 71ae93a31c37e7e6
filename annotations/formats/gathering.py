"""The files that a path holds: a file, a folder's tree, or what zips unpack to."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

from natsort import natsorted

from annotations.formats import limits
from annotations.formats.files import InputFile, encoding_of
from summarizers.errors import InputError

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)
_UTF_8_FLAG = 0x800
# What file managers, editors and version control leave beside people's files.
_CLUTTER = re.compile(r"\..*|__MACOSX|~\$.*|.*~|thumbs\.db|desktop\.ini", re.IGNORECASE)


def gather_files(path: Path, scratch: Path, encoding: str = "") -> list[InputFile]:
    """Zips are unpacked under `scratch`."""
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    found = _walk(path, (), scratch) if path.is_dir() else _open(path, (path.name,), scratch)
    whole = path.resolve()
    root = whole.name if path.is_dir() else whole.stem if _is_zip(path) else whole.parent.name
    files, size = [], 0
    try:
        for source, parts in found:
            files.append(InputFile(source, "/".join(parts), encoding, root))
            size += source.stat().st_size
            _check_totals(path.name, len(files), size)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from error
    if not files:
        raise InputError(f"{path.name} holds no files.")
    return natsorted(files, key=lambda file: file.name)


def check_unpacked_size(name: str, archive: zipfile.ZipFile) -> None:
    """zipfile never yields more of a member than its entry declares, so the entries suffice."""
    members = archive.infolist()
    _check_totals(name, len(members), sum(member.file_size for member in members))


def _check_totals(name: str, count: int, size: int) -> None:
    if count > limits.MAX_FILES:
        raise InputError(f"{name} holds more than {limits.MAX_FILES:,} files. Import it in parts.")
    if size > limits.MAX_IMPORT_BYTES:
        most = limits.in_megabytes(limits.MAX_IMPORT_BYTES)
        raise InputError(f"{name} comes to more than {most} unpacked. Import it in parts.")


def _check_depth(parts: Sequence[str]) -> None:
    if len(parts) > limits.MAX_FOLDER_DEPTH:
        raise InputError(f"Folders under {parts[0]} nest more than {limits.MAX_FOLDER_DEPTH} deep.")


def _walk(
    folder: Path, parts: tuple[str, ...], scratch: Path
) -> Iterator[tuple[Path, tuple[str, ...]]]:
    _check_depth(parts)
    for child in folder.iterdir():
        if _CLUTTER.fullmatch(child.name):
            continue
        if child.is_dir():
            yield from _walk(child, (*parts, child.name), scratch)
        elif child.is_file():
            yield from _open(child, (*parts, child.name), scratch)


def _is_zip(file: Path) -> bool:
    return file.suffix.lower() == ".zip"


def _open(
    file: Path, parts: tuple[str, ...], scratch: Path
) -> Iterator[tuple[Path, tuple[str, ...]]]:
    if not _is_zip(file):
        yield file, parts
        return
    try:
        with zipfile.ZipFile(file) as archive:
            check_unpacked_size(file.name, archive)
            for member in archive.infolist():
                inner = _member_parts(file.name, _member_name(member))
                if not member.is_dir() and not any(map(_CLUTTER.fullmatch, inner)):
                    yield _unpack(archive, member, scratch), (*parts[:-1], *inner)
    except InputError:
        raise
    except ZIP_ERRORS as error:
        raise InputError(f"{file.name} cannot be unpacked: {error}.") from error


def _member_name(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without the flag that says so."""
    if member.flag_bits & _UTF_8_FLAG or member.filename.isascii():
        return member.filename
    written = member.filename.encode("cp437")
    return written.decode() if encoding_of(written) == "utf-8" else member.filename


def _member_parts(archive: str, name: str) -> tuple[str, ...]:
    parts = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))
    if ".." in parts or re.match(r"[/\\]|[A-Za-z]:", name):
        raise InputError(f"{archive} holds {name!r}, which points outside its folder.")
    if name.lower().endswith(".zip"):
        raise InputError(f"{archive} holds another zip, {name}. Unpack that one first.")
    _check_depth(parts)
    return parts


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, scratch: Path) -> Path:
    # Under a name of our own, so that no member's name ever reaches the file system.
    with archive.open(member) as packed, NamedTemporaryFile(dir=scratch, delete=False) as copy:
        shutil.copyfileobj(packed, copy)
    return Path(copy.name)
