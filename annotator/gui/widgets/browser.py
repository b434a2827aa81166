"""A table of sentences that pages from the database, beside the record of the selected one."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from annotator.core.labeling import browsing
from annotator.core.labeling.browsing import Filter, SortOrder
from annotator.gui.session import Session
from annotator.gui.tasks import LatestRequest
from annotator.gui.widgets.layouts import column, row
from annotator.gui.widgets.page import MARGIN, Placeholder
from annotator.gui.widgets.record import SentencePanel
from annotator.gui.widgets.table import Column, TableView, label_column, number_column
from annotator.store.records import Change, Sentence

_PAGE = 100
_MAX_KNOWN = 5000
_ORDERS: tuple[SortOrder, ...] = ("text", "value", "agreement", "votes", "split", "note")


class Paged(Sequence[Sentence]):
    """Read a page at a time, as this person may see them. Until a server's page arrives, a row
    shows what it last held."""

    def __init__(self, session: Session, arrived: Callable[[], object]) -> None:
        self.ids: Sequence[int] = []
        self._project, self._lane, self._arrived = session.project, session.lane(), arrived
        self._known: dict[int, Sentence] = {}
        self._asked: set[int] = set()  # pages

    def show(self, ids: Sequence[int]) -> None:
        self.ids = ids
        self._lane.forget_waiting()
        self._asked.clear()

    def put(self, sentence: Sentence) -> None:
        self._known[sentence.id] = sentence

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Any) -> Any:
        id_ = self.ids[index]
        if (page := index // _PAGE) not in self._asked:
            self._ask(page)
        return self._project.reader.sees(self._known.get(id_) or _absent(id_, "…"))

    def _ask(self, page: int) -> None:
        if len(self._known) > _MAX_KNOWN:
            self._known.clear()
            self.show(self.ids)
        self._asked.add(page)
        ids = self.ids[page * _PAGE : (page + 1) * _PAGE]

        def keep(found: list[Sentence]) -> None:
            self._known |= {id_: _absent(id_, "(removed)") for id_ in ids}
            self._known |= {each.id: each for each in found}
            if self._project.is_on_server:
                self._arrived()

        self._lane.run(lambda: browsing.read(self._project, ids), keep)


def _absent(id_: int, text: str) -> Sentence:
    """In no import."""
    return Sentence(id_, text, "", "train", 0, 0)


class Browser(QWidget):
    found = Signal(int)

    def __init__(self, session: Session, name: str, rank: Column[Sentence] | None = None) -> None:
        """With a `rank` column, the order is the caller's and cannot be changed."""
        super().__init__()
        self.session = session
        self._where = Filter()
        self._rows = Paged(session, self._show_current)
        self.table = TableView[Sentence](
            name,
            Column("Sentence", lambda s: f"[{s.target}] {s.text}" if s.target else s.text),
            label_column("Label", session.scheme, lambda s: s.value, self._without_label),
            number_column("Agreed", lambda s: f"{s.agreement}%" if s.agreement else "", 6),
            number_column("Votes", lambda s: str(s.votes or ""), 5),
            Column("Split", lambda s: s.split, 8),
            Column("Note", lambda s: "⚑ " * s.flagged + s.note, 4),
            *([rank] if rank else []),
            lines=2,
        )
        for detail in (2, 3, 4, 5):
            self.table.setColumnHidden(detail, rank is not None)
        header = self.table.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(rank is None)
        header.setSectionsClickable(rank is None)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(lambda: self.search(self._where))
        self.record = SentencePanel(session, self)
        self.placeholder = Placeholder(row((self.table, 1), self.record, spacing=MARGIN))
        self.setLayout(column(self.placeholder))
        self.setFocusProxy(self.table)
        self._finding = LatestRequest[tuple[Sequence[int], int]](
            session.tasks, lambda found: self.show_ids(*found)
        )
        self.table.selected.connect(self._show_current)
        session.changed.connect(self._follow)

    def search(self, where: Filter, *, keep_place: bool = False) -> None:
        self._where, header = where, self.table.horizontalHeader()
        section = header.sortIndicatorSection()
        order: SortOrder = _ORDERS[section] if 0 <= section < len(_ORDERS) else "position"
        descending = (
            order != "position" and header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        )
        current, index = self.table.current, self.table.currentIndex().row()

        def find(_: object) -> tuple[Sequence[int], int]:
            ids = browsing.matching(self.session.project, where, order, descending=descending)
            if not (keep_place and current):
                return ids, 0
            return ids, ids.index(current.id) if current.id in ids else index

        self._finding.ask(find)

    def show_ids(self, ids: Sequence[int], index: int = 0) -> None:
        self._rows.show(ids)
        self.table.show_items(self._rows, index)
        self.placeholder.fill()
        self.found.emit(len(ids))

    def _follow(self, change: Change) -> None:
        """A corrected row stays where it is, even if it no longer matches the filter."""
        self._rows.put(change.after)
        if self.isVisible():
            self._show_current()

    def _show_current(self) -> None:
        self.table.viewport().update()
        current = self.table.current
        self.record.show_sentence(current if current and current.import_id else None)

    def _without_label(self, sentence: Sentence) -> str:
        if self.session.project.reader.is_awaited(sentence):
            return "(your turn)"
        return "tied" if sentence.tied else "skipped" if sentence.skips else ""
