import json
import shutil

import numpy as np
import pytest
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

from annotator.core.embeddings import similar
from annotator.core.labeling.queue import LabelQueue
from annotator.core.learning import ranking, training
from annotator.store import sentences
from annotator.worker.runner import Runner
from model_core.embeddings import atlas, questions
from model_core.embeddings.encoders import Embedder
from model_core.embeddings.index import Index
from model_core.embeddings.tasks import METRICS
from model_core.neural.hardware import CPU_FP32
from model_core.texts import sentence_id
from tests import samples
from tests.conftest import add, run

ROWS = samples.sentences(330)


@pytest.fixture
def labeled(project, bert):
    add(project, ROWS[:200], "train.csv", split="train")
    add(project, ROWS[200:260], "validation.csv", split="validation")
    add(project, [row[:1] for row in ROWS[260:]], "pool.csv", ("text",))
    similar.choose_encoder(project, str(bert))
    return project


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_vectors_are_those_of_sentence_transformers(bert, tmp_path, pooling):
    prompts = {"query": "today ", "document": ""}
    peer = SentenceTransformer(
        modules=[Transformer(str(bert)), Pooling(32, pooling)], prompts=prompts
    )
    peer.max_seq_length = 12
    peer.save(str(tmp_path), create_model_card=False)
    texts = ["Acme sales rose.", "orders fell; " * 400, "Acme sales rose."]
    ours = Embedder(tmp_path, CPU_FP32)
    assert (ours._engine is not None) == (pooling == "mean")
    assert ours.encode(texts) == pytest.approx(
        peer.encode_query(texts, normalize_embeddings=True), abs=1e-5
    )


def test_the_index_survives_a_torn_write(tmp_path):
    Index(path := tmp_path / "v.bin", 3).add([7, 8], np.eye(3)[:2])
    path.write_bytes(path.read_bytes()[:-3])
    index = Index(path, 3)
    assert index.missing([7, 8]) == [8]
    index.add([8, 9], np.eye(3)[1:])
    assert Index(path, 3).nearest(np.eye(3)[1], 1) == [(8, 1)]


def test_search_finds_a_sentence_by_its_own_words_even_after_the_cache_is_deleted(
    labeled, finlabel
):
    for _ in range(2):
        first = finlabel("search", labeled.folder, ROWS[5][0], "-n", 3).json[0]
        assert (first["text"], first["label"], first["similarity"]) == (
            *ROWS[5],
            pytest.approx(1, abs=0.01),
        )
        shutil.rmtree(labeled.cache)
    found = finlabel("search", labeled.folder, ROWS[5][0], "--unlabeled", "-n", 100).json
    assert {each["text"] for each in found} == {text for text, _ in ROWS[260:]}


def test_neighbors_never_show_a_held_out_label_or_the_sentence_itself(labeled):
    for text, _ in (ROWS[0], ROWS[210]):
        sentence = sentences.get(labeled.database, sentence_id(text))
        found = similar.Finder(labeled, Runner()).neighbors(sentence, 300)
        assert {each.sentence.text for each in found} == {t for t, _ in ROWS[:200]} - {text}


def test_twins_are_alike_about_one_target_and_labeled_differently(project, bert, finlabel):
    rows = [("Acme sales rose.", "positive", ""), ("ACME sales rose .", "negative", "")]
    rows += [("Birch fell today.", "negative", "birch"), ("Birch fell today.", "neutral", "cedar")]
    finlabel("configure", project.folder, "--encoder", bert)
    assert finlabel("errors", project.folder, "--of", "twins").json == []
    add(project, rows, header=("text", "label", "target"), split="train")
    found = finlabel("errors", project.folder, "--of", "twins").json
    assert {(each["text"], each["label"]) for each in found} == {row[:2] for row in rows[:2]}


def test_the_map_keeps_topics_apart_and_names_them():
    rng, truth = np.random.default_rng(0), np.arange(12) % 2
    vectors = np.eye(8)[truth] + rng.normal(0, 0.02, (12, 8))
    texts = [["The dividend was raised", "A lawsuit was filed"][each] for each in truth]
    members, names = atlas.topics(texts, atlas.lay_out(vectors))
    assert [names[each][:8] for each in members[:2]] == ["dividend", "filed, l"]
    assert len(set(zip(members, truth, strict=True))) == 2


def test_chosen_sentences_come_next_but_never_a_held_out_one(labeled):
    queue = LabelQueue(labeled, "me", ranking.load(labeled))
    ids = [sentence_id(text) for text, _ in ROWS[255:]]
    wanted = [
        each.id for each in sentences.each(labeled.database, ids[5:]) if each.split == "train"
    ]
    assert queue.choose(ids, "chosen", 1000) == len(wanted) < 70
    found = queue.draw(sentences.tally(labeled.database), len(wanted))
    assert [each.sentence.id for each in found] == wanted


def test_the_labels_make_every_kind_of_task_but_one(labeled, bert, finlabel):
    training.train(labeled, run)
    for kind in METRICS.keys() - {"summarization"}:
        models = "--model", "bag-of-words", bert, "round:1"
        found = finlabel("embeddings", "evaluate", labeled.folder, "--task", kind, *models).json
        _, untrained, trained = (row["score"] for row in found["results"])
        assert found["score"] >= trained > untrained, kind
    assert (
        "no summaries"
        in finlabel("embeddings", "evaluate", labeled.folder, "--task", "summarisation").err
    )


def test_tuning_by_polarity_gives_an_encoder_with_a_score_that_can_be_a_base(
    labeled, bert, finlabel, tmp_path
):
    flags = "--model", bert, "--out", (tuned := tmp_path / "tuned"), "--epochs", 40
    (gain,) = finlabel("embeddings", "tune", "polarity", labeled.folder, *flags).json["gains"]
    assert gain["after"] > gain["before"] + 0.1
    assert SentenceTransformer(str(tuned)).encode(["Acme rose."]).shape == (1, 32)
    finlabel(
        "predict",
        tuned,
        samples.write_csv(tmp_path / "new.csv", ROWS[260:]),
        "--out",
        tmp_path / "o.jsonl",
    )
    scored = samples.read_jsonl(tmp_path / "o.jsonl")
    means = [
        np.mean([row["score"] for row in scored if row["source_label"] == name])
        for name in samples.VERBS
    ]
    assert means[0] + 0.3 < means[1] < means[2] - 0.3
    finlabel("configure", labeled.folder, "--model", tuned)
    assert finlabel("train", labeled.folder).json["validation"]["accuracy"] > 0.8


def test_tuning_for_retrieval_gains_on_passages_that_it_never_saw(bert, finlabel, tmp_path):
    pairs = {" ".join(text.split()[:2]): text for text, _ in ROWS}.items()
    path = samples.write_csv(tmp_path / "pairs.csv", pairs, ("query", "passage"))
    flags = "--model", bert, "--out", tmp_path / "tuned", "--epochs", 20
    (gain,) = finlabel("embeddings", "tune", "retrieval", path, *flags).json["gains"]
    assert gain["after"] > gain["before"] + 0.03
    assert 0 < gain["n"] < len(pairs) / 2


def test_written_questions_follow_a_persona_and_are_marked(
    labeled, bert, finlabel, tmp_path, monkeypatch
):
    config = transformers.GPT2Config(
        vocab_size=len(samples.WORDS) + 5,
        n_embd=16,
        n_layer=1,
        n_head=2,
        bos_token_id=2,
        eos_token_id=3,
    )
    transformers.GPT2LMHeadModel(config).save_pretrained(writer := tmp_path / "writer")
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    tokenizer.save_pretrained(writer)
    flags = (
        "embeddings",
        "tune",
        "retrieval",
        labeled.folder,
        "--model",
        bert,
        "--out",
        tmp_path / "t",
        "--writer",
        writer,
    )
    assert "cannot follow instructions" in finlabel(*flags).err
    tokenizer.chat_template = "{{ messages[0].content }}"
    tokenizer.save_pretrained(writer)
    real = questions._Writer.answer

    def answer(self, prompts, most):  # random weights write nothing usable
        assert len(real(self, prompts, 2)) == len(prompts)
        return [
            p[6:].partition("\n")[0] + "?" if "a trader would" in p else "trader" for p in prompts
        ]

    monkeypatch.setattr(questions._Writer, "answer", answer)
    assert "model-written by writer" in finlabel(*flags, "--epochs", 1).json["method"]
    written = list(
        map(json.loads, (tmp_path / "t" / "model-written-queries.jsonl").read_text().splitlines())
    )
    assert {(row["persona"], row["model_written_by"]) for row in written} == {("trader", "writer")}
    assert not {row["passage"] for row in written} & {text for text, _ in ROWS[200:260]}
