"""What a model reads, and the identity and split that follow from it."""

import re
import unicodedata
from hashlib import blake2b
from typing import Literal, NamedTuple, get_args

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)
TENTHS: tuple[Split, ...] = ("test", "validation", *[SPLITS[0]] * 8)  # a hash draws one of these

_ID = re.compile("s?([0-7][0-9a-f]{15})", re.IGNORECASE)
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_ASCII_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())


class Text(NamedTuple):
    """A sentence and, if the label is about one company in it, that company."""

    text: str
    target: str = ""


def sentence_id(text: str, target: str = "") -> int:
    """A 63-bit hash, the same on every machine and however the text was spaced or composed."""
    key = unicodedata.normalize("NFC", f"{' '.join(text.split())}\n{' '.join(target.split())}")
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest()) >> 1


def show_id(id_: int) -> str:
    """With a letter first, so that no spreadsheet takes it for a number."""
    return f"s{id_:016x}"


def is_shown_id(text: str) -> bool:
    return text.startswith("s") and parse_id(text) is not None


def parse_id(typed: str) -> int | None:
    found = _ID.fullmatch(typed.strip())
    return int(found[1], 16) if found else None


def wording(text: str) -> bytes:
    """The letters alone: "Sales rose 4%." and "sales rose 12 %" have the same wording."""
    if text.isascii():  # same result as below, five times sooner
        return text.encode().translate(None, _ASCII_NOT_LETTERS).lower()
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text).casefold()).encode()


def wording_id(text: str) -> int:
    return int.from_bytes(blake2b(wording(text), digest_size=8).digest())


def split_of(text: str) -> Split:
    """The split of a text that has no near-copy to follow."""
    return TENTHS[wording_id(text) % 10]
