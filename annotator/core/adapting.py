"""Adapting the base model to the project's text, or to a larger corpus."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from annotator.core import models
from annotator.core.importing import Source
from annotator.core.project import Project
from annotator.files import published
from annotator.formats import sources
from annotator.formats.entries import Remarks
from annotator.store import sentences
from annotator.store.sentences import Filter
from annotator.worker.orders import Adapt, Runner
from model_core.metrics import Perplexity
from model_core.texts import Text, split_of, wording

MOST_SENTENCES = 200_000


class Adapted(NamedTuple):
    folder: Path
    perplexity: Perplexity
    remarks: Remarks  # on the corpus


def adapt(project: Project, run: Runner, corpus: Sequence[str] = (), epochs: int = 2) -> Adapted:
    """Write the adapted model inside the project. Making it the base is left to the user."""
    folder, remarks = project.new_base("adapted"), Remarks()
    order = models.required_base(project), texts(project, corpus, remarks)
    with published(folder) as draft:
        return Adapted(folder, run(Adapt(*order, draft, epochs)), remarks)


def texts(project: Project, corpus: Sequence[str], remarks: Remarks) -> list[Text]:
    """Never a held-out sentence, a near-copy of one, or one that would be held out if imported."""
    database = project.database
    held_out = {
        wording(each.text)
        for split in ("validation", "test")
        for each in sentences.each(database, sentences.sample(database, Filter(split=split)))
    }
    ids = sentences.sample(database, Filter(split="train"), MOST_SENTENCES)
    found = dict.fromkeys(each.text for each in sentences.each(database, ids))
    for source in map(Source.text_only, corpus):
        read = sources.entries_of(source.location, project.scheme, source.choices, remarks)
        trainable = (each.text for each in read if split_of(each.text) == "train")
        found |= dict.fromkeys(islice(trainable, max(MOST_SENTENCES - len(found), 0)))
    return [Text(text) for text in found if wording(text) not in held_out]
