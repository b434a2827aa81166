"""These run on SQLite and on PostgreSQL alike."""

import pytest

from annotator.core.labeling.labeler import Labeler
from annotator.core.labeling.queue import Candidate, ready
from annotator.core.transfer import external_sort, importing
from annotator.core.transfer.importing import import_files
from annotator.formats.sources import Source
from annotator.store import annotations, imports, sentences
from annotator.store.sentences import Filter
from model_core.errors import Cancelled, UserError
from model_core.texts import sentence_id
from tests import samples
from tests.conftest import add


@pytest.fixture
def project(any_project, monkeypatch):
    monkeypatch.setattr(external_sort, "_PIECE", 10)
    monkeypatch.setattr(external_sort, "_HELD", 25)
    return any_project


def contents(project):
    ids = sentences.find(project.database, Filter())
    tally = sentences.tally(project.database)
    assert tally.sentences == len(ids)
    rows = sentences.rows_of(project.database, ids)
    assert tally.rows == sum(map(len, rows.values()))
    return (
        list(sentences.each(project.database, ids)),
        rows,
        annotations.histories(project.database, ids),
    )


def test_sentences_keep_the_order_of_their_file(project):
    rows = samples.sentences(60)
    add(project, rows)
    assert [(s.text, project.scheme.show(s.value)) for s in contents(project)[0]] == rows


def test_repeating_an_import_adds_nothing_even_under_another_name(project):
    rows = samples.sentences(30) * 2
    assert add(project, rows).added.rows == 60
    before = contents(project)
    for name in ("rows.csv", "a copy.csv"):
        assert add(project, rows, name).number is None
    assert contents(project) == before
    assert len(imports.finished(project.database)) == 1


def test_an_edited_file_brings_only_its_changes(project):
    add(project, [("Sales rose.", "neutral"), ("Costs rose.", "negative")])
    added = add(
        project, [("New line.", ""), ("Sales rose.", "positive"), ("Costs rose.", "negative")]
    ).added
    assert (added.sentences, added.rows, added.labels, added.known_labels) == (1, 1, 1, 1)
    assert sentences.get(project.database, sentence_id("Sales rose."))[6:11] == (
        2,
        None,
        None,
        None,
        1,
    )


def test_an_import_is_invisible_until_whole_and_leaves_no_trace_if_cancelled(project, tmp_path):
    add(project, [(text, "") for text, _ in samples.sentences(20)], "first.csv")
    before = contents(project)

    def cancel_late(progress):
        assert contents(project) == before
        if progress.done > 40:
            raise Cancelled

    source = Source(str(samples.write_csv(tmp_path / "second.csv", samples.sentences(80))))
    with pytest.raises(Cancelled):
        import_files(project, [source], cancel_late)
    assert contents(project) == before
    assert import_files(project, [source]).added.labels == 80


def test_one_bad_file_keeps_the_good_one_out_too(project, tmp_path):
    good = samples.write_csv(tmp_path / "good.csv", samples.sentences(5))
    with pytest.raises(UserError, match="0, 1, 2"):
        import_files(
            project, [Source(str(good)), Source(str(samples.CASES / "numeric_labels.csv"))]
        )
    assert contents(project) == ([], {}, {})


def test_undoing_keeps_what_was_labelled_since_and_what_others_brought(project):
    add(project, [("Shared.", "")], "first.csv")
    number = add(
        project, [("Shared.", "positive"), ("Mine.", "neutral"), ("Gone.", "negative")]
    ).number
    add(project, [("Later.", "")], "third.csv")
    Labeler(project).label(sentence_id("Mine."), 0)
    importing.undo_import(project, number)
    assert {s.text: s.value for s in contents(project)[0]} == {
        "Shared.": None,
        "Mine.": 0,
        "Later.": None,
    }


def test_two_imports_cannot_interleave(project):
    with project.database.import_lock(), pytest.raises(UserError, match="Another import"):
        add(project, samples.sentences(3))


def test_a_document_gives_each_sentence_its_neighbours(project):
    import_files(project, [Source(str(samples.CASES / "abbreviations.txt"))])
    first, second, third = contents(project)[0]
    assert ready(project, [Candidate(second, "")])[0].context[1:] == (first.text, third.text)


@pytest.mark.parametrize("together", [True, False])
def test_phrasebanks_files_give_each_sentence_its_tier_in_any_order(project, tmp_path, together):
    lines = [
        "Très bien .@positive",
        "B fell .@negative",
        "C is @ home .@neutral",
        "D rose .@positive",
    ]
    chosen = []
    for count, name in ((1, "All"), (3, "66"), (4, "50"), (2, "75")):
        path = tmp_path / f"Sentences_{name}Agree.txt"
        path.write_text("\r\n".join(lines[:count]), encoding="latin-1")
        chosen.append(Source(str(path)))
    for part in [chosen] if together else [[each] for each in chosen]:
        import_files(project, part)
    found = {s.text[0]: (s.agreement, s.agreement_source, s.votes) for s in contents(project)[0]}
    assert found == {
        letter: (level, "stated", 1)
        for letter, level in zip("TBCD", (100, 75, 66, 50), strict=True)
    }
