"""A project at a glance, as plain values for a command's JSON or for a notebook."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from annotator.core.learning import advice, ranking, rounds
from annotator.core.project.project import Project
from annotator.formats.values import show_moment
from model_core.texts import SPLITS


def status(project: Project) -> dict[str, Any]:
    tally, active = project.tally(), rounds.active(project)
    estimate, history = ranking.load(project).estimate, rounds.every(project)
    classes = Counter(dict.fromkeys(project.scheme.classes, 0))
    for (_, value), count in tally.labels.items():
        classes[project.scheme.class_of(value)] += count
    return {
        "rows": tally.rows,
        "sentences": tally.sentences,
        "labeled": tally.labeled(),
        "classes": dict(classes),
        "splits": {split: tally.labeled(split) for split in SPLITS},
        "ties": tally.ties,
        "rounds": len(history),
        "active_round": active and active.number,
        "model": project.settings.base,
        "estimate": estimate and estimate._asdict(),
        "advice": advice.when_to_stop(project, history, tally, estimate),
        "better_base": advice.better_base(project, history),
    }


def settings(project: Project) -> dict[str, Any]:
    return {
        "model": project.settings.base,
        "encoder": project.settings.search_encoder,
        "annotator": project.my_name,
        "annotator_id": project.me.id,
        "strategy": project.settings.strategy,
        "quick_learner": project.settings.quick_learner,
        "prompt": project.prompt,
        "overlap": asdict(project.overlap),
        "requires_agreement": project.requires_agreement,
        "recipe": asdict(project.settings.recipe),
    }


def imports(project: Project) -> list[dict[str, Any]]:
    return [
        {
            "import": each.id,
            "at": show_moment(each.created_at),
            "rows": each.rows,
            "name": each.name,
        }
        for each in project.imports
    ]


def trained_rounds(project: Project) -> list[dict[str, Any]]:
    active = rounds.active(project)
    return [each.facts() | {"active": each == active} for each in rounds.every(project)]
