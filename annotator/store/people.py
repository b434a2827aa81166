"""Who is who. Two people may have one name, and a person may change theirs."""

from collections.abc import Iterable

from sqlalchemy import select

from annotator.store.database import Database, upsert
from annotator.store.records import Person
from annotator.store.tables import people


def every(database: Database) -> list[Person]:
    """In the order in which they joined."""
    query = select(people).order_by(people.c.joined_at, people.c.id)
    with database.reading() as connection:
        return [Person(*row) for row in connection.execute(query)]


def add(database: Database, joining: Iterable[Person]) -> None:
    """Someone who is known already stays as they are, unless this is a later name of theirs."""
    if values := [person._asdict() for person in joining]:
        with database.writing() as connection:
            insert = upsert(connection, people)
            later = {"name": insert.excluded.name, "renamed": insert.excluded.renamed}
            is_later = insert.excluded.renamed > people.c.renamed
            connection.execute(
                insert.on_conflict_do_update(index_elements=["id"], set_=later, where=is_later),
                values,
            )


def claim(database: Database, id_: str) -> bool:
    """Give a desktop to a person who has none. False if another desktop was first."""
    unclaimed = people.update().where(people.c.id == id_, ~people.c.has_desktop)
    with database.writing() as connection:
        return bool(connection.execute(unclaimed.values(has_desktop=True)).rowcount)
