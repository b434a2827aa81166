"""What Label Studio and doccano import."""

import json
from pathlib import Path
from typing import Any

from annotator.formats import stamps
from annotator.formats.roles import VOTES
from annotator.formats.table import Cells
from annotator.formats.writers.flat import one_line
from annotator.formats.writers.sheet import Sheet

_NOT_DATA = ("id", "label", "votes", "agreement_source", "spread", "annotator")


def write_label_studio(path: Path, sheet: Sheet) -> None:
    """A task for each sentence, with an annotation for each vote."""
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for number, row in enumerate(sheet.rows, 1):
            data = _data(row, sheet)
            if row["agreement_source"] == "measured":  # the votes themselves carry it
                del data["agreement"]
            data[stamps.COLUMN] += "".join(f"_{vote['mark']}" for vote in row[VOTES])
            annotations = [_annotation(vote) for vote in row[VOTES]]
            task = {"id": number, "data": data, "annotations": annotations}
            file.write("," * (number > 1) + "\n" + json.dumps(task, ensure_ascii=False))
        file.write("\n]\n")


def write_doccano(path: Path, sheet: Sheet) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in sheet.rows:
            label = [] if row["label"] is None else [str(row["label"])]
            file.write(
                one_line(json.dumps(_data(row, sheet) | {"label": label}, ensure_ascii=False))
            )


def _data(row: Cells, sheet: Sheet) -> Cells:
    names = (name for name in sheet.columns if name not in _NOT_DATA)
    return {name: row[name] for name in names if row.get(name) not in (None, "", False)}


def _annotation(vote: Cells) -> Cells:
    label = vote["label"]
    result: dict[str, Any] = (
        {"type": "choices", "value": {"choices": [label]}}
        if isinstance(label, str)
        else {"type": "number", "value": {"number": label}}
    )
    if vote["annotator"]:  # under "completed_by", it refuses anyone who is not one of its users
        result["meta"] = {"annotator": vote["annotator"]}
    return {
        "was_cancelled": False,
        "created_at": vote["labeled_at"],
        "lead_time": vote["seconds"],
        "result": [{"from_name": "sentiment", "to_name": "text", **result}],
    }
