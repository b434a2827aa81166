"""Documents in a project: boilerplate, corrections, what was left out, and reading them again."""

import pytest

from annotator.core.labeling import bundles, merging
from annotator.core.labeling.labeler import Labeler
from annotator.core.transfer import documents, exporting
from annotator.core.transfer.importing import import_files, undo_import
from annotator.formats.about import Correction, Speaker
from annotator.formats.layout import Choices
from annotator.formats.sources import Source
from annotator.store import sentences
from annotator.store.sentences import Filter
from model_core.errors import UserError
from model_core.texts import SPLITS, sentence_id
from tests import samples
from tests.conftest import add, held
from tests.samples import FILES

CALL = (FILES / "call_bare_names.txt").read_text(encoding="utf-8")
WELCOME, REVENUE = (
    "Welcome to the call, and please go ahead.",
    "Revenue rose by a fifth this quarter.",
)
COSTS = "Costs were higher than we had planned."


def bring(project, text=CALL, name="call.txt", choices=None):
    (path := project.folder.parent / name).write_text(text, encoding="utf-8")
    return import_files(project, [Source(str(path), choices or Choices())])


def offered(project):
    return {each.text for split in SPLITS for each in project.pool().after(-1, split, 100)}


def exported(project):
    sheet = exporting.labels_sheet(project, exporting.Selection(unlabeled=True), lambda _: None)
    return {row["text"]: row for row in sheet.rows}


def test_boilerplate_is_kept_out_of_the_queue_until_someone_says_otherwise(any_project):
    project, labeler = any_project, Labeler(any_project)
    bring(project)
    assert (len(held(project)), len(offered(project))) == (6, 4)
    labeler.mark(sentence_id(WELCOME, ""), False)
    labeler.mark(sentence_id(REVENUE, ""), True)
    assert offered(project) & {WELCOME, REVENUE} == {WELCOME}
    assert exported(project)[REVENUE]["boilerplate"] is True
    assert len(sentences.find(project.database, Filter(state="boilerplate"))) == 2
    labeler.undo()
    assert offered(project) >= {WELCOME, REVENUE}


def test_an_export_has_the_structure_and_brings_it_to_another_project(make_project, tmp_path):
    first, second = make_project("first"), make_project("second")
    bring(first)
    out = tmp_path / "out.csv"
    exporting.export_labels(first, out, selection=exporting.Selection(unlabeled=True))
    import_files(second, [Source(str(out))])
    keys = "date", "ticker", "speaker", "role", "section", "boilerplate"
    for project in (first, second):
        row = exported(project)[REVENUE]
        assert [row[key] for key in keys] == [
            *("2024-10-24", "ACME", "Pat Doe", "management", "prepared", False)
        ]
        assert WELCOME not in offered(project)


def test_a_tables_own_section_and_role_are_only_columns(project):
    add(project, [("Sales rose.", "Sport", "CEO")], header=("text", "section", "role"))
    assert exported(project)["Sales rose."].items() >= {"section": "Sport", "role": "CEO"}.items()
    bring(project)
    assert exported(project)["Sales rose."]["source_role"] == "CEO"


def test_corrections_reach_the_rows_and_outlive_a_new_reading(any_project):
    project = any_project
    bring(project)
    change = Correction(
        {"ticker": "$brch", "date": "3 May 2024"}, {"Sam Roe": Speaker("S. Roe", None)}
    )
    documents.correct(project, "call.txt", change)
    for text in (CALL, CALL + "We also won an order.\n"):
        bring(project, text)
        row = exported(project)[COSTS]
        assert [row[key] for key in ("ticker", "date", "speaker", "role")] == [
            *("BRCH", "2024-05-03", "S. Roe", None)
        ]
    assert list(documents.listed(project)) == ["call.txt"]
    assert (len(documents.read(project, "call.txt").sentences), project.tally().rows) == (7, 7)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (Correction({"date": "03/04/2024"}), "not a clear date"),
        (Correction({"colour": "red"}), "not one of"),
        (Correction(speakers={"Nobody": Speaker("A", None)}), "Nobody called"),
        (Correction(speakers={"Pat Doe": Speaker("Pat", "boss")}), "a role of"),
    ],
)
def test_a_bad_correction_changes_nothing(project, change, cause):
    bring(project)
    before = documents.overview(project, "call.txt")
    with pytest.raises(UserError, match=cause):
        documents.correct(project, "call.txt", change)
    assert documents.overview(project, "call.txt") == before


def test_a_new_reading_adds_structure_keeps_labels_and_can_be_undone(any_project):
    project, texts = any_project, [REVENUE, COSTS, WELCOME, "Will margins recover next year?"]
    rows = [(text, "call.txt", "Operator") for text in (*texts, "Pat Doe Revenue rose by a")]
    add(project, rows, header=("text", "document", "speaker"))  # as an earlier release read it
    Labeler(project).label(sentence_id(REVENUE, ""), 2)
    before = exported(project), offered(project), project.tally()
    number = bring(project).number
    row = exported(project)[REVENUE]
    assert (row["label"], row["speaker"], row["role"]) == ("positive", "Pat Doe", "management")
    assert offered(project) == {COSTS, texts[3], "We expect them to widen by the spring."}
    undo_import(project, number)
    assert (exported(project), offered(project), project.tally()) == before
    assert documents.listed(project) == {}


def test_another_document_of_the_same_name_replaces_nothing(project):
    later = CALL.replace("Q3", "Q4").replace("October 24, 2024", "January 9, 2025")
    for text in (CALL, later, "Our plant is new. It makes pumps.", later + "It rained.\n"):
        bring(project, text)
    assert {name: each.period for name, each in documents.listed(project).items()} == {
        "call.txt": "Q3 2024",
        "call.txt (2)": "Q4 2024",
        "call.txt (3)": "",
    }


def test_what_was_left_out_can_be_listed_and_brought_back(finlabel, project):
    assert finlabel("import", project.folder, FILES / "highlights.html").json["documents"] == 1
    listing = "left-out", project.folder, "highlights.html"
    (line,) = finlabel(*listing).json
    assert finlabel(*listing, "--restore", 2).code == 1
    restored = finlabel(*listing, "--restore", line["number"]).json
    assert line["text"] in offered(project)
    assert finlabel(*listing).json == []
    assert documents.read(project, "highlights.html").sentences[0].text == line["text"]
    finlabel("imports", project.folder, "--undo", restored["import"])
    assert finlabel(*listing).json == [line]


def test_the_commands_state_and_correct_facts(finlabel, project, tmp_path):
    table = samples.write_csv(tmp_path / "news.csv", [("Sales rose.",)], ("text",))
    stated = "--ticker", "dune", "--date", "2024-05-03"
    finlabel("import", project.folder, FILES / "call_bare_names.txt", table, *stated)
    assert {(r["ticker"], r["date"]) for r in exported(project).values()} == {
        ("DUNE", "2024-05-03")
    }
    change = "--period", "Q1 2025", "--speaker", "Lee Poe", "--role", "management"
    finlabel("documents", project.folder, "call_bare_names.txt", *change)
    (found,) = finlabel("documents", project.folder).json
    assert (found["period"], found["boilerplate"]) == ("Q1 2025", 2)
    assert {"name": "Lee Poe", "role": "management"} in found["speakers"]


def test_a_bundle_carries_roles_and_marks(make_project, tmp_path):
    ours = make_project()
    bring(ours)
    Labeler(ours).mark(sentence_id(REVENUE, ""), True)
    bundles.hand_back(ours, path := tmp_path / "back.finlabel")
    theirs = merging.start_from(path, tmp_path / "theirs")
    merging.merge_all(theirs, [path])
    row = exported(theirs)[REVENUE]
    theirs.close()
    assert (row["role"], row["section"], row["boilerplate"]) == ("management", "prepared", True)


@pytest.mark.parametrize(
    ("folder", "tickers"), [("names", ["", "ACME", "DUNE", "ELM", "JUNO"]), ("lines", ["ACME"])]
)
def test_signals_read_names(finlabel, project, tmp_path, folder, tickers):
    by_words = "--scorer", "words", "--lexicon", FILES / "words.csv"
    finlabel("signals", project.folder, FILES / folder, "--out", tmp_path / "s.csv", *by_words)
    rows = samples.read_csv(tmp_path / "s.csv")
    assert sorted((row["ticker"], row["date"]) for row in rows) == [
        (t, "2024-10-24") for t in tickers
    ]


def test_all_that_an_operator_says_is_boilerplate_whoever_that_turns_out_to_be(any_project):
    bring(any_project)
    swapped = {"Operator": Speaker("Host", "management"), "Sam Roe": Speaker("Sam", "operator")}
    documents.correct(any_project, "call.txt", Correction({"period": "1q25"}, swapped))
    assert offered(any_project) & {WELCOME, COSTS, REVENUE} == {WELCOME, REVENUE}
    assert documents.listed(any_project)["call.txt"].period == "Q1 2025"


def test_a_transcript_with_no_speakers_is_remarked_on_and_unmarks_nothing(project):
    bring(project)
    result = bring(project, f"Transcript\n\n{WELCOME} {REVENUE}", "other.txt")
    assert any("no speakers were found" in each for each in result.remarks.notices)
    assert WELCOME not in offered(project)
