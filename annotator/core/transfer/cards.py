"""The pages that go with an exported data set or model."""

import html
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

from annotator import __version__
from annotator.core.learning.evaluation import Evaluation
from annotator.core.learning.rounds import Round
from annotator.core.project import Project
from annotator.core.project.outputs import SIGNATURE
from model_core import hub, learned
from model_core.metrics import MIN_TO_SCORE, TITLES
from model_core.texts import SPLITS

_PROSUS = (
    f"{hub.DEFAULT_MODEL} was trained on Financial PhraseBank (Malo et al. 2014, CC BY-NC-SA 3.0) "
    "and its weights declare no licence. Check both before commercial use. The base has seen "
    "PhraseBank's sentences, so no score on them is held-out."
)
_CUT_TARGET = r"""To ask about one company, cut the sentence where it is named:

```python
import re


def about(text, target):
    mention = rf"(?i)(?<![a-z]){re.escape(target)}(?![a-z])"
    before, *after = re.split(mention, text, maxsplit=1)
    return {"text": before, "text_pair": f"[{target}]" + "".join(after)}


classify(about("Acme gains while Birch slumps.", "Birch"))
```"""
_PAIRED_TARGET = """To ask about one company, give it as a second text:

```python
classify({"text": "Acme gains while Birch slumps.", "text_pair": "Birch"})
```"""


def data_card(
    project: Project,
    labels: Counter[tuple[str, str]],
    agreement: Counter[tuple[str | None, int | None]],
    annotators: Counter[str],
) -> str:
    names = [*project.scheme.classes, "unlabelled"]
    names = [name for name in names if any(labels[split, name] for split in SPLITS)]
    levels = sorted(
        (source or "not stated", level or 0, n) for (source, level), n in agreement.items() if n
    )
    return _page(
        f"# {_literal(project.name)}",
        f"{labels.total():,} sentences. Labels: {_literal(project.scheme.describe())}.",
        _table(
            ["Split", *names], ([s, *(f"{labels[s, name]:,}" for name in names)] for s in SPLITS)
        ),
        "Validation and test sentences were never picked by uncertainty. Training sentences may "
        "have been, and then hold more hard cases than their source does.",
        "## Agreement",
        "*Stated* is one annotator's estimate of how many colleagues would concur. *Measured* is "
        "the majority's share of several votes. In PhraseBank's layout, a sentence with no level "
        "is in the widest file only.",
        _table(
            ["Kind", "Level", "Labels"],
            ([s, f"{level}%" if level else "", f"{n:,}"] for s, level, n in levels),
        ),
        "## Who labelled",
        *filter(None, [project.notice]),
        _table(
            ["Person or file", "Votes"], ([name, f"{n:,}"] for name, n in annotators.most_common())
        ),
        f"## Guidelines (version {_literal(project.guideline.id)})",
        "\n".join(f"> {_literal(line)}".rstrip() for line in project.guideline.text.splitlines()),
    )


def model_card(
    project: Project, chosen: Round, tested: Evaluation | None, *, cuts_targets: bool
) -> str:
    recipe, scheme = chosen.recipe, project.scheme
    is_from_hub = chosen.base.revision is not None and hub.is_hub_name(chosen.base.name)
    base = chosen.base.name if is_from_hub else Path(chosen.base.name).name  # never a private path
    results = [("Validation", chosen.validation_labels, chosen.scores)]
    if tested:
        count = len(tested.truth)
        results.append(("Test", count, tested.scores if count >= MIN_TO_SCORE else {}))
    taught = (
        f"It also learned from {chosen.taught:,} unlabelled sentences, model-labelled by a linear "
        "classifier that was fitted to the same labels."
    )
    is_calibrated = bool(chosen.scores) and scheme.has_probabilities
    return _page(
        "---\nlibrary_name: transformers\npipeline_tag: text-classification\n"
        + f"base_model: {base}\n" * is_from_hub
        + "---",
        f"# {_literal(project.name)}, round {chosen.number}",
        f"{_literal(base)}, fine-tuned on {chosen.labels:,} labelled sentences. It predicts "
        f"{_literal(scheme.describe())}."
        + f" This base stood in for {hub.DEFAULT_MODEL}, which could not be downloaded."
        * chosen.base.stand_in,
        "## Use",
        "```python\nfrom transformers import pipeline\n\n"
        'classify = pipeline("text-classification", model="path/to/this/folder", top_k=None)\n'
        'classify("Operating profit rose by a fifth.", truncation=True)\n```',
        _CUT_TARGET if cuts_targets else _PAIRED_TARGET,
        f"Text is cut at {recipe.max_length} tokens. "
        + (
            "Probabilities are temperature-scaled on the validation set."
            if is_calibrated
            else "It is not calibrated."
        ),
        "## Scores",
        _table(
            ["Split", "Sentences", "Scores, with 95% bootstrap intervals"],
            (
                [
                    name,
                    f"{n:,}",
                    "; ".join(f"{TITLES[k]} {v}" for k, v in scores.items()) or "too few to score",
                ]
                for name, n, scores in results
            ),
        ),
        *filter(None, [tested.omission if tested else ""]),
        "## Training",
        *filter(None, [taught if chosen.taught else ""]),
        f"The top {recipe.layers} of {chosen.depth} layers, for {chosen.epoch} epochs in batches "
        f"of {recipe.batch_size}, at a peak learning rate of {recipe.learning_rate:.2g} that "
        f"falls by a factor of {recipe.layer_decay} with each layer. Seed {chosen.seed}, on "
        f"{chosen.hardware}, under version {chosen.guideline} of the guidelines. The round's id "
        f"is {chosen.id}.",
        f"`{learned.FILE}` holds hashes of the training sentences, so that FinLabel never scores "
        "this model, or one built on it, on them. No text can be read from it, but whoever has a "
        "sentence can tell whether it was learned. The model works without it.",
        "## Limits",
        *filter(None, [project.notice]),
        "It reflects its annotators' reading of their own sentences. It is not investment advice.",
        *([_PROSUS] if "finbert" in base.lower() and "tone" not in base.lower() else []),
    )


def _page(*paragraphs: str) -> str:
    return "\n\n".join([*paragraphs, f"{SIGNATURE} {__version__} on {date.today()}."]) + "\n"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(_literal, header), ["---"] * len(header), *(map(_literal, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _literal(text: str) -> str:
    """Entities, which every Markdown reader knows, keep HTML from being taken for markup."""
    escaped = html.escape(" ".join(text.split()), quote=False)
    return "".join(f"\\{char}" if char in "\\`*[]|" else char for char in escaped)
