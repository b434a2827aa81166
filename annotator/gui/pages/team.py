"""Who labels, how far they agree, and the ties that wait for a decision."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QSpinBox, QTabWidget, QWidget

from annotator.core.labeling import agreement
from annotator.core.labeling.agreement import Agreement, Pair, PersonStats
from annotator.core.labeling.browsing import Filter
from annotator.core.project import Project
from annotator.gui.dialogs import bundles
from annotator.gui.dialogs.person import PersonDialog
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.tasks import LatestRequest
from annotator.gui.widgets.browser import Browser
from annotator.gui.widgets.controls import button, hint, label
from annotator.gui.widgets.layouts import (
    card,
    column,
    fix_width,
    form,
    holding,
    row,
    scrolling,
    tab,
)
from annotator.gui.widgets.matrix import Matrix
from annotator.gui.widgets.page import MARGIN, Page, Placeholder
from annotator.gui.widgets.table import Column, TableView, number_column

_FIGURES = {
    "alpha": "Krippendorff’s alpha",
    "alpha_ordinal": "Alpha, ordinal",
    "fleiss_kappa": "Fleiss’ kappa",
    "items": "Shared sentences",
}


class TeamPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.ties = Browser(session, "Tied sentences")
        self.tabs = QTabWidget()
        self.tabs.addTab(self._agreement_tab(), "Agreement")
        self.tabs.addTab(tab(column(self.ties)), "Ties")
        self.tabs.addTab(self._setup_tab(), "Working together")
        self.tabs.currentChanged.connect(self.invalidate)
        self.setLayout(column(self.tabs, margin=MARGIN))
        self._measuring = LatestRequest[Agreement](
            session.tasks, self._show, lambda error: self.measured.empty("Not measured", str(error))
        )
        self.ties.found.connect(self._count_ties)
        session.reloaded.connect(self.invalidate)
        session.changed.connect(self.invalidate)

    def _agreement_tab(self) -> QWidget:
        scheme = self.session.scheme
        self.figures = {name: label(role="title") for name in _FIGURES}
        shares = [_share_column(index, name) for index, name in enumerate(scheme.classes)]
        self.people = TableView[tuple[str, PersonStats]](
            "Annotators",
            Column("Person or file", lambda p: p[0]),
            number_column("Labels", lambda p: f"{p[1].classes.total():,}", 6),
            number_column("Skips", lambda p: f"{p[1].skips:,}", 5),
            number_column("Seconds each", lambda p: f"{p[1].pace:.1f}" if p[1].pace else "", 8),
            *shares,
        )
        self.pairs = TableView[Pair](
            "Pairs of annotators",
            Column("Pair", lambda p: f"{p.first} and {p.second}"),
            number_column("Shared", lambda p: f"{p.items:,}", 6),
            number_column("Same label", lambda p: f"{p.same:.0%}", 6),
            number_column("Cohen’s kappa", lambda p: _figure(p.kappa), 6),
        )
        self.matrix = Matrix(
            scheme, "One vote", "Another vote on the same sentence", clickable=False
        )
        cards = (
            (card("", label(title, "muted"), self.figures[name]), 1)
            for name, title in _FIGURES.items()
        )
        lower = row(
            (self.pairs, 3),
            (card("Agreement by pair of classes", self.matrix, None), 2),
            spacing=12,
        )
        self.measured = Placeholder(
            column(row(*cards, spacing=12), (self.people, 1), (lower, 1), spacing=12)
        )
        self.measured.empty("Measuring…", "")
        return tab(column(self.measured))

    def _setup_tab(self) -> QWidget:
        session = self.session
        self.name = label(role="heading")
        rename = button("Change…", lambda: PersonDialog(self, session).open())
        self.percent = having(
            QSpinBox(), suffix="% of sentences", maximum=100, singleStep=5, keyboardTracking=False
        )
        self.readers = having(
            QSpinBox(), suffix=" people", minimum=2, maximum=50, keyboardTracking=False
        )
        self.required = QCheckBox("Every label needs a stated agreement level")
        for box in (self.percent, self.readers):
            fix_width(box, 240)
            box.editingFinished.connect(self._save)
        self.required.clicked.connect(self._save)
        fields = form(
            {
                "Your name": holding(row(self.name, rename, None, spacing=12)),
                "Label more than once": self.percent,
                "Each of those by": self.readers,
            }
        )
        trust = hint(
            "Each person labels without seeing the others’ answers. A name is taken on trust: it "
            "is not a login."
        )
        by_file = card(
            "By file",
            hint(
                "Hand each colleague a bundle. They open it in FinLabel, label, and hand it "
                "back. Merge the returned ones in any order."
            ),
            row(
                button("Hand out…", lambda: bundles.HandOutDialog(self, session).open()),
                button("Hand back…", lambda: bundles.hand_back(self, session)),
                button("Merge…", lambda: bundles.merge(self, session, bundles.choose(self))),
                None,
            ),
        )
        live = (
            "To label together live, choose File, New project, and give the address of a "
            "PostgreSQL database. Colleagues do the same with the same address."
        )
        if session.project.is_on_server:
            live = (
                f"This project is live on the database {session.project.server_name}. Nobody is "
                "offered a sentence that a colleague has open."
            )
        body = column(
            card("", fields, self.required, trust),
            by_file,
            card("Live", hint(live)),
            None,
            spacing=12,
        )
        return tab(column(scrolling(body)))

    def refresh(self) -> None:
        project = self.session.project
        self._name_ties()
        if self.tabs.currentIndex() == 0:
            job = partial(agreement.measure, project)
            self._measuring.ask(self.session.on_files(job))
        elif self.tabs.currentIndex() == 1:
            self.ties.search(Filter(state="tied"), keep_place=True)
        is_typing = self.name.text() and (self.percent.hasFocus() or self.readers.hasFocus())
        self.name.setText(project.my_name)
        if not is_typing:
            self.percent.setValue(project.overlap.percent)
            self.readers.setValue(project.overlap.readers)
            self.required.setChecked(project.requires_agreement)

    def _show(self, found: Agreement) -> None:
        if not found.people:
            advice = "Once people have labelled, their pace and their agreement show here."
            self.measured.empty(
                "No labels yet", advice, ("Set up a team", lambda: self.tabs.setCurrentIndex(2))
            )
            return
        for name, figure in self.figures.items():
            figure.setText(f"{found.items:,}" if name == "items" else _figure(getattr(found, name)))
        self.people.show_items(list(found.people.items()))
        self.pairs.show_items(found.pairs)
        self.matrix.show_counts(found.coincidences)
        self.measured.fill()

    def _count_ties(self, found: int) -> None:
        if not found and self.session.tally.ties:
            advice = "The tied sentences are shared with you, and show once you have labelled them."
            self.ties.placeholder.empty("Your turn first", advice)
        elif not found:
            self.ties.placeholder.empty(
                "No ties", "A sentence whose votes have no majority waits here for a decision."
            )
        elif self.ties.isVisible() and not self.ties.record.note.hasFocus():
            self.ties.setFocus()

    def _name_ties(self) -> None:
        self.tabs.setTabText(1, f"Ties ({ties:,})" if (ties := self.session.tally.ties) else "Ties")

    def _save(self) -> None:
        project = self.session.project
        percent, readers = self.percent.value(), self.readers.value()
        if (percent, readers) != (project.overlap.percent, project.overlap.readers):
            self.session.change(partial(Project.set_overlap, percent=percent, readers=readers))
        if (required := self.required.isChecked()) != project.requires_agreement:
            self.session.change(partial(Project.share, requires_agreement=required))


def _share_column(index: int, name: str) -> Column[tuple[str, PersonStats]]:
    def share(person: tuple[str, PersonStats]) -> str:
        return f"{person[1].classes[index] / max(person[1].classes.total(), 1):.0%}"

    return number_column(name, share, 5)


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"
