"""The record shapes of Label Studio, Prodigy, doccano and FiQA, each as flat rows."""

from collections.abc import Iterator
from typing import Any

from annotator.formats.table import Cells, Fault
from annotator.formats.tables import news

ANSWER = "\0"  # before the name of one of Label Studio's questions
_MAX_CELLS = 1_000_000  # in one task: each annotation's row repeats all of its data


def flattened(record: Any) -> list[Cells | Fault]:
    """One row for each opinion in a record."""
    if isinstance(record, str):
        return [{"text": record}]
    if not isinstance(record, dict):
        return [
            record if isinstance(record, Fault) else Fault("it is neither an object nor a text")
        ]
    try:
        if isinstance(record.get("data"), dict):
            return list(_label_studio(record))
        if record.get("answer") in ("accept", "reject", "ignore") or "_task_hash" in record:
            return [_prodigy(record)]
        if "sentence" in record and isinstance(record.get("info"), list):
            return list(_fiqa(record))
        if news.is_story(record):
            return news.rows(record)
        if _has_label_ids(record):
            return list(_old_doccano(record))
        return [_general(record)]
    except (AttributeError, KeyError, TypeError) as error:
        return [Fault(f"it is not laid out as its tool writes it ({error})")]


def _only(choices: Any) -> Any:
    """The single label of a list. Several stay a list, which is then reported as not a label."""
    return choices[0] if isinstance(choices, list) and len(choices) == 1 else choices


def _label_studio(task: Cells) -> Iterator[Cells | Fault]:
    data = {name: cell for name, cell in task["data"].items() if name != "annotator"}
    annotations = task.get("annotations") or [None]
    if len(annotations) * len(data) > _MAX_CELLS:
        yield Fault(f"its annotations times its keys are more than {_MAX_CELLS:,}")
        return
    for annotation in annotations:
        if annotation is None:
            yield data
            continue
        results = annotation.get("result") or []
        skipped = bool(annotation.get("was_cancelled"))
        answers = {
            ANSWER + part.get("from_name", ""): _only(part["value"][part["type"]])
            for part in results
            if part.get("type") in ("choices", "number") and not skipped
        }
        who = annotation.get("completed_by")
        who = (who.get("email") or who.get("id")) if isinstance(who, dict) else who
        signers = ((part.get("meta") or {}).get("annotator") for part in results)  # in our exports
        who = next(filter(None, signers), who)
        yield data | {
            "label": None,
            **answers,
            "annotator": f"Label Studio user {who}" if isinstance(who, int) else who,
            "skipped": skipped,
            "labeled_at": annotation.get("created_at"),
            "lead_time": annotation.get("lead_time"),
        }


def _has_label_ids(record: Cells) -> bool:
    listed = record.get("annotations")
    return isinstance(listed, list) and all(
        isinstance(each, dict) and "label" in each and "start_offset" not in each for each in listed
    )


def _old_doccano(record: Cells) -> Iterator[Cells]:
    """It gives each label's number, and not its name."""
    cells = {name: cell for name, cell in record.items() if name not in ("annotations", "meta")}
    cells = (record.get("meta") or {}) | cells
    for each in record["annotations"]:
        who = f"doccano user {each['user']}" if "user" in each else None
        yield cells | {"label": each["label"], "annotator": who}
    if not record["annotations"]:
        yield cells


def _prodigy(task: Cells) -> Cells:
    """A rejected label means "not this one", which is no label at all."""
    accepted = task.get("answer") == "accept"
    return (task.get("meta") or {}) | {
        "text": task["text"],
        "label": _only(task.get("accept", task.get("label"))) if accepted else None,
        "annotator": task.get("_annotator_id") or task.get("_session_id"),
        "skipped": task.get("answer") == "ignore",
        "flagged": bool(task.get("flagged")),
        "labeled_at": task.get("_timestamp"),
    }


def _fiqa(record: Cells) -> Iterator[Cells]:
    for part in record["info"]:
        yield {
            "text": record["sentence"],
            "target": part.get("target"),
            "sentiment_score": part.get("sentiment_score"),
        }


def _general(record: Cells) -> Cells:
    """Any other record. doccano's has lists for its label and its comments."""
    for name in ("label", "labels", "sentiment"):
        if isinstance(record.get(name), list):
            record = record | {name: _only(record[name])}
    if isinstance(comments := record.get("Comments"), list):
        said = (part.get("comment", "") if isinstance(part, dict) else part for part in comments)
        record = record | {"Comments": "\n".join(map(str, said))}
    return record
