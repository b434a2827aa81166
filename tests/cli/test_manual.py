import re
import shlex
from pathlib import Path

from annotator import cli
from model_core import hub

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def anchor_of(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def test_every_command_in_the_manual_is_one_that_the_program_takes():
    lines = [line for text in PAGES.values() for line in re.findall(r"(?m)^finlabel (.+)", text)]
    assert len([cli.parser().parse_args(shlex.split(line)) for line in lines]) > 15


def test_every_link_leads_to_a_page_and_a_heading():
    for path, text in PAGES.items():
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
            target = path.parent / name if name else path
            assert target.is_file(), (path.name, name)
            headings = re.findall(r"(?m)^#+ (.+)", PAGES.get(target, ""))
            assert not anchor or anchor in [anchor_of(each) for each in headings]


def test_the_library_examples_run(bert, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(hub, "fetch", lambda name: bert)
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", PAGES[ROOT / "docs/library.md"])), {})
    assert (tmp_path / "tuned" / "model.safetensors").is_file()
    assert capsys.readouterr().out.splitlines()[-1].startswith("0.1")
