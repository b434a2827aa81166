"""People with ids, every import that supplied something, how splits came about, and documents."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "people",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("joined_at", sa.Double(), nullable=False),
        sa.Column("renamed", sa.Integer(), server_default="0", nullable=False),
        _flag("has_desktop"),
    )
    op.create_table(
        "guideline_supplies",
        sa.Column("guideline_id", sa.Text(), sa.ForeignKey("guidelines.id"), primary_key=True),
        sa.Column("import_id", sa.Integer(), sa.ForeignKey("imports.id"), primary_key=True),
    )
    op.create_table(
        "supplies",
        sa.Column("sentence_id", _ID, sa.ForeignKey("sentences.id"), primary_key=True),
        sa.Column("annotation_id", sa.Text(), primary_key=True),
        sa.Column("import_id", sa.Integer(), sa.ForeignKey("imports.id"), primary_key=True),
        sa.Column("source", sa.Text()),
        sqlite_with_rowid=False,
    )
    op.add_column("guidelines", _flag("is_imported"))
    op.add_column("imports", sa.Column("digest", sa.Text()))
    op.add_column(
        "sentences", sa.Column("answered_by", sa.Text(), server_default="", nullable=False)
    )
    op.add_column(
        "sentences", sa.Column("strictness", sa.Integer(), server_default="0", nullable=False)
    )
    op.add_column("sentences", sa.Column("unnamed_split", sa.Text()))
    op.add_column("rows", sa.Column("named_split", sa.Text()))
    op.add_column("rows", _flag("is_repeat"))
    op.add_column("annotations", sa.Column("source", sa.Text()))
    _add_documents()
    _list_people()
    _note_who_answered()


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False)


def _add_documents() -> None:
    op.create_table(
        "documents",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("import_id", sa.Integer(), sa.ForeignKey("imports.id"), primary_key=True),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("correction", sa.JSON(), nullable=False),
        sa.Column("left_out", sa.JSON(), nullable=False),
    )
    op.add_column("sentences", sa.Column("boilerplate", sa.Boolean()))
    op.add_column("rows", sa.Column("role", sa.Text()))
    op.add_column("rows", sa.Column("section", sa.Text()))
    op.add_column("rows", _flag("boilerplate"))
    op.add_column("rows", sa.Column("turn", sa.Integer()))
    has_turn = sa.text("turn IS NOT NULL")
    op.create_index(
        "document_rows", "rows", ["document"], sqlite_where=has_turn, postgresql_where=has_turn
    )


def _list_people() -> None:
    """Each name becomes its own id, so that copies of a project agree on who is who."""
    op.execute(
        "INSERT INTO people (id, name, joined_at) SELECT annotator, annotator, min(created_at) "
        "FROM annotations WHERE NOT from_file GROUP BY annotator"
    )


def _note_who_answered() -> None:
    join = "group_concat" if op.get_bind().dialect.name == "sqlite" else "string_agg"
    op.execute(
        f"""
        UPDATE sentences SET answered_by = coalesce((
            SELECT '\n' || {join}(annotator, '\n') || '\n' FROM annotations AS vote
            WHERE sentence_id = sentences.id AND kind IN ('label', 'skip') AND NOT from_file
            AND NOT EXISTS (
                SELECT 1 FROM annotations
                WHERE sentence_id = vote.sentence_id AND supersedes = vote.id
            )
        ), '')
        WHERE changed_at IS NOT NULL AND (people > 0 OR skips > 0)
        """
    )
