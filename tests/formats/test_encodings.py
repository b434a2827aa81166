import zipfile

import pytest

from annotator.formats.layout import Choices
from model_core.errors import UserError
from tests.formats.test_tables import pairs

POLISH = "Zysk spółki wzrósł w tym roku."
LAYOUTS = {
    "a.csv": "text\n{}\n",
    "a.jsonl": '{{"text": "{}"}}\n',
    "a.json": '[{{"text": "{}"}}]',
    "a.txt": "{}\n",
    "a.html": "<p>{}</p>",
    "a.md": "{}\n",
}


@pytest.mark.parametrize("ending", ["\r\n", "\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        "Nokia’s profit rose",
        "Sales were ¥5bn",
        "£5m, then £6m",
        "Up ½ point",
        "“Good” – Hermès",
        "5 m³",
        "Crédit à",
    ],
)
def test_a_short_windows_file_keeps_its_signs(tmp_path, text, ending):
    (tmp_path / "a.csv").write_bytes(f'text,label{ending}"{text}",positive'.encode("cp1252"))
    assert pairs(tmp_path / "a.csv") == [[text, "positive"]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_only_accent_may_come_after_megabytes(tmp_path, encoding):
    filler = "Sales rose in the year. " * 100 + "\n"
    (tmp_path / "a.csv").write_bytes(f"text\n{filler * 2000}Nokia’s ¥5bn\n".encode(encoding))
    assert pairs(tmp_path / "a.csv")[-1][0] == "Nokia’s ¥5bn"


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_chosen_encoding_is_used_for_a_file_and_in_a_folder(tmp_path, name):
    (tmp_path / name).write_bytes(LAYOUTS[name].format(POLISH).encode("iso-8859-2"))
    for source in (tmp_path / name, tmp_path):
        assert pairs(source, encoding="latin2") == [[POLISH, None]]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
@pytest.mark.parametrize(
    ("text", "saved", "chosen"), [(POLISH, "latin2", "latin2"), ("Nokia’s ¥5bn", "cp1252", None)]
)
def test_an_archives_members_are_decoded_as_files_are(tmp_path, name, text, saved, chosen):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(name, LAYOUTS[name].format(text).encode(saved))
    assert pairs(tmp_path / "a.zip", encoding=chosen) == [[text, None]]


def test_choosing_utf8_allows_for_its_mark_and_refuses_other_bytes(tmp_path):
    (path := tmp_path / "a.json").write_bytes('["Nokia’s"]'.encode("utf-8-sig"))
    assert pairs(path, encoding="UTF8") == [["Nokia’s", None]]
    path.write_bytes('["Nokia’s"]'.encode("cp1252"))
    with pytest.raises(UserError, match=r"a\.json cannot be read as UTF8"):
        pairs(path, encoding="UTF8")


@pytest.mark.parametrize("name", ["klingon", "base64", "", "utf\0"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(UserError, match="not a text encoding"):
        Choices(encoding=name)


def test_a_russian_windows_file_is_read_unaided(tmp_path):
    text = "Выручка компании выросла на пять процентов."
    (tmp_path / "a.csv").write_bytes(f"text,label\r\n{text},positive\r\n".encode("cp1251"))
    assert pairs(tmp_path / "a.csv") == [[text, "positive"]]
