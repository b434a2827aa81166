import pytest
import xlsxwriter

from annotator.core.labeling.labeler import Labeler
from annotator.core.studies import adapting, runs
from annotator.core.studies.plans import STUDIES
from annotator.formats.entries import Remarks
from annotator.store import sentences
from annotator.worker.runner import Runner
from model_core.errors import Cancelled
from model_core.neural.base import Base
from model_core.schemes import SENTIMENT
from model_core.texts import split_of
from tests import samples
from tests.conftest import Recording, add, run


@pytest.fixture
def labeled(project):
    rows = samples.sentences(260)
    add(project, rows[:200], "train.csv", split="train")
    add(project, rows[200:], "validation.csv", split="validation")
    return project


LAST = {
    "forgetting": "Plus discriminative rates",
    "layers": "Mean of all",
    "last-layers": "Top 6",
    "labels": "Random",
    "adaptation": "Further pre-trained",
    "baselines": "Fine-tuned",
}


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_runs_from_the_command_line(qapp, labeled, finlabel, tmp_path, name):
    assert finlabel("study", name, labeled.folder, "--estimate").json["seconds"] > 0
    outputs = "--out", tmp_path / "table.csv", "--plot", tmp_path / "plot.png"
    found = finlabel("study", name, labeled.folder, *outputs).json
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert (found["n"], found["results"][-1]["name"]) == (60, LAST[name])
    assert all(row["low"] <= row["high"] for row in found["results"])
    assert len((tmp_path / "table.csv").read_text().splitlines()) == len(found["results"]) + 1
    assert finlabel("study", name, labeled.folder, "--estimate").json["seconds"] == 0
    assert (found["best"] is None) == (name in ("layers", "baselines"))
    if name == "labels":
        finlabel("study", name, labeled.folder, "--apply")
        labeled.reload()
        assert (labeled.settings.strategy == "random") == (found["best"] == "Random")


def test_a_word_list_that_knows_the_verbs_is_always_right(labeled, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "words.xlsx") as book:
        book.add_worksheet("Documentation").write(0, 0, "today")
        for name in ("negative", "positive"):
            book.add_worksheet(name.title()).write_column(
                0, 0, [word.upper() for word in samples.VERBS[name]]
            )
    listed = samples.write_csv(
        tmp_path / "words.csv",
        [(w, n) for n, words in samples.VERBS.items() for w in words],
        ("word", "label"),
    )
    for path in (tmp_path / "words.xlsx", listed):
        (outcome,) = runs.StudyRun(labeled, "baselines", path).steps[0].work(run)
        assert outcome.scores["accuracy"].value == pytest.approx(1)


def test_a_cancelled_study_resumes_and_its_best_setting_can_be_applied(labeled):
    study = runs.StudyRun(labeled, "last-layers")

    def stop_after_two(progress):
        if len(study.done) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        study.finish(Runner(stop_after_two))
    study = runs.StudyRun(labeled, "last-layers")
    study.finish(recording := Recording())
    steps = [job.args[0].name for job in recording.jobs]
    assert steps == ["Top 2", "Top 4", "Top 6"]
    assert study.apply().name == f"Top {labeled.settings.recipe.layers}"


def test_results_are_outdated_by_a_changed_label(labeled):
    runs.StudyRun(labeled, "layers").finish(Runner())
    first = sentences.labeled(labeled.database, "train", 1)[0]
    Labeler(labeled).label(first.id, (first.value + 1) % 3)
    assert runs.StudyRun(labeled, "layers").is_outdated


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_adapting_a_base_with_no_language_head_lowers_perplexity_and_keeps_its_classifier(
    make_project, tmp_path, kind
):
    names = ["positive", "negative", "neutral"]
    add(
        project := make_project(model=str(samples.tiny_bert(tmp_path / "base", names, kind))),
        samples.sentences(700),
    )
    folder, found, _ = adapting.adapt(project, run, epochs=4)
    assert found.grew_head
    assert found.after < found.before < len(samples.WORDS)
    assert Base(folder).head_order(SENTIMENT) == [1, 2, 0]


def test_adapting_never_reads_a_held_out_sentence_nor_invents_a_head(labeled, tmp_path):
    corpus = samples.write_csv(
        tmp_path / "corpus.csv", [(text.upper(), 7) for text, _ in samples.sentences(900)]
    )
    read = {each.text.lower() for each in adapting.texts(labeled, [str(corpus)], Remarks())}
    own = [text.lower() for text, _ in samples.sentences(260)]
    assert read >= set(own[:200])
    assert not read & set(own[200:])
    assert {split_of(text) for text in read - set(own)} == {"train"}
    assert Base(adapting.adapt(labeled, run, epochs=1)[0]).head_order(SENTIMENT) is None


def test_a_corpus_file_that_cannot_be_read_is_named(labeled, tmp_path, finlabel):
    (folder := tmp_path / "corpus").mkdir()
    samples.write_csv(folder / "good.csv", samples.sentences(20))
    (folder / "scan.pdf").write_bytes(b"not a PDF")
    assert "scan.pdf" in finlabel("adapt", labeled.folder, folder, "--epochs", 1).err
