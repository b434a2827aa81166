"""Adapting the base model to the project's text, or to a larger corpus."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from annotator.core.learning import leaks, models
from annotator.core.learning.leaks import MAX_ADAPTED
from annotator.core.project import Project
from annotator.core.studies import jobs
from annotator.files import published
from annotator.formats.entries import Remarks
from annotator.formats.sources import Source
from annotator.store import sentences
from annotator.store.sentences import Filter
from annotator.worker.runner import Runner
from model_core.learned import Learned
from model_core.metrics import Perplexity
from model_core.near_copies import Strictness
from model_core.texts import Text, split_of


class Adapted(NamedTuple):
    folder: Path
    perplexity: Perplexity
    remarks: Remarks  # on the corpus


def adapt(project: Project, run: Runner, corpus: Sequence[str] = (), epochs: int = 2) -> Adapted:
    """Write the adapted model inside the project. Making it the base is left to the user."""
    folder, remarks = project.new_base("adapted"), Remarks()
    base, chosen = models.required_base(project), texts(project, corpus, remarks)
    with published(folder) as draft:
        perplexity = run(partial(jobs.adapt, base, chosen, draft, epochs))
        known = leaks.of_base(project, base.base) | Learned.of([each.text for each in chosen])
        known.save(draft)
    return Adapted(folder, perplexity, remarks)


def texts(project: Project, corpus: Sequence[str], remarks: Remarks) -> list[Text]:
    """Never a held-out sentence, a near-copy of one, or one that would be held out if imported."""
    database = project.database
    ids = [*sentences.sample(database, Filter(split="validation"))]
    ids += sentences.sample(database, Filter(split="test"))
    held_out = Learned.of([each.text for each in sentences.each(database, ids)])
    ids = [*sentences.sample(database, Filter(split="train"), MAX_ADAPTED)]
    found = {each.text: each.strictness for each in sentences.each(database, ids)}
    for source in map(Source.text_only, corpus):
        read = source.entries(project.scheme, remarks)
        trainable = (each.text for each in read if split_of(each.text) == "train")
        room = max(MAX_ADAPTED - len(found), 0)
        found = dict.fromkeys(islice(trainable, room), Strictness.LOOSE) | found
    covered = held_out.covers(list(found), list(found.values()))
    return [Text(text) for text, is_covered in zip(found, covered, strict=True) if not is_covered]
