"""Which split an arriving sentence may join."""

from annotator.core import models, rounds
from annotator.core.project import Project
from annotator.formats.entries import Remarks
from annotator.store.records import Sentence
from model_core.texts import Split, split_of, wording


class SplitGuard:
    """Keeps a wording on one side: what was trained on never becomes held-out, even after being
    removed, and a near-copy of a held-out sentence does not slip into training."""

    def __init__(self, project: Project, remarks: Remarks) -> None:
        self.project = project
        self.remarks = remarks
        self.trained = rounds.trained_wordings(project)
        held_out: tuple[Split, ...] = "validation", "test"
        self.placed = {
            wording(each.text): split
            for split in held_out
            for each in models.labels(project, split)
        }

    def resplit(self, stored: Sentence, named: Split) -> Split:
        # On a server, a colleague's round may have used any training label.
        if self.project.database.path is None and stored.split == "train" and stored.votes:
            self.trained.add(wording(stored.text))
        return self.allowed(stored.text, named)

    def allowed(self, text: str, named: Split) -> Split:
        if named == "train" or wording(text) not in self.trained:
            return named
        self.remarks.notice(
            f"“{text[:80]}” or a near-copy has been trained on, so it cannot become {named}."
        )
        return "train"

    def usual(self, text: str) -> Split:
        if not (self.trained or self.placed):
            return split_of(text)
        key = wording(text)
        return "train" if key in self.trained else self.placed.get(key) or split_of(text)
