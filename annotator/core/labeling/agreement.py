"""How far the people on a project agree, and how each of them works."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median
from typing import Any, NamedTuple

from annotator.core.project import Project
from annotator.store import annotations
from annotator.store.status import standing
from model_core import agreement
from model_core.arrays import Floats
from model_core.progress import Progress, Report, quietly


@dataclass
class PersonStats:
    classes: Counter[int] = field(default_factory=Counter)
    skips: int = 0
    seconds: list[float] = field(default_factory=list)

    @property
    def pace(self) -> float | None:
        """The median seconds for a label, so that lunch does not count."""
        return median(self.seconds) if self.seconds else None


class Pair(NamedTuple):
    first: str
    second: str
    items: int
    same: float
    kappa: float | None


@dataclass(frozen=True)
class Agreement:
    items: int  # sentences with two votes or more
    alpha: float | None
    alpha_ordinal: float | None
    fleiss_kappa: float | None
    coincidences: Floats  # [classes, classes]
    pairs: list[Pair]
    people: dict[str, PersonStats]


def facts(project: Project, report: Report = quietly) -> dict[str, Any]:
    found, classes = measure(project, report), project.scheme.classes
    people = {
        name: {"classes": {c: each.classes[n] for n, c in enumerate(classes)}, "seconds": each.pace}
        for name, each in found.people.items()
    }
    return {
        "alpha": found.alpha,
        "alpha_ordinal": found.alpha_ordinal,
        "fleiss_kappa": found.fleiss_kappa,
        "items": found.items,
        "annotators": len(people),
        "ties": project.tally().ties,
        "pairs": [pair._asdict() for pair in found.pairs],
        "people": people,
    }


def measure(project: Project, report: Report = quietly) -> Agreement:
    """From each annotator's last vote on each sentence. Decisions are not votes."""
    scheme, size = project.scheme, len(project.scheme.classes)
    people: dict[str, PersonStats] = defaultdict(PersonStats)
    items: list[dict[str, int]] = []
    for page in annotations.every_history(project.database):
        report(Progress("Measuring agreement"))
        for history in page.values():
            current = [
                entry._replace(annotator=project.people.name(entry.annotator))
                for entry in standing(history).values()
            ]
            votes = {e.annotator: scheme.band(e.value or 0) for e in current if e.kind == "label"}
            # A person who corrects an imported label is not its second reader.
            people_only = (e.annotator for e in current if e.kind == "label" and not e.from_file)
            by_people = {name: votes[name] for name in people_only}
            if len(counted := by_people or votes) > 1:
                items.append(counted)
            for entry in current:
                if entry.kind == "skip":
                    people[entry.annotator].skips += 1
                elif entry.kind == "label":
                    people[entry.annotator].classes[votes[entry.annotator]] += 1
                    people[entry.annotator].seconds += [entry.seconds] if entry.seconds else []
    counts = agreement.count_votes((votes.values() for votes in items), size)
    pairs = []
    for names, table in agreement.pair_tables(items, size).items():
        shared, kappa = int(table.sum()), agreement.cohen_kappa(table)
        pairs.append(Pair(*names, shared, float(table.trace() / shared), kappa))
    return Agreement(
        items=len(items),
        alpha=agreement.krippendorff_alpha(counts),
        alpha_ordinal=agreement.krippendorff_alpha(counts, ordinal=True),
        fleiss_kappa=agreement.fleiss_kappa(counts),
        coincidences=agreement.coincidences(counts),
        pairs=sorted(pairs, key=lambda pair: (-pair.items, pair.first, pair.second)),
        people=dict(sorted(people.items(), key=lambda item: -item[1].classes.total())),
    )
