"""`_manifest.json`: which job a folder belongs to, and what its shards hold."""

import json
from base64 import b64decode, b64encode
from hashlib import sha256
from importlib.metadata import version
from typing import Any, Literal

import pyarrow as pa
from pydantic import BaseModel

from generator.sinks.layout import Layout
from generator.sinks.rows import Rows


class Shard(BaseModel):
    name: str
    rows: int
    size: int
    xxh3_64: str


class Manifest(BaseModel):
    """It holds no time or path, so that equal jobs on one source give equal folders."""

    manifest_version: Literal[1] = 1
    # A digest of all that decides the bytes. It comes early, so that the head of the file shows it.
    job_id: str
    written_by: str
    job: dict[str, Any]
    layout: Layout
    rows_fingerprint: str
    sorted_by: str | None
    columns: list[dict[str, Any]]
    arrow_schema: str
    # Empty until the job is finished.
    shards: list[Shard] = []

    def read_schema(self) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(b64decode(self.arrow_schema)))


def describe(rows: Rows, layout: Layout, job: dict[str, Any]) -> Manifest:
    """The manifest of a job not yet begun. `job` is kept for people to read, and is never compared."""
    written_by = f"hundredfold {version('hundredfold')}"
    identity = json.dumps([written_by, rows.fingerprint, layout.model_dump()])
    return Manifest(
        job_id=sha256(identity.encode()).hexdigest()[:32],
        written_by=written_by,
        job=job,
        layout=layout,
        rows_fingerprint=rows.fingerprint,
        sorted_by=rows.sorted_by,
        columns=[{"name": f.name, "type": str(f.type), "nullable": f.nullable} for f in rows.schema],
        arrow_schema=b64encode(rows.schema.serialize()).decode(),
    )
