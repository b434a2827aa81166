"""Three public sources behind FinMTEB, as their authors publish them, turned into task tables."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from annotator.formats.table import Cells, Fault, Line, Table


class _Converter(NamedTuple):
    marks: set[str]  # the columns that it is known by
    columns: list[str]
    rows: Callable[[Cells], list[Cells]]
    derived: str


def _tat_qa(record: Cells) -> list[Cells]:
    grid = (" | ".join(filter(None, cells)) for cells in record["table"]["table"])
    context = "\n".join([*grid, *(each["text"] for each in record["paragraphs"])])
    return [{"query": each["question"], "passage": context} for each in record["questions"]]


def _finance_bench(record: Cells) -> list[Cells]:
    passages = [each["evidence_text"] for each in record["evidence"]]
    return [{"query": record["question"], "passage": passages}]


def _final(record: Cells) -> list[Cells]:
    changed = fmean(record["probs"][len(record["wordsA"]) + 2 : -1])  # between the markers
    return [{"sentence1": record["sentA"], "sentence2": record["sentB"], "score": 1 - changed}]


_SOURCES = (
    _Converter(
        {"table", "paragraphs", "questions"},
        ["query", "passage"],
        _tat_qa,
        "TAT-QA: each question must find its context, which is the table and then the paragraphs.",
    ),
    _Converter(
        {"financebench_id", "question", "evidence"},
        ["query", "passage"],
        _finance_bench,
        "FinanceBench: each question must find its evidence among all the questions’ evidence.",
    ),
    _Converter(
        {"sentA", "sentB", "wordsA", "probs"},
        ["sentence1", "sentence2", "score"],
        _final,
        "FINAL: a pair scores the share of the later sentence’s words not marked as a change.",
    ),
)


def converted(table: Table) -> tuple[Table, str]:
    """With how it was derived. Any other table comes back as it is."""
    source = next((each for each in _SOURCES if each.marks <= set(table.columns)), None)
    if source is None:
        return table, ""

    def lines() -> Iterator[Line]:
        for number, cells in table.lines():
            found: list[Cells] | list[Fault]
            try:
                found = [cells] if isinstance(cells, Fault) else source.rows(cells)
            except (KeyError, TypeError, ValueError) as error:
                found = [Fault(f"it is not laid out as its source is ({error})")]
            yield from ((number, row) for row in found)

    return replace(table, columns=source.columns, lines=lines), source.derived
