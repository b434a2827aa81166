"""What a project's models have learned from, and the held-out labels that are still fair to score.

A sentence keeps its split even when a near-copy of it is learned. It is left out here instead.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from annotator.core.learning import models, rounds
from annotator.core.learning.rounds import Round
from annotator.core.project import Project
from annotator.store import annotations, sentences
from annotator.store.records import Sentence
from annotator.store.sentences import Filter
from model_core import hub, learned
from model_core.agreement import PHRASEBANK
from model_core.errors import UserError
from model_core.learned import Learned
from model_core.texts import Split

MAX_ADAPTED = 200_000  # sentences


def of_base(project: Project, folder: Path) -> Learned:
    """A base that release 0.1.0 made here kept no list. It learned from the training split, so
    that is noted before any import can change it."""
    is_unlisted = folder.parent == project.bases.resolve() and not (folder / learned.FILE).exists()
    if not is_unlisted:
        return Learned.load(folder)
    ids = sentences.sample(project.database, Filter(split="train"), MAX_ADAPTED)
    found = Learned.of([each.text for each in sentences.each(project.database, ids)])
    with suppress(OSError):
        found.save(folder)
    return found


def of_round(project: Project, chosen: Round) -> Learned:
    base = of_base(project, models.of_round(project, chosen).base)
    return base | Learned.of(rounds.texts_in(chosen.folder(project)))


def of_training(project: Project, labels: Sequence[rounds.Label]) -> Learned:
    """What a model will have learned that is trained on these from the present base."""
    base = of_base(project, models.required_base(project).base)
    return base | Learned.of([each.text for each in labels])


def of_project(project: Project) -> Learned:
    """What any of its rounds, bases or encoders has learned."""
    texts: set[str] = set()
    is_complete = not project.is_on_server  # colleagues' rounds are out of sight
    for folder in rounds.folders(project):
        try:
            texts.update(rounds.texts_in(folder))
        except UserError:
            is_complete = False
    if not is_complete:
        texts.update(each.text for each in models.labeled(project, "train"))
    names = {project.settings.base, project.settings.search_encoder}
    names |= {each.base.name for each in rounds.every(project)}
    folders = {Path(name) for name in names if not hub.is_hub_name(name)}
    found = Learned.of(list(texts))
    for folder in folders | set(project.bases.resolve().glob("[!.]*")):
        if folder.is_dir():
            found |= of_base(project, folder)
    return found


def unseen(found: Sequence[Sentence], known: Learned) -> list[Sentence]:
    covered = known.covers([each.text for each in found], [each.strictness for each in found])
    return [each for each, is_covered in zip(found, covered, strict=True) if not is_covered]


def fair(project: Project, split: Split, known: Learned, base: str) -> list[Sentence]:
    """The labelled sentences of a held-out split that a model on this base has not learned."""
    found = unseen(models.labeled(project, split), known)
    if base != hub.DEFAULT_MODEL:
        return found
    histories = annotations.histories(project.database, [each.id for each in found])
    # FinBERT was trained on all of PhraseBank.
    known_ids = {e.sentence_id for h in histories.values() for e in h if e.annotator == PHRASEBANK}
    return [each for each in found if each.id not in known_ids]
