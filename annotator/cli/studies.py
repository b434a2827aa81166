"""study and adapt."""

import argparse
from pathlib import Path

from annotator.cli import window
from annotator.cli.arguments import Commands, Options, add_force, command, positive
from annotator.cli.console import emit, notice, opened, runner
from annotator.cli.files import show_remarks
lazy from annotator.core.learning import models
lazy from annotator.core.studies import adapting, runs
lazy from annotator.core.studies.plans import STUDIES


def add_commands(commands: Commands) -> None:
    parser: argparse.ArgumentParser = command(commands, "study", study, project=False)
    parser.add_argument("name", choices=STUDIES)
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument(
        "--lexicon", type=Path, metavar="FILE", help="a word list, for the baselines"
    )
    parser.add_argument(
        "--out", type=Path, help="also write the table: .csv, .xlsx, .jsonl or .parquet"
    )
    parser.add_argument("--plot", type=Path, metavar="PNG", help="also draw the results")
    parser.add_argument("--estimate", action="store_true", help="only say how long it would take")
    parser.add_argument("--apply", action="store_true", help="give the project the best setting")
    add_force(parser)
    parser = command(commands, "adapt", adapt)
    parser.add_argument(
        "corpus", nargs="*", metavar="FILE", help="more text than the project's own"
    )
    parser.add_argument("--epochs", type=positive, default=2)
    parser.add_argument(
        "--use", action="store_true", help="make the result the base of later rounds"
    )


def study(options: Options) -> None:
    """Compare training choices on the validation set. A stopped study resumes where it was."""
    with opened(options) as project:
        models.fetch_base(project, runner())
        run = runs.StudyRun(project, options.name, options.lexicon)
        seconds = run.seconds_left
        estimate = f"About {max(round(seconds / 60), 1)} min."
        if options.estimate:
            emit(options, {"seconds": round(seconds)}, estimate)
            return
        if seconds:
            notice(estimate)
        run.finish(runner())
        if options.out:
            run.export(options.out, overwrite=options.force)
        if options.plot:
            window.save_plot(run.chart(), options.plot, overwrite=options.force)
        if options.apply:
            notice(f"Applied: {run.apply().name}.")
        lines = (
            f"{each.name:<36}{'' if each.x is None else each.x:>6}  "
            + "  ".join(f"{k} {v}" for k, v in each.scores.items())
            for each in run.outcomes
        )
        facts = {
            "study": options.name,
            "n": run.validation_labels,
            "best": run.best and run.best.name,
        }
        emit(options, facts | {"results": run.table().rows}, "\n".join(lines))


def adapt(options: Options) -> None:
    """Continue the base model's pre-training on the project's text, never on held-out sentences."""
    with opened(options) as project:
        models.fetch_base(project, runner())
        folder, found, remarks = adapting.adapt(project, runner(), options.corpus, options.epochs)
        show_remarks(remarks)
        if options.use:
            models.choose_base(project, str(folder))
        else:
            notice(f"To train from it: finlabel configure {options.project} --model {folder}")
        facts = {
            "folder": str(folder),
            "perplexity_before": found.before,
            "perplexity_after": found.after,
        }
        emit(options, facts | {"n": found.sentences}, str(found))
