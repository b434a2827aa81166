"""The pool as a map of topics. A region of it can be labelled next."""

import numpy as np

from annotator.core.embeddings import similar
from annotator.core.embeddings.similar import Map
from annotator.gui import semantic_search, theme
from annotator.gui.session import Session
from annotator.gui.tasks import LatestRequest
from annotator.gui.widgets.controls import Choice, ElidedLabel, button
from annotator.gui.widgets.layouts import card, column, fix_width, holding, row
from annotator.gui.widgets.page import MARGIN, Page, Placeholder
from annotator.gui.widgets.scatter import Scatter
from annotator.gui.widgets.table import Column, TableView, label_column, number_column
from model_core.arrays import Floats, Ints

_SHADES = 5


class MapTab(Page):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.found = Map([], np.zeros((0, 2)), np.zeros(0, int), [])
        self._drawn: tuple[str, int] | None = None  # the encoder, and how many sentences there were
        self._doubts: Floats | None = None
        self._region = ""
        self.colors = Choice(
            "Colour", {"label": "Colour by label", "doubt": "Colour by uncertainty"}, self._recolor
        )
        self.legend = ElidedLabel(role="muted")
        self.scatter = Scatter("Map of the pool", lambda index: self.found.sentences[index].text)
        self.topics = TableView[int](
            "Topics",
            Column("Topic", lambda topic: self.found.names[topic]),
            number_column("Labelled", self._progress, 9),
        )
        self.members = TableView[int](
            "Selected sentences",
            Column("Selected", lambda index: self.found.sentences[index].text),
            label_column("Label", session.scheme, lambda index: self.found.sentences[index].value),
            lines=2,
        )
        self.queue = button("", self._label_next, "primary")
        side = holding(column((self.topics, 1), (self.members, 1), self.queue))
        fix_width(side, 370)
        chart = column(
            row(self.colors, (self.legend, 1), spacing=12), (card("", (self.scatter, 1)), 1)
        )
        self.placeholder = Placeholder(row((chart, 1), side, spacing=MARGIN))
        self.setLayout(column(self.placeholder))
        self._drawing = LatestRequest[Map](
            session.tasks, self._adopt, lambda error: self._offer_again(str(error))
        )
        self._scoring = LatestRequest[Floats](session.tasks, self._adopt_doubts)
        self.scatter.dragged.connect(self._select_region)
        self.topics.selected.connect(self._select_topic)
        self._relabeling = LatestRequest[Map](session.tasks, self._adopt_labels)
        session.rounds_changed.connect(self._forget_doubts)
        for signal in (
            session.changed,
            session.reloaded,
            session.encoder_changed,
            theme.state.changed,
        ):
            signal.connect(self.invalidate)

    def refresh(self) -> None:
        session = self.session
        if not similar.is_ready(session.project):
            self._drawn = None
            self.placeholder.empty(*semantic_search.invitation(session))
        elif (
            state := (session.project.settings.search_encoder, session.tally.sentences)
        ) != self._drawn:
            self._drawn = state
            self._draw()
        elif not self.placeholder.is_empty:
            found = self.found
            self._relabeling.ask(lambda _: similar.relabeled(session.project, found))

    def _draw(self) -> None:
        self._scoring.drop()
        self._relabeling.drop()
        self.placeholder.empty(
            "Drawing the map…", "Sentences that mean much the same will lie together."
        )
        task = self._drawing.ask(lambda report: semantic_search.finder(self.session, report).map())
        task.ended.connect(self._notice_cancel)
        self.session.watch("Drawing the map", task)

    def _notice_cancel(self) -> None:
        if self._drawing.task and self._drawing.task.cancelled:
            self._offer_again("")

    def _offer_again(self, cause: str) -> None:
        self.placeholder.empty("No map yet", cause, ("Draw it", self._draw))

    def _adopt(self, found: Map) -> None:
        self.members.show_items([])
        self.found, self._doubts = found, None
        middles = (np.median(found.points[found.topics == n], 0) for n in range(len(found.names)))
        self.scatter.show_points(found.points, list(zip(middles, found.names, strict=True)))
        self.topics.show_items(range(len(found.names)))
        self._select_region(np.zeros(0, int))
        self._recolor()
        self.placeholder.fill()

    def _recolor(self) -> None:
        session, found = self.session, self.found.sentences
        if self.colors.value == "label":
            bands = np.array(
                [-1 if s.value is None else session.scheme.band(s.value) for s in found]
            )
            shades = [theme.color("edge"), *map(theme.tone, session.scheme.polarity)]
            self.scatter.color(
                [(np.flatnonzero(bands == n), each) for n, each in enumerate(shades, -1)]
            )
            first, *_, last = session.scheme.classes
            self.legend.setText(f"Orange is {first}, blue {last}, and the faintest not labelled.")
        elif self._doubts is not None:
            levels = (self._doubts * _SHADES).astype(int).clip(max=_SHADES - 1)
            shades = [
                theme.blend(theme.color("line"), theme.color("accent_text"), n / (_SHADES - 1))
                for n in range(_SHADES)
            ]
            self.scatter.color(
                [(np.flatnonzero(levels == n), each) for n, each in enumerate(shades)]
            )
            self.legend.setText("The stronger the green, the less sure the model.")
        elif self._scoring.task not in session.tasks.running:
            task = self._scoring.ask(
                lambda report: similar.doubts(session.project, session.runner(report), found)
            )
            session.watch("Measuring uncertainty", task)

    def _adopt_doubts(self, doubts: Floats) -> None:
        self._doubts = doubts
        self._recolor()

    def _forget_doubts(self) -> None:
        self._doubts = None
        self.invalidate_if_hidden()

    def _adopt_labels(self, found: Map) -> None:
        self.found = found
        self._recolor()
        self._select(np.array(self.members.items, int), self._region)

    def _progress(self, topic: int) -> str:
        members = [self.found.sentences[n] for n in np.flatnonzero(self.found.topics == topic)]
        return f"{sum(each.value is not None for each in members):,} of {len(members):,}"

    def _select_topic(self) -> None:
        if (topic := self.topics.current) is not None:
            self._select(
                np.flatnonzero(self.found.topics == topic), f"topic: {self.found.names[topic]}"
            )

    def _select_region(self, indices: Ints) -> None:
        self.topics.show_items(self.topics.items)
        self._select(indices, "chosen on the map")

    def _select(self, indices: Ints, region: str) -> None:
        if self._doubts is not None:
            indices = indices[np.argsort(-self._doubts[indices], kind="stable")]
        self._region = region
        self.scatter.select(indices)
        self.members.show_items(indices.tolist())
        waiting = sum(self.found.sentences[index].value is None for index in indices)
        self.queue.setEnabled(bool(waiting))
        idle = (
            "All of these are labelled" if len(indices) else "Drag over the map, or choose a topic"
        )
        self.queue.setText(f"Label these {waiting:,} next" if waiting else idle)

    def _label_next(self) -> None:
        ids = [self.found.sentences[index].id for index in self.members.items]
        self.session.picked.emit(ids, self._region, len(ids))
