"""The rules of the architecture that import-linter cannot see."""

import ast
import re
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = {
    path.relative_to(ROOT): ast.parse(path.read_text(encoding="utf-8"))
    for folder in ("annotator", "model_core")
    for path in (ROOT / folder).rglob("*.py")
}


def uses(folder, names):
    """Where attributes or methods with these names are reached through a project."""
    return [
        f"{path.as_posix()}: {ast.unparse(node)}"
        for path, tree in SOURCES.items()
        if path.parts[1] == folder
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and node.attr in names
        and ast.unparse(node.value).endswith("project")
    ]


def test_no_module_but_a_running_job_loads_torch():
    names = [
        ".".join(path.with_suffix("").parts).removesuffix(".__init__")
        for path in SOURCES
        if path.parts[:2] in [("annotator", each) for each in ("core", "cli", "api", "gui")]
    ]
    heavy = "{'torch', 'transformers', 'sklearn', 'small_text'}"
    script = f"import sys, {', '.join(names)}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "set()\n"


def test_only_core_touches_a_projects_database():
    assert uses("core", {"database", "pool"})
    assert not [each for name in ("gui", "cli", "api") for each in uses(name, {"database", "pool"})]


def test_the_window_changes_a_project_only_through_its_session():
    changes = {"configure", "share", "set_overlap", "rename", "become", "revise_guidelines"}
    files = {each.partition(":")[0] for each in uses("gui", changes | {"save", "send"})}
    assert files == {"annotator/gui/session.py", "annotator/gui/saving.py"}


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for path, tree in SOURCES.items()
        if path.parts[1] != "api"  # whose Project and Model stand for those inside
        for node in tree.body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_command_line_speaks_of_flags():
    speaking = {
        path.parts[1]
        for path, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and re.search("--(?!help)[a-z]", str(node.value))
    }
    assert speaking == {"cli"}


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {".".join(path.parent.parts) for path in SOURCES} | {"annotator._assets"}
