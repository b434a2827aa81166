"""The dated text and the price files, and when the market closes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from annotator.core.signals import news
from annotator.errors import UnclearDates
from annotator.formats.entries import Remarks
from annotator.formats.sources import Source
from annotator.formats.values import DateOrder
from annotator.gui import preferences
from annotator.gui.dialogs import choosing, sources
from annotator.gui.session import Session
from annotator.gui.tasks import LatestRequest
from annotator.gui.widgets.controls import Choice, ElidedLabel, button, label
from annotator.gui.widgets.layouts import fix_width, row
from annotator.gui.wording import counted
from model_core.errors import UserError
from model_core.markets.news import DatedText
from model_core.markets.prices import Prices
from model_core.progress import Report
lazy from annotator.formats.markets import market_files  # pyarrow takes a while to import

_CLOSES = {
    None: "Use text from the next day",
    "16:00 America/New_York": "Until New York closes",
    "16:30 Europe/London": "Until London closes",
    "17:30 Europe/Berlin": "Until Frankfurt closes",
    "15:30 Asia/Kolkata": "Until Mumbai closes",
    "16:00 Asia/Hong_Kong": "Until Hong Kong closes",
    "15:00 Asia/Tokyo": "Until 15:00 in Tokyo",
    "23:59 UTC": "Until midnight UTC",
}


@dataclass(frozen=True)
class SignalInputs:
    """As they stood when Run was pressed."""

    files: Sequence[Source]  # none for the project's own text
    prices: Prices
    close: str | None

    def documents(self, session: Session, remarks: Remarks) -> list[DatedText]:
        if self.files:
            return news.from_files(self.files, remarks)
        return news.from_project(session.project, remarks)


class InputBar(QWidget):
    prices_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.prices: Prices | None = None
        self._files: list[Source] = []
        self._remembered = f"prices/{session.project.id}"
        self.text = Choice("Text", {}, self._choose_text)
        fix_width(self.text, 170)
        self.summary = ElidedLabel("None yet", "muted")
        self.closing = Choice("When text becomes usable", _CLOSES)
        self.closing.setToolTip(
            "Text that has a time can be used at that day’s close, if you say when that is."
        )
        choosers = button("Files…", self.choose_prices), button("Folder…", self._choose_folder)
        prices = label("   Prices"), *choosers, (self.summary, 1)
        self.setLayout(row(label("Text"), self.text, *prices, self.closing))
        self._reading = LatestRequest[Prices](session.tasks, self._adopt, self._refuse)
        self.use_text([])
        if earlier := [
            each for each in preferences.get(self._remembered, []) if Path(each).exists()
        ]:
            self.use_prices(earlier)

    @property
    def chosen(self) -> SignalInputs:
        if self.prices is None:
            raise UserError("Choose your price files first.")
        return SignalInputs(self._files, self.prices, self.closing.value)

    def choose_prices(self) -> None:
        if chosen := choosing.files_to_read(self):
            self.use_prices(chosen)

    def use_prices(self, locations: list[str], order: DateOrder | None = None) -> None:
        def read(_: Report) -> Prices:
            return market_files.read_prices(locations, order, self.notes)

        self.prices, self._locations, self.notes = None, locations, Remarks()
        self.summary.setText("Reading…")
        self._reading.ask(read)
        self.prices_changed.emit()

    def use_text(self, chosen: list[Source]) -> None:
        self._files = chosen
        names = {"files": ", ".join(Path(each.location).name for each in chosen)} if chosen else {}
        self.text.offer(names | {"project": "This project’s", "choose": "Other files…"})
        self.text.setCurrentIndex(0)

    def _choose_folder(self) -> None:
        if folder := choosing.folder(self, "Choose a folder of price files"):
            self.use_prices([str(folder)])

    def _choose_text(self) -> None:
        wanted = self.text.value
        self.use_text([] if wanted == "project" else self._files)
        if wanted == "choose" and (locations := choosing.files_to_read(self)):
            sources.SourcesDialog(
                self, self.session, locations, self.use_text, sources.DATED
            ).open()

    def _adopt(self, prices: Prices) -> None:
        self.prices = prices
        preferences.put(self._remembered, self._locations)
        self.summary.setText(
            f"{counted(len(prices.tickers), 'ticker')}, {prices.days[0]} to {prices.days[-1]}"
        )
        self.session.tell("")
        self.prices_changed.emit()

    def _refuse(self, error: BaseException) -> None:
        self.summary.setText("None yet")
        if isinstance(error, UnclearDates):
            again = partial(self.use_prices, self._locations)
            self.session.tell(
                str(error),
                **{"Day first": partial(again, "dmy"), "Month first": partial(again, "mdy")},
            )
        else:
            self.session.show_error(error)
