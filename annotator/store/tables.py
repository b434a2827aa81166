"""The schema. Times are seconds since 1970, UTC.

Sentences, rows and annotations are all clustered by sentence id. An import that arrives in id order
therefore writes each page once, and reading in id order is a random sample.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    false,
    text,
)

REVISION = "0002"  # the newest migration

metadata = MetaData()
_Id = BigInteger().with_variant(Integer, "sqlite")  # SQLite clusters only on the type INTEGER

settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

# One row. Every write advances it, which tells open windows that something has changed.
clock = Table("clock", metadata, Column("tick", BigInteger, nullable=False))

# An annotation names its annotator by id. Someone who was only ever named, in a file or with a
# flag, has that name for an id. A file that gives labels is no person, and has no row here.
people = Table(
    "people",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("joined_at", Double, nullable=False),
    Column("renamed", Integer, nullable=False, server_default="0"),  # times; the most wins a merge
    Column("has_desktop", Boolean, nullable=False, server_default=false()),
)

guidelines = Table(
    "guidelines",
    metadata,
    Column("id", Text, primary_key=True),
    Column("text", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    # Then it counts only while an import that supplied it stands.
    Column("is_imported", Boolean, nullable=False, server_default=false()),
)

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("state", Text, nullable=False),  # pending, then done or failed; undoing; undone
    Column("created_at", Double, nullable=False),
    Column("rows", Integer, nullable=False, server_default="0"),
    Column("digest", Text),  # of its files and the choices made for them
)

guideline_supplies = Table(
    "guideline_supplies",
    metadata,
    Column("guideline_id", Text, ForeignKey("guidelines.id"), primary_key=True),
    Column("import_id", Integer, ForeignKey("imports.id"), primary_key=True),
)

sentences = Table(
    "sentences",
    metadata,
    Column("id", _Id, primary_key=True, autoincrement=False),
    Column("text", Text, nullable=False),
    Column("target", Text, nullable=False, server_default=""),
    Column("split", Text, nullable=False),
    Column("import_id", Integer, ForeignKey("imports.id"), nullable=False),
    Column("position", Integer, nullable=False),
    # From here to `answered_by` follows from the annotations: see `status`.
    Column("value", Double),
    Column("agreement", Integer),
    Column("agreement_source", Text),
    Column("spread", Double),
    Column("votes", Integer, nullable=False, server_default="0"),
    Column("people", Integer, nullable=False, server_default="0"),
    Column("decided", Boolean, nullable=False, server_default=false()),
    Column("skips", Integer, nullable=False, server_default="0"),
    Column("flagged", Boolean, nullable=False, server_default=false()),
    Column("note", Text, nullable=False, server_default=""),
    Column("boilerplate", Boolean),  # a person's mark, which overrules its rows'
    Column("changed_at", Double),
    Column("answered_by", Text, nullable=False, server_default=""),  # ids, each between newlines
    Column("strictness", Integer, nullable=False, server_default="0"),  # see `near_copies`
    Column("unnamed_split", Text),  # where it was, or would be, had no import named its split
    Index(
        "annotated_sentences",
        "split",
        "value",
        "votes",
        "import_id",
        sqlite_where=text("changed_at IS NOT NULL"),
        postgresql_where=text("changed_at IS NOT NULL"),
    ),
)

rows = Table(
    "rows",
    metadata,
    Column("sentence_id", _Id, ForeignKey("sentences.id"), primary_key=True),
    Column("import_id", Integer, ForeignKey("imports.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("document", Text, nullable=False),
    Column("page", Integer),
    Column("speaker", Text),
    Column("date", Text),  # ISO 8601, with a time only where the source had one
    Column("ticker", Text),
    Column("extra", Text),  # a JSON object of the other columns
    Column("role", Text),  # the speaker's
    Column("section", Text),
    Column("boilerplate", Boolean, nullable=False, server_default=false()),
    Column("turn", Integer),  # or paragraph; only in the rows of an entry in `documents`
    Column("before_id", BigInteger),
    Column("after_id", BigInteger),
    Column("named_split", Text),
    # An earlier import gave the same row. This one is hidden until that import is undone.
    Column("is_repeat", Boolean, nullable=False, server_default=false()),
    Index(
        "document_rows",
        "document",
        sqlite_where=text("turn IS NOT NULL"),
        postgresql_where=text("turn IS NOT NULL"),
    ),
    sqlite_with_rowid=False,
)

# Each import's reading of a document. The latest counts, and outdates earlier rows of that name.
documents = Table(
    "documents",
    metadata,
    Column("name", Text, primary_key=True),
    Column("import_id", Integer, ForeignKey("imports.id"), primary_key=True),
    Column("facts", JSON, nullable=False),
    Column("correction", JSON, nullable=False),  # which a later reading inherits
    Column("left_out", JSON, nullable=False),
)

annotations = Table(
    "annotations",
    metadata,
    Column("sentence_id", _Id, ForeignKey("sentences.id"), primary_key=True),
    Column("id", Text, primary_key=True),
    Column("annotator", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("value", Double),
    Column("agreement", Integer),
    Column("note", Text),
    Column("revision", Integer, nullable=False),
    Column("supersedes", Text),
    Column("undoes", Text),
    Column("created_at", Double, nullable=False),
    Column("seconds", Double),
    Column("guideline", Text),
    Column("round", Text),
    Column("reason", Text),
    Column("prediction", Text),
    Column("prediction_visible", Boolean),
    Column("from_file", Boolean, nullable=False, server_default=false()),
    Column("import_id", Integer, ForeignKey("imports.id")),
    Column("source", Text),  # the file that gave it, where the annotator is not that file
    Index(
        "own_annotations",
        "annotator",
        "created_at",
        sqlite_where=text("import_id IS NULL"),
        postgresql_where=text("import_id IS NULL"),
    ),
    sqlite_with_rowid=False,
)

# Later imports that gave an annotation too. It passes to the first of them if its own is undone.
supplies = Table(
    "supplies",
    metadata,
    Column("sentence_id", _Id, ForeignKey("sentences.id"), primary_key=True),
    Column("annotation_id", Text, primary_key=True),
    Column("import_id", Integer, ForeignKey("imports.id"), primary_key=True),
    Column("source", Text),
    sqlite_with_rowid=False,
)

# Sentences that a running import changes. Their status is rewritten once the import is whole.
unsettled = Table(
    "unsettled",
    metadata,
    Column("sentence_id", _Id, primary_key=True, autoincrement=False),
    Column("split", Text, nullable=False),
)

# Who has a sentence open, or has it in a bundle.
leases = Table(
    "leases",
    metadata,
    Column("sentence_id", _Id, primary_key=True),
    Column("holder", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
)
