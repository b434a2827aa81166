"""Sorting more rows than memory holds by sentence id, through a temporary file."""

import marshal
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import IO, Any

_BUCKETS, _SHIFT = 2**10, 63 - 10  # ids are hashes, so equal ranges hold equal numbers of rows
_HELD, _HELD_BYTES = 50_000, 50_000_000  # in memory between writes
_PIECE, _PIECE_BYTES = 5_000, 10_000_000  # handed out at once: one short transaction's worth

_NO_SHARING = 2  # the marshal version that does not look for repeated objects, which is slow

SortItem = tuple[Any, ...]  # starts with the id; made of plain values


class ExternalSort:
    def __init__(self, file: IO[bytes]) -> None:
        self.count = self._held_count = self._held_bytes = 0
        self._file = file
        self._held: list[list[SortItem]] = [[] for _ in range(_BUCKETS)]
        self._written: list[list[tuple[int, int]]] = [[] for _ in range(_BUCKETS)]

    def add(self, items: Sequence[SortItem], size: int) -> None:
        """`size` is roughly how many bytes they take."""
        for item in items:
            self._held[item[0] >> _SHIFT].append(item)
        self.count += len(items)
        self._held_count += len(items)
        self._held_bytes += size
        if self._held_count >= _HELD or self._held_bytes >= _HELD_BYTES:
            self._held_count = self._held_bytes = 0
            for held, written in zip(self._held, self._written, strict=True):
                if held:
                    data = marshal.dumps(held, _NO_SHARING)
                    written.append((self._file.tell(), self._file.write(data)))
                    held.clear()

    def pieces(self) -> Iterator[list[SortItem]]:
        """In id order. One id's items are never divided, and keep the order they were added in."""
        piece, piece_bytes = list[SortItem](), 0
        for held, written in zip(self._held, self._written, strict=True):
            for offset, size in written:
                self._file.seek(offset)
                piece += marshal.loads(self._file.read(size))
                piece_bytes += size
            piece += held
            if len(piece) >= _PIECE or piece_bytes >= _PIECE_BYTES:
                yield sorted(piece, key=itemgetter(0))
                piece, piece_bytes = [], 0
        if piece:
            yield sorted(piece, key=itemgetter(0))
