"""Looking through a project's sentences, as its own person may see them."""

from collections.abc import Sequence
from dataclasses import replace

from annotator.core.project import Project
from annotator.store import annotations, sentences
from annotator.store.records import Annotation, Row, Sentence
from annotator.store.sentences import Filter, SortOrder
from annotator.store.status import standing, with_status

__all__ = ["Filter", "SortOrder", "annotators", "first_row", "history", "matching", "read"]

_NO_VOTES = "flag", "note", "boilerplate"


def matching(
    project: Project, where: Filter, order: SortOrder = "position", *, descending: bool = False
) -> Sequence[int]:
    where = replace(where, reader=project.reader)
    return sentences.find(project.database, where, order, descending=descending)


def read(project: Project, ids: Sequence[int]) -> list[Sentence]:
    return list(sentences.each(project.database, ids))


def first_row(project: Project, sentence: Sentence) -> Row | None:
    return sentences.first_rows(project.database, [sentence.id]).get(sentence.id)


def history(project: Project, sentence: Sentence) -> tuple[list[Annotation], Annotation | None]:
    """Its annotations, oldest first, and this person's standing vote."""
    found = annotations.histories(project.database, [sentence.id]).get(sentence.id, [])
    # The history may be newer than the sentence, and hold a vote that it lacks.
    if project.reader.is_awaited(with_status(sentence, found, project.scheme)):
        found = [e for e in found if e.annotator == project.me.id or e.kind in _NO_VOTES]
    return found, standing(found).get(("vote", project.me.id))


def annotators(project: Project) -> list[str]:
    """The names of the people and files that have annotated anything."""
    names = map(project.people.name, annotations.annotators(project.database))
    return sorted(names, key=str.casefold)
