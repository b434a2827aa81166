import json
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from annotator.worker.runner import Runner

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"  # leave the user's alone
if not os.environ.get("FINLABEL_TEST_WEIGHTS"):
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ["HF_HUB_CACHE"] = str(Path(__file__).with_name("no-models"))  # nor any that are here
os.environ.setdefault("OMP_NUM_THREADS", "1")  # tiny models only lose by sharing

from annotator import cli
from annotator.core.project import Project
from annotator.core.transfer.importing import import_files
from annotator.formats.layout import Choices
from annotator.formats.sources import Source
from annotator.store import sentences
from annotator.store.sentences import Filter
from model_core.recipe import Recipe
from tests import postgres, samples

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

QUICK = Recipe(learning_rate=5e-3, epochs=6)  # random weights need a bolder rate than BERT's
run = Runner()


@dataclass(frozen=True)
class Recording(Runner):
    jobs: list = field(default_factory=list)

    def __call__(self, job):
        self.jobs.append(job)
        return super().__call__(job)


def add(project, rows, name="rows.csv", header=("text", "label"), **choices):
    path = samples.write_csv(project.folder.parent / name, rows, header)
    return import_files(project, [Source(str(path), Choices(**choices))])


def held(project, field="value"):
    """That field of every sentence, by its text, in the order of the Data page."""
    found = sentences.each(project.database, sentences.find(project.database, Filter()))
    return {each.text: getattr(each, field) for each in found}


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return samples.tiny_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def server():
    if postgres.binaries() is None:
        if os.environ.get("CI"):
            pytest.fail("CI must test against PostgreSQL")
        pytest.skip("PostgreSQL is not installed, so the team-server tests are skipped")
    with closing(postgres.Server()) as running:
        yield running


@pytest.fixture
def make_project(tmp_path, bert):
    with ExitStack() as stack:

        def make(name="project", scheme=None, **options):
            project = Project.create(tmp_path / name, scheme, **{"model": str(bert)} | options)
            project.configure(recipe=QUICK, annotator="me")
            return stack.enter_context(closing(project))

        yield make


@pytest.fixture
def project(make_project):
    return make_project()


@pytest.fixture(params=["sqlite", "postgresql"])
def any_project(request, make_project):
    url = (
        request.getfixturevalue("server").new_database() if request.param == "postgresql" else None
    )
    return make_project(server=url)


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def finlabel(capsys):
    def call(*words):
        capsys.readouterr()
        code = cli.main([*map(str, words), "--json"])
        return Result(code, *capsys.readouterr())

    return call
