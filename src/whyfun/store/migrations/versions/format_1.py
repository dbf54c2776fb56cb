"""Create the store."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    playtest = op.create_table(
        "whyfun_playtest",
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("secret", sa.Text, nullable=False),
        sa.Column("seed", sa.BigInteger, nullable=False),
        sa.Column("draws", sa.BigInteger, nullable=False),
        sa.Column("commits", sa.BigInteger, nullable=False),
        sa.Column("patience", sa.Double, nullable=False),
        sa.Column("stopped", sa.Double, nullable=False),
    )
    op.execute(
        playtest.insert().values(
            token=secrets.token_hex(16),
            secret=secrets.token_hex(32),
            seed=secrets.randbits(62),
            draws=0,
            commits=0,
            patience=1800,
            stopped=0,
        )
    )
    op.create_table(
        "whyfun_versions",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("definition", sa.JSON, nullable=False),
    )
    op.create_table(
        "whyfun_sessions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("player", sa.Text, nullable=False),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.Column("version", sa.Integer, sa.ForeignKey("whyfun_versions.number"), nullable=False),
        sa.Column("games", sa.JSON, nullable=False),
        sa.Column("mirrored", sa.Boolean, nullable=False),
        sa.Column("traits", sa.JSON, nullable=False),
        sa.Column("started", sa.Double, nullable=False),
        sa.Column("seen", sa.Double, nullable=False),
        sa.Column("stops", sa.JSON, nullable=False),
        sa.Column("telemetry", sa.JSON, nullable=False),
        sa.Column("answers", sa.JSON, nullable=False),
        sa.Column("comment", sa.Text),
        sa.Column("asked", sa.Boolean, nullable=False),
        sa.Column("completed", sa.Boolean),
        sa.Column("duration", sa.Double),
        sa.Column("event_count", sa.Integer, nullable=False),
        sa.Column("event_bytes", sa.Integer, nullable=False),
        sa.Column("excluded", sa.Boolean, nullable=False),
        sa.UniqueConstraint("player", "turn", name="whyfun_sessions_turn"),
    )
    op.create_table(
        "whyfun_batches",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column(
            "session", sa.Text, sa.ForeignKey("whyfun_sessions.id"), nullable=False, index=True
        ),
        sa.Column("game", sa.Integer, nullable=False),
        sa.Column("events", sa.Text, nullable=False),
    )
    op.create_table(
        "whyfun_reports",
        sa.Column("started", sa.Double, nullable=False),
        sa.Column("page", sa.Text),
        sa.Column("failure", sa.Text),
    )
