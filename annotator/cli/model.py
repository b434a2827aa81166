"""train, rounds, evaluate, errors, predict, export-model and simulate."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from annotator.cli.arguments import Commands, Options, add_force, command, positive, seed
from annotator.cli.console import as_lines, emit, emit_lines, notice, opened, runner
from annotator.cli.files import add_reading, choices_of, show_remarks
from annotator.cli.projects import add_scheme, scheme_of
from annotator.formats.sources import Source
from annotator.worker.runner import Runner
lazy from annotator.core.learning import evaluation, models, rounds, simulation, training
lazy from annotator.core.project import overview
lazy from annotator.core.transfer import exporting
lazy from annotator.core.transfer.scoring import Scoring
lazy from model_core.metrics import TITLES
lazy from model_core.schemes import SENTIMENT
lazy from model_core.strategies import DEFAULT_STRATEGY, STRATEGIES


def add_commands(commands: Commands) -> None:
    command(commands, "train", train).add_argument("--seed", type=seed, default=0)
    command(commands, "rounds", rounds_).add_argument("--activate", type=int, metavar="N")
    command(commands, "evaluate", evaluate).add_argument(
        "--split", choices=["test", "validation"], default="test"
    )
    parser = command(commands, "errors", errors)
    parser.add_argument("--of", choices=get_args(evaluation.Origin), default="validation")
    parser.add_argument("-n", type=positive, default=20, help="how many")

    parser = command(commands, "predict", predict, project=False)
    parser.add_argument("model", metavar="PROJECT_OR_MODEL")
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--out", type=Path, required=True, help=".jsonl, .csv, .xlsx or .parquet")
    parser.add_argument(
        "--documents", type=Path, metavar="OUT", help="also write a score for each document"
    )
    parser.add_argument(
        "--fast", action="store_true", help="faster; about 1 label in 100 may differ"
    )
    add_reading(parser)
    add_force(parser)
    parser = command(commands, "export-model", export_model)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    add_force(parser)

    parser = command(commands, "simulate", simulate, project=False)
    parser.add_argument("file", metavar="FILE", help="the pool, with its true labels")
    parser.add_argument("--test", required=True, metavar="FILE")
    parser.add_argument("--budget", type=positive, required=True, metavar="N")
    parser.add_argument("--model", metavar="NAME_OR_FOLDER")
    parser.add_argument("--strategy", choices=STRATEGIES, default=DEFAULT_STRATEGY)
    parser.add_argument("--seed", type=seed, default=0)
    parser.add_argument(
        "--at",
        type=positive,
        nargs="+",
        default=[50, 100, 250, 500, 1000],
        metavar="N",
        help="also retrain here",
    )
    parser.add_argument("--paused", action="store_true", help="no rounds but those at --at")
    add_scheme(parser)
    add_reading(parser)


def train(options: Options) -> None:
    """Train a round on the labels as they stand."""
    with opened(options) as project:
        facts = training.train_now(project, runner(), options.seed).facts()
        emit(options, facts, as_lines(facts))


def rounds_(options: Options) -> None:
    """List the rounds, or make one active."""
    with opened(options) as project:
        if options.activate is not None:
            training.activate(project, runner(), rounds.numbered(project, options.activate))
        active = rounds.active(project)
        history = rounds.every(project)
        headline = project.scheme.headline
        lines = [
            f"{'*' if each == active else ' '}{each.number:>3}  {each.labels:>6,} labels  "
            + (f"{TITLES[headline]} {each.scores[headline]}" if each.scores else "too few to score")
            for each in history
        ]
        emit(options, overview.trained_rounds(project), "\n".join(lines))


def evaluate(options: Options) -> None:
    """Score the active round, and each of its layers, on held-out sentences."""
    with opened(options) as project:
        found = evaluation.scored(project, runner(), options.split)
        shown: dict[str, Any] = {"model": found.model, "n": len(found.truth)}
        shown |= {TITLES[name]: str(score) for name, score in found.scores.items()}
        facts = found.facts()
        if targets := facts["targets_disagree"]:
            metric = project.scheme.group_metric
            shown["where targets disagree"] = f"{targets[metric]:.2f}, n = {targets['n']:,}"
        shown["by layer"] = " ".join(f"{score:.2f}" for score in found.layer_scores)
        emit(options, facts, as_lines(shown))


def errors(options: Options) -> None:
    """List the model's most confident mistakes; with `--of out-of-fold`, likely wrong labels."""
    with opened(options) as project:
        listed = evaluation.mistakes(project, runner(), options.of)[: options.n]
        emit_lines(options, listed, "{id}  {label}, not {predicted}?  {text}")


def predict(options: Options) -> None:
    """Score every sentence of some files, with a project's active model or a checkpoint."""
    run, chosen = runner(), [Source(file, choices_of(options)) for file in options.files]
    scoring = Scoring(models.by_name(options.model, run), run, chosen, fast=options.fast)
    scoring.write(options.out, options.documents, overwrite=options.force)
    show_remarks(scoring.remarks)
    documents = [
        {"document": d.name, "sentences": d.classes.total(), "score": d.score}
        for d in scoring.documents.values()
    ]
    count = sum(each.classes.total() for each in scoring.documents.values())
    facts = {"sentences": count, "documents": documents}
    emit(options, facts, f"Wrote {count:,} scores to {options.out}.")


def export_model(options: Options) -> None:
    """Write the active round as a plain transformers folder, with a model card."""
    with opened(options) as project:
        exporting.export_model(project, runner(), options.folder, overwrite=options.force)
        emit(options, {"folder": str(options.folder)}, f"Wrote {options.folder}.")


def simulate(options: Options) -> None:
    """Replay the labelling loop against a labelled file, and print the learning curve."""
    scheme = scheme_of(options) or SENTIMENT
    pool, test = (
        simulation.read_labeled(Source(f, choices_of(options)), scheme)
        for f in (options.file, options.test)
    )
    plan = simulation.Simulation(pool, test, options.budget, scheme, options.model)
    plan = replace(plan, strategy=options.strategy, seed=options.seed, marks=options.at)
    plan = replace(plan, automatic_rounds=not options.paused)
    with closing(simulation.Replay(plan)) as replay:
        models.fetch_base(replay.project, runner())
        curve = []
        for point in replay.curve(Runner()):
            curve.append(point.facts())
            notice(
                f"{point.labels} labels: " + "  ".join(f"{k} {v}" for k, v in point.scores.items())
            )
        facts = {
            "model": replay.project.settings.base,
            "strategy": plan.strategy,
            "seed": plan.seed,
        }
    emit(options, facts | {"curve": curve}, as_lines(facts | curve[-1]))
