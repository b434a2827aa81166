import threading
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.labeling.labeler import Drafter, Labeler
from annotator.core.project import Project, servers
from annotator.store import annotations
from model_core.texts import sentence_id
from tests import postgres
from tests.conftest import add, held
from tests.links import Link

ROSE, FELL = sentence_id("A rose"), sentence_id("B fell")


@pytest.mark.parametrize("stall_at", [b"INSERT INTO annotations", b"COMMIT"])
def test_a_client_that_stalls_inside_a_write_holds_nobody_up(make_project, server, stall_at):
    add(
        other := make_project("other", server=(url := server.new_database())),
        [("A rose", ""), ("B fell", "")],
    )
    with closing(Link(server.port)) as link:
        stalled = make_project("stalled", server=link.to(url))
        link.stall_at = stall_at
        writing = threading.Thread(target=Labeler(stalled).label, args=(ROSE, 0), daemon=True)
        writing.start()
        while link.flowing.is_set():
            writing.join(0.01)
        Labeler(other).label(FELL, 0)
        with other.database.reading() as connection:  # which is to say that it did not wait
            waiting = "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'"
            assert connection.exec_driver_sql(waiting).scalar() == 1
        # For the very sentence that is locked, it waits until the server ends the stalled write.
        assert Labeler(other).label(ROSE, 0).after.votes == 1
        link.flowing.set()
        writing.join()
    assert held(other, "votes") == {"A rose": 2, "B fell": 1}


def test_what_a_killed_program_left_in_its_outbox_is_sent_once_and_in_order(make_project, server):
    add(project := make_project(server=server.new_database()), [("A rose", "")])
    entries = [Drafter(project).label(ROSE, value) for value in (0, 2, 1)]
    for entry in entries:
        project.outbox.put(entry)
    annotations.append(project.database, entries[0], project.scheme)  # whose reply was lost
    Project(project.folder, postgres.PASSWORD).close()
    stored = annotations.histories(project.database, [ROSE])[ROSE]
    assert ([each.value for each in stored], project.outbox.waiting()) == ([0, 2, 1], [])


@given(st.text("ab@:/?#&= é", min_size=1).filter(lambda text: text == text.strip()))
def test_a_password_may_be_typed_as_it_is(password):
    url = servers.parse(f"postgresql://me:{password}@host:5432/labels?sslmode=require")
    assert (url.username, url.password, url.host, url.database) == (
        "me",
        password,
        "host",
        "labels",
    )


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("postgresql://analyst:top@secret@127.0.0.1:{port}/postgres", "password"),
        ("postgresql://analyst:top@secret@127.0.0.1:{port}", "looks like"),
        ("postgresql://analyst:secret@127.0.0.1:{port}/postgres?colour=red", "colour"),
        ("postgresql://analyst:secret@127.0.0.1:{port}/postgres?sslmode=maybe", "sslmode"),
        ("postgresql://analyst:secret@127.0.0.1:{port}/postgres?port=x", "looks like"),
    ],
)
def test_a_bad_address_gives_a_message_without_its_password(
    server, finlabel, tmp_path, address, cause
):
    refusal = finlabel("new", tmp_path / "desk", "--database", address.format(port=server.port))
    assert (refusal.code, cause in refusal.err, "secret" in refusal.err) == (1, True, False)
