"""Any acts in any order, by several people, beside a plain model of what each should do."""

import copy
import itertools
import os
import shutil
from collections import Counter
from dataclasses import dataclass, field

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from annotator.core.labeling import bundles, merging
from annotator.core.labeling.labeler import Labeler
from annotator.core.project import Project, backups
from annotator.core.transfer.exporting import Selection, export_labels
from annotator.core.transfer.importing import undo_import
from annotator.store import annotations, imports, sentences
from annotator.store.status import with_status
from model_core.errors import UserError
from model_core.schemes import SENTIMENT
from model_core.texts import sentence_id, split_of
from tests import samples
from tests.conftest import add, held
from tests.core.test_sheets import back, edit

TEXTS = ["Acme rose", "Birch fell", "Cedar stood"]
HERE, DECISION = "made here", "decision"
value = st.integers(0, 2)
person = st.sampled_from(["me", "one"])
file_rows = st.dictionaries(st.sampled_from(TEXTS), st.none() | value, min_size=1)


@dataclass
class Saying:
    order: int
    text: str
    by: str
    value: int
    is_decision: bool
    givers: set  # the imports that gave it, or HERE
    is_undone: bool = False


@dataclass
class Model:
    sayings: dict = field(default_factory=dict)  # by order
    imports: dict = field(default_factory=dict)  # by number: the texts it gives, the split it names

    @property
    def texts(self):
        given = {text for texts, _ in self.imports.values() for text in texts}
        return sorted(given | {each.text for each in self.sayings.values()})

    def latest(self, text):
        """By voter, and under DECISION."""
        said = (self.sayings[order] for order in sorted(self.sayings))
        standing = (each for each in said if each.text == text and not each.is_undone)
        return {DECISION if each.is_decision else each.by: each for each in standing}

    def votes(self, text):
        votes = {by: each.value for by, each in self.latest(text).items() if by != DECISION}
        return {by: each for by, each in votes.items() if not by.endswith(".csv")} or votes

    def label(self, text):
        if decision := self.latest(text).get(DECISION):
            return decision.value
        counts = Counter(self.votes(text).values())
        return next((each for each, count in counts.items() if count > counts.total() / 2), None)

    def overrules(self, text, by):
        colleagues = [each for each in self.votes(text) if each != by and not each.endswith(".csv")]
        return bool(colleagues) or DECISION in self.latest(text)

    def split(self, text):
        named = [split for texts, split in self.imports.values() if split and text in texts]
        return named[-1] if named else split_of(text)

    def undo_import(self, number):
        del self.imports[number]
        for each in self.sayings.values():
            each.givers.discard(number)
        self.sayings = {order: each for order, each in self.sayings.items() if each.givers}


@dataclass
class Sheet:
    path: object
    editor: str
    labels: dict  # as exported
    is_vote: dict  # an edit of this row would be its editor's own vote
    knows: set  # the sayings that there were
    edits: dict = field(default_factory=dict)  # by text: the sayings that it has made


class Team(RuleBasedStateMachine):
    def __init__(self, folder, server):
        super().__init__()
        self.folder, self.numbers = folder, itertools.count()
        self.project = Project.create(folder / "home", server=server)
        self.project.configure(annotator="me")
        self.model, self.files, self.sheets, self.backups = Model(), [], [], []
        self.away, self.returned, self.handed_out = [], [], set()

    def teardown(self):
        for project in (self.project, *(each for each, _, _ in self.away)):
            project.close()

    def pick(self, data, among):
        return among[data.draw(st.integers(0, len(among) - 1))]

    def say(self, text, by, value, givers, is_decision=False):
        saying = Saying(next(self.numbers), text, by, value, is_decision, givers)
        self.model.sayings[saying.order] = saying
        return saying

    @initialize(rows=file_rows)
    def begin(self, rows):
        self.import_file("a.csv", dict.fromkeys(TEXTS) | rows, None)

    @rule(
        name=st.sampled_from(["a.csv", "b.csv"]),
        rows=file_rows,
        split=st.sampled_from([None, None, "train", "test"]),
    )
    def import_file(self, name, rows, split):
        if split == "test" and self.project.is_on_server:
            split = None  # there, a training label may have been learned by a colleague
        cells = [(t, "" if v is None else SENTIMENT.show(v), name) for t, v in rows.items()]
        number = add(self.project, cells, name, ("text", "label", "from"), split=split).number
        self.files.append((name, rows, split))
        for text, value in rows.items():
            earlier = self.model.latest(text).get(name)
            if earlier and earlier.value == value:
                earlier.givers |= {number} - {None}
            elif value is not None:
                assert number is not None
                self.say(text, name, value, {number})
        if number is not None:
            self.model.imports[number] = set(rows), split

    @rule(data=st.data())
    def import_again(self, data):
        self.import_file(*self.pick(data, self.files))

    @precondition(lambda self: self.model.imports)
    @rule(data=st.data())
    def undo_an_import(self, data):
        number = self.pick(data, list(self.model.imports))
        undo_import(self.project, number)
        self.model.undo_import(number)

    @precondition(lambda self: self.model.texts)
    @rule(
        data=st.data(), by=person, value=value, act=st.sampled_from(["label", "correct", DECISION])
    )
    def annotate(self, data, by, value, act):
        text, who = self.pick(data, self.model.texts), Labeler(self.project, by)
        sentence = sentences.get(self.project.database, sentence_id(text))
        if act == "correct":
            who.correct(sentence, value)
            self.say(text, by, value, {HERE}, self.model.overrules(text, by))
        else:
            (who.label if act == "label" else who.decide)(sentence.id, value)
            self.say(text, by, value, {HERE}, act == DECISION)

    @rule(by=person)
    def undo_an_act(self, by):
        own = [s for s in self.model.sayings.values() if HERE in s.givers and s.by == by]
        left = [each for each in own if not each.is_undone]
        assert (Labeler(self.project, by).undo() is None) == (not left)
        if left:
            left[-1].is_undone = True

    @precondition(lambda self: self.model.texts)
    @rule()
    def export(self):
        """Each sheet has an editor of its own."""
        model, number = self.model, next(self.numbers)
        path = self.folder / f"sheet{number}.csv"
        export_labels(self.project, path, selection=Selection(unlabeled=True))
        labels = {text: model.label(text) for text in model.texts}
        is_vote = {text: not model.latest(text) for text in model.texts}
        self.sheets.append(Sheet(path, f"editor {number}", labels, is_vote, set(model.sayings)))

    @precondition(lambda self: self.sheets)
    @rule(data=st.data(), edits=st.dictionaries(st.sampled_from(TEXTS), value, max_size=2))
    def edit_a_sheet_and_import_it(self, data, edits):
        sheet, model = self.pick(data, self.sheets), self.model
        if not (sheet.knows <= model.sayings.keys() and sheet.labels.keys() <= set(model.texts)):
            return  # it holds what has since been taken out, and would bring that back
        for text, value in edits.items():
            edit(sheet.path, text, label=SENTIMENT.show(value))
        number = back(self.project, sheet.path, annotator=sheet.editor).number
        for row in samples.read_csv(sheet.path):
            text, value = row["text"], SENTIMENT.find(row["label"])
            made = [model.sayings[n] for n in sheet.edits.get(text, []) if n in model.sayings]
            if value != (made[-1].value if made else sheet.labels[text]):
                is_vote = sheet.is_vote[text] and DECISION not in model.latest(text)
                is_own = made and not made[-1].is_decision and made[-1].value == sheet.labels[text]
                decides = not (is_vote or is_own) and model.overrules(text, sheet.editor)
                order = self.say(text, sheet.editor, value, {number}, decides).order
                sheet.edits.setdefault(text, []).append(order)
            elif made and number is not None:
                made[-1].givers.add(number)
        if number is not None:
            model.imports[number] = set(), None

    @rule(is_namesake=st.booleans())
    def hand_out(self, is_namesake):
        name = f"colleague {next(self.numbers)}"
        try:
            (bundle,) = bundles.hand_out(self.project, [name], 2, self.folder)
        except UserError:
            return  # nothing is left
        theirs = merging.start_from(bundle, self.folder / name)
        if is_namesake:
            theirs.rename("me")
        self.away.append((theirs, name, []))
        self.handed_out |= held(theirs).keys()

    @precondition(lambda self: self.away)
    @rule(data=st.data(), value=value)
    def label_away_and_hand_back(self, data, value):
        theirs, name, said = self.pick(data, self.away)
        text, order = self.pick(data, sorted(held(theirs))), next(self.numbers)
        Labeler(theirs).label(sentence_id(text), value)
        said.append(Saying(order, text, name, value, False, set()))
        bundles.hand_back(theirs, path := self.folder / f"{order}.finlabel")
        self.returned.append((path, list(said)))

    @precondition(lambda self: self.returned)
    @rule(data=st.data())
    def merge(self, data):
        path, said = self.pick(data, self.returned)
        merging.merge_all(self.project, [path])
        for number in {each.id for each in self.project.imports} - self.model.imports.keys():
            self.model.imports[number] = {each.text for each in said}, None
            for each in said:
                self.model.sayings.setdefault(each.order, copy.deepcopy(each)).givers.add(number)
        assert all(each.order in self.model.sayings for each in said)

    @precondition(lambda self: not self.project.is_on_server)
    @rule()
    def back_up(self):
        self.backups.append((backups.back_up(self.project, thin=False), copy.deepcopy(self.model)))

    @precondition(lambda self: self.backups)
    @rule(data=st.data())
    def restore(self, data):
        backup, model = self.pick(data, self.backups)
        self.project.close()
        self.project = Project(backups.restore(self.project.folder, backup))
        self.model = copy.deepcopy(model)

    @invariant()
    def agrees_with_the_model(self):
        database, model = self.project.database, self.model
        found = list(sentences.each(database, [sentence_id(text) for text in TEXTS]))
        assert {each.text: (each.value, each.votes) for each in found} == {
            text: (model.label(text), len(model.votes(text))) for text in model.texts
        }
        at_home = [each for each in found if each.text not in self.handed_out]
        assert [each.split for each in at_home] == [model.split(each.text) for each in at_home]
        assert [each.id for each in imports.finished(database)] == list(model.imports)

        ids = [each.id for each in found]
        rows, histories = sentences.rows_of(database, ids), annotations.histories(database, ids)
        tally = sentences.tally(database)
        assert (tally.sentences, tally.rows) == (len(rows), sum(map(len, rows.values())))
        assert found == [with_status(each, histories.get(each.id, []), SENTIMENT) for each in found]


@pytest.mark.parametrize(("kind", "runs"), [("sqlite", 25), ("postgresql", 4)])
def test_the_record_agrees_with_the_model(tmp_path, request, kind, runs):
    def team():
        shutil.rmtree(tmp_path / "run", ignore_errors=True)
        url = request.getfixturevalue("server").new_database() if kind == "postgresql" else None
        return Team(tmp_path / "run", url)

    runs *= int(os.environ.get("FINLABEL_TEST_EFFORT", 1))
    run_state_machine_as_test(
        team, settings=settings(max_examples=runs, stateful_step_count=40, phases=[Phase.generate])
    )
