import csv
import errno
import itertools
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.core.labeling import history
from annotator.core.labeling.labeler import Labeler
from annotator.core.transfer.exporting import Selection, export_labels
from annotator.core.transfer.importing import import_files
from annotator.formats.sources import Source
from annotator.formats.writers import FORMATS, flat
from annotator.store import sentences
from annotator.store.sentences import Filter
from model_core.errors import UserError
from model_core.schemes import SCORE, SENTIMENT
from model_core.texts import SPLITS, sentence_id
from tests import samples
from tests.conftest import add

_HELD = {"phrasebank": ("agreement",), "prosus": ("split",)}
_EVERYTHING = "agreement", "split", "target", "note", "flagged"
_numbers = itertools.count()


def held(project, name):
    found = sentences.each(project.database, sentences.find(project.database, Filter()))
    return {
        (s.text, s.value, *(getattr(s, field) for field in _HELD.get(name, _EVERYTHING)))
        for s in found
    }


def round_trip(project, make_project, name):
    copy = make_project(f"copy{next(_numbers)}", project.scheme)
    path = copy.folder.with_name(f"{copy.folder.name}-export{FORMATS[name].suffix}")
    export_labels(project, path, name)
    import_files(copy, [Source(str(path))])
    assert held(copy, name) == held(project, name)
    return path


@pytest.mark.parametrize("name", FORMATS)
def test_every_export_imports_back_the_same(make_project, name):
    letters = "abc é,;\"'=+-@<&\t\\%" + ("" if name == "phrasebank" else "\n€売\u2028_x0\v")
    text = st.text(letters, min_size=1, max_size=12).map(str.strip).filter(bool)
    extra = st.just("") if name in _HELD else st.just("") | text
    row = st.tuples(
        text,
        st.sampled_from(SENTIMENT.classes),
        st.sampled_from([50, 66, 75, 100]),
        st.sampled_from(SPLITS),
        extra,
        extra,
    )

    @settings(max_examples=12)
    @given(st.lists(row, min_size=1, max_size=6, unique_by=lambda each: " ".join(each[0].split())))
    def check(rows):
        project = make_project(f"source{next(_numbers)}")
        path = project.folder.with_suffix(".jsonl")
        if name == "phrasebank":  # its files name no encoding, and a lone "é" cannot tell one
            rows = [(f"Sales rose in the year {text}", *rest) for text, *rest in rows]
        names = "text", "label", "agreement", "split", "target", "note"
        path.write_text(
            "".join(json.dumps(dict(zip(names, each, strict=True))) + "\n" for each in rows)
        )
        import_files(project, [Source(str(path))])
        assert len(held(project, name)) == len(rows)
        round_trip(project, make_project, name)

    check()


@pytest.mark.parametrize("name", FORMATS)
def test_awkward_text_survives_and_never_becomes_a_formula(project, make_project, name):
    import_files(project, [Source(str(samples.CASES / "awkward_text.csv"))])
    for id_ in sentences.find(project.database, Filter()):
        Labeler(project).label(id_, 1, 50)
    path = round_trip(project, make_project, name)
    if name == "csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert not [
                cell
                for cells in csv.reader(file)
                for cell in cells
                if cell.startswith(tuple("=+-@"))
            ]
    if name == "xlsx":
        assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("name", ["csv", "xlsx", "parquet", "datasets", "label-studio"])
def test_scores_survive_too(make_project, name):
    add(
        project := make_project(scheme=SCORE), [("A fell", "-0,35"), ("B rose", "1"), ("C is", "0")]
    )
    assert {value for _, value, *_ in held(project, name)} == {-0.35, 1, 0}
    round_trip(project, make_project, name)


def test_a_datasets_folder_has_class_labels_splits_and_a_card(project, tmp_path):
    import datasets

    add(project, rows := samples.sentences(60))
    export_labels(project, tmp_path / "set")
    loaded = datasets.load_from_disk(tmp_path / "set")
    assert set(loaded) == set(SPLITS)
    names = loaded["train"].features["label"].names
    assert {(row["text"], names[row["label"]]) for part in loaded.values() for row in part} == set(
        rows
    )
    assert "60 sentences" in (tmp_path / "set" / "README.md").read_text(encoding="utf-8")


def test_filters_and_a_note_on_only_one_row(project, tmp_path):
    add(project, [("A rose", ""), ("B fell", ""), ("C is", "")])
    Labeler(project, "a").label(sentence_id("A rose"), 2, 100)
    Labeler(project, "a").label(sentence_id("B fell"), 0)
    for name, value in (("b", 1), ("c", 0)):
        Labeler(project, name).label(sentence_id("B fell"), value)
    Labeler(project).note(sentence_id("B fell"), "check")

    def exported(**selection):
        export_labels(
            project, tmp_path / "out.jsonl", selection=Selection(**selection), overwrite=True
        )
        return [
            (r["label"], r["agreement"], r["agreement_source"], r["votes"])
            for r in samples.read_jsonl(tmp_path / "out.jsonl")
        ]

    both = [("positive", 100, "stated", 1), ("negative", 66, "measured", 3)]
    assert exported() == both
    assert exported(min_agreement=75) == both[:1]
    assert exported(annotator="b") == [("neutral", None, None, 1)]
    assert exported(unlabeled=True) == [*both, (None, None, None, 0)]


def test_text_that_a_format_cannot_hold_is_refused_by_name(project, tmp_path):
    add(project, [("Sales rose €3", "positive")])
    with pytest.raises(UserError, match="€"):
        export_labels(project, tmp_path / "bank", "phrasebank")
    assert not (tmp_path / "bank").exists()


def test_nothing_is_replaced_unasked_nor_ever_a_folder_of_other_things(project, tmp_path):
    add(project, samples.sentences(9))
    (mine := tmp_path / "mine").mkdir()
    (kept := mine / "thesis.csv").write_text("years of work")
    for path, overwrite in (
        (kept, False),
        (mine, True),
        (project.folder, True),
        (project.database.path, True),
    ):
        with pytest.raises(UserError):
            export_labels(project, path, "csv" if path.suffix else "datasets", overwrite=overwrite)
    assert [*mine.iterdir(), kept.read_text()] == [kept, "years of work"]
    assert sentences.tally(project.database).labeled() == 9


def test_a_full_disk_gives_a_message_and_spares_the_earlier_export(
    project, tmp_path, monkeypatch, finlabel
):
    add(project, samples.sentences(9))
    export_labels(project, out := tmp_path / "exports" / "out.jsonl")
    before = {path: path.read_bytes() for path in out.parent.iterdir()}

    def full(line):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(flat, "one_line", full)
    assert "disk is full" in finlabel("export", project.folder, out, "--force").err
    assert {path: path.read_bytes() for path in out.parent.iterdir()} == before


def test_the_history_holds_undone_acts_too(project, tmp_path):
    add(project, [("A rose", "")])
    Labeler(project).label(sentence_id("A rose"), 2)
    project.revise_guidelines("Be strict.")
    Labeler(project).undo()
    history.export_history(project, tmp_path / "history.jsonl")
    label, undo = samples.read_jsonl(tmp_path / "history.jsonl")
    assert (label["label"], undo["kind"], undo["undoes"]) == ("positive", "retract", label["id"])
    assert label["guideline"] != undo["guideline"] == project.guideline.id


def test_an_export_edited_in_a_spreadsheet_corrects_labels_and_casts_no_votes(project, tmp_path):
    add(
        project,
        [("A rose", "positive"), ("B fell", "neutral"), ("C is", ""), ("D fell", "positive")],
    )
    Labeler(project).label(sentence_id("C is"), 2)
    export_labels(project, out := tmp_path / "out.csv")
    out.write_bytes(out.read_bytes().replace(b"B fell,neutral", b"B fell,negative"))
    for text, value in (("C is", 1), ("D fell", 0)):  # after the export, which must not undo these
        Labeler(project).correct(sentences.get(project.database, sentence_id(text)), value)
    added = import_files(project, [Source(str(out))]).added
    found = sentences.each(project.database, sentences.find(project.database, Filter()))
    assert [(s.value, s.votes) for s in found] == [(2, 1), (0, 1), (1, 1), (0, 1)]
    assert (added.labels, added.replaced_labels, added.outdated_labels) == (1, 1, 2)


def test_replacing_a_folder_never_deletes_hidden_work(project, tmp_path, finlabel):
    add(project, samples.sentences(30))
    (tmp_path / "out" / ".git").mkdir(parents=True)
    assert ".git" in finlabel("export", project.folder, tmp_path / "out", "--force").err
    assert (tmp_path / "out" / ".git").is_dir()
