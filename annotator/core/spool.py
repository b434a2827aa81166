"""Sorting more rows than memory holds by sentence id, through a temporary file."""

import marshal
from collections.abc import Iterator
from operator import itemgetter
from typing import IO, Any

_BUCKETS = 1024  # ids are hashes, so equal ranges hold equal numbers of rows
_HELD = 50_000  # rows in memory between writes
_PIECE = 5_000  # rows handed out at once: one short transaction's worth

Item = tuple[Any, ...]  # starts with the id; made of plain values


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self.count = 0
        self._file = file
        self._held: list[list[Item]] = [[] for _ in range(_BUCKETS)]
        self._written: list[list[tuple[int, int]]] = [[] for _ in range(_BUCKETS)]

    def add(self, item: Item) -> None:
        self._held[item[0] * _BUCKETS >> 63].append(item)
        self.count += 1
        if not self.count % _HELD:
            for held, written in zip(self._held, self._written, strict=True):
                written.append((self._file.tell(), self._file.write(marshal.dumps(held))))
                held.clear()

    def pieces(self) -> Iterator[list[Item]]:
        """In id order. One id's items are never divided, and keep the order they were added in."""
        piece: list[Item] = []
        for held, written in zip(self._held, self._written, strict=True):
            for offset, size in written:
                self._file.seek(offset)
                piece += marshal.loads(self._file.read(size))
            piece += held
            if len(piece) >= _PIECE:
                yield sorted(piece, key=itemgetter(0))
                piece = []
        if piece:
            yield sorted(piece, key=itemgetter(0))
