"""A tiny BERT built on the spot, and sentences that it can learn in a second."""

import csv
import itertools
import json
import random
import string
from pathlib import Path

CASES = Path(__file__).with_name("cases")
FILES = CASES / "files"  # documents, feeds and prices
VERBS = {
    "negative": ["fell", "slumped", "dropped"],
    "neutral": ["stood", "stayed", "remained"],
    "positive": ["rose", "jumped", "soared"],
}
_FIRMS = ["acme", "birch", "cedar", "delta", "ember", "fjord", "grove", "harbor"]
_THINGS = ["sales", "profit", "orders", "margins", "exports", "earnings"]
_TIMES = ["today", "yesterday", "again", "lately", "in spring", "in autumn"]
WORDS = sorted(
    {*" ".join([*_FIRMS, *_THINGS, *_TIMES]).split(), *itertools.chain(*VERBS.values()), ".", ";"}
)


def sentences(count, seed=0):
    """(text, label) pairs, all different."""
    every = [
        (f"{firm.title()} {thing} {verb} {time}.", label)
        for label, verbs in VERBS.items()
        for firm, thing, verb, time in itertools.product(_FIRMS, _THINGS, verbs, _TIMES)
    ]
    return random.Random(seed).sample(every, count)


def stories(count, seed=0):
    """Made-up texts, none of which resembles another."""
    rng = random.Random(seed)

    def made_up():
        return "".join(rng.choices(string.ascii_lowercase, k=6))

    return [" ".join(made_up() for _ in range(rng.randint(6, 20))) for _ in range(count)]


def truth(text):
    return next(label for label, verbs in VERBS.items() if set(verbs) & set(text.split()))


def write_csv(path, rows, header=("text", "label")):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def tiny_bert(folder, labels=None, kind="bert", layers=6):
    import torch
    import transformers

    torch.manual_seed(0)
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    size = {"hidden_size": 32, "num_hidden_layers": layers, "num_attention_heads": 4}
    size |= {"hidden_dim": 64} if kind == "distilbert" else {"intermediate_size": 64}
    if kind == "roberta":
        size |= {"type_vocab_size": 2, "pad_token_id": 0}
    if labels:
        size["id2label"] = dict(enumerate(labels))
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(vocabulary), initializer_range=0.1, **size
    )
    auto = transformers.AutoModelForSequenceClassification if labels else transformers.AutoModel
    auto.from_config(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    if kind != "bert":
        named = {"roberta": "BertTokenizer", "distilbert": "DistilBertTokenizer"}[kind]
        (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": named}))
    return folder
