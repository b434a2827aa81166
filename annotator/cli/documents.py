"""documents and left-out."""

from annotator.cli.arguments import Commands, Options, command, positive
from annotator.cli.console import Meter, as_lines, emit, emit_lines, opened
from annotator.core.transfer import documents, importing
from annotator.formats.about import SPEAKER_ROLES, Correction, Facts, Speaker
from model_core.errors import UserError


def add_commands(commands: Commands) -> None:
    parser = command(commands, "documents", documents_)
    parser.add_argument("name", nargs="?", metavar="NAME", help="the one to show or correct")
    for fact in Facts._fields:
        parser.add_argument(f"--{fact}", metavar=fact[0].upper())
    parser.add_argument("--speaker", metavar="NAME", help="who is to get --role or --rename")
    parser.add_argument("--role", choices=[*SPEAKER_ROLES, "none"])
    parser.add_argument("--rename", metavar="NAME")
    parser = command(commands, "left-out", left_out)
    parser.add_argument("name", metavar="NAME", help="of the document")
    parser.add_argument("--restore", type=positive, nargs="+", metavar="NUMBER")


def documents_(options: Options) -> None:
    """List the documents, or show or correct one."""
    facts = {k: v for k in Facts._fields if (v := getattr(options, k)) is not None}
    if bool(options.speaker) != bool(options.role or options.rename):
        raise UserError("--speaker goes with --role or --rename.")
    with opened(options) as project:
        if options.name is None:
            if facts or options.speaker:
                raise UserError("Name the document to correct.")
            listed = [documents.overview(project, name) for name in documents.listed(project)]
            lines = (
                f"{each['ticker'] or '':<7}{(each['date'] or '')[:10]:<12}{each['period'] or '':<9}"
                f"{each['kind'] or '':<7}{each['sentences']:>7,} sentences  {each['document']}"
                for each in listed
            )
            emit(options, listed, "\n".join(lines) or "This project has no documents.")
            return
        speakers = {}
        if old := options.speaker:
            had = dict(documents.read(project, options.name).speakers).get(old)
            role = {None: had, "none": None}.get(options.role, options.role)
            speakers[old] = Speaker(options.rename or old, role)
        if facts or speakers:
            documents.correct(project, options.name, Correction(facts, speakers))
        found = documents.overview(project, options.name)
        people = ", ".join(f"{e['name']} ({e['role'] or 'no role'})" for e in found["speakers"])
        shown = {"sections": ", ".join(found["sections"]) or None, "speakers": people or None}
        emit(options, found, as_lines(found | shown))


def left_out(options: Options) -> None:
    """List a document's headings, table rows and other lines that were not taken for sentences."""
    with opened(options) as project:
        if options.restore:
            source = documents.left_out_as_source(project, options.name, options.restore)
            outcome = importing.import_files(project, [source], Meter())
            emit(options, outcome.facts(), str(outcome))
        else:
            emit_lines(options, documents.left_out(project, options.name), "{number:>5}  {text}")
