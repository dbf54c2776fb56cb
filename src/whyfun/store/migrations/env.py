"""Alembic's entry point. `Store` hands it a connection that is already in a transaction."""

from alembic import context

from whyfun.store.schema import FORMAT_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=FORMAT_TABLE)
context.run_migrations()
