"""Options for loading rows into a database."""

from typing import Annotated, Literal

from pydantic import Field

from generator.options.applicability import SCOPE, WHOLE_DATABASE
from generator.options.base import Names, Options, PerColumn, Shown


class DatabaseOptions(Options):
    table: Annotated[str | None, Shown("NAME")] = Field(
        None, min_length=1, description="The table to load, as NAME or SCHEMA.NAME."
    )
    if_exists: Annotated[Literal["fail", "append", "replace"], Shown("fail|append|replace")] = Field(
        "fail", description="What to do if the database has the table already or, for a whole one, rows."
    )
    primary_key: Annotated[Names | None, Shown("A,B")] = Field(
        None, description="The column or columns of the new table's primary key."
    )
    foreign_key: Annotated[PerColumn[str], Shown("COLUMN=TABLE.COLUMN")] = Field(
        {}, description="Make a column of the new table refer to the key of another table."
    )

    def for_all_tables(self) -> str:
        """The one option that a whole database takes: `if_exists`."""
        SCOPE.refuse(self, WHOLE_DATABASE)
        return self.if_exists


class DialectOptions(Options):
    dialect: Literal[
        "postgresql", "postgres", "duckdb", "sqlite", "clickhouse", "mysql", "snowflake", "bigquery", "spark"
    ] = Field(description="The database to write SQL for, such as postgresql.")
