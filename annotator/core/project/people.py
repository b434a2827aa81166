"""From names to people and back. A person is an id; their name is only how they are shown."""

import time
from collections import Counter
from collections.abc import Sequence

from annotator.store import people
from annotator.store.database import Database
from annotator.store.records import Person
from annotator.store.status import new_id
from model_core.errors import UserError


class People:
    def __init__(self, listed: Sequence[Person]) -> None:
        """Namesakes are numbered in the order in which they joined."""
        self.by_id = {person.id: person for person in listed}
        self.by_name: dict[str, Person] = {}
        namesakes: Counter[str] = Counter()
        for person in listed:
            name = person.name
            while name in self.by_name:
                namesakes[person.name] += 1
                name = f"{person.name} ({namesakes[person.name] + 1})"
            self.by_name[name] = person
        self._names = {person.id: name for name, person in self.by_name.items()}

    def name(self, annotator: str) -> str:
        """For a person's id; a file's name is returned as it is."""
        return self._names.get(annotator, annotator)

    def known_as(self, name: str) -> Person:
        if found := self.by_name.get(tidy(name)):
            return found
        raise UserError(f"Nobody here is called {name}. The names are {', '.join(self.by_name)}.")

    def called(self, name: str) -> Person:
        """Someone who is not known yet gets the name for an id, as they would in any other copy."""
        return self.by_name.get(name) or Person(name, name, time.time())


def seat(database: Database, name: str, id_: str | None) -> str:
    """The id of whoever works at a desktop under this name, who is added if need be.

    They are the person of that name whom files, bundles or release 0.1.0 brought, unless another
    desktop has that person already. Then they are someone else.
    """
    if id_ is None and people.claim(database, name):
        return name
    person = Person(id_ or new_id(), name, time.time(), has_desktop=True)
    people.add(database, [person])
    return person.id


def newcomer(name: str) -> str:
    """Stands for the id of someone who has been handed a bundle, and has yet to return one."""
    return f"(handed to {name})"


def tidy(name: str) -> str:
    return " ".join(name.replace("\0", "").split())
