"""Zip archives, which workbooks and Word files are too, measured by unpacking them."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from copy import copy
from pathlib import Path

from annotator.formats import limits
from model_core.errors import UserError

_BLOCK = 2**20


def unpacked(
    path: Path, limit: limits.Limit, is_wanted: Callable[[str], bool] = lambda name: True
) -> Iterator[tuple[str, bytes]]:
    """Each member's name and content. The limit is on the sum of their sizes."""
    try:
        with zipfile.ZipFile(path) as archive:
            limits.ARCHIVE_MEMBERS.check(path.name, len(archive.infolist()))
            members = [member for member in archive.infolist() if is_wanted(member.filename)]
            limit.check(path.name, sum(member.file_size for member in members))
            for member in members:
                yield member.filename, _content(archive, member)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise UserError(
            f"{path.name} is damaged or locked with a password, and cannot be unpacked: {error}"
        ) from error


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """zipfile stops at the stated size and other libraries do not, so this reads one byte on."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("its compression is not Deflate")  # zipfile cannot bound the rest
    unbounded = copy(member)
    unbounded.file_size += _BLOCK
    with archive.open(unbounded) as file:
        content = file.read(member.file_size + 1)
    if len(content) > member.file_size:
        raise zipfile.BadZipFile(f"{member.filename} is larger than the archive says")
    return content
