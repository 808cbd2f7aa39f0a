"""Writing shards on a Dask cluster. Workers rebuild the tables from the model, and write to the folder."""

import logging
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any

from generator.errors import HundredfoldError
from generator.job.paths import anchored
from generator.job.shards import FolderRun
from generator.passwords import without_logins
from generator.sinks.folder import Folder
from generator.sinks.formats import Advance
from generator.sinks.manifest import Manifest, describe
from generator.sinks.rows import Rows
from generator.sinks.shards import ShardWriter

log = logging.getLogger(__name__)

#: Makes the job's tables again, on a worker. It must pickle.
Rebuild = Callable[[], Mapping[str, Rows]]

_CONNECT_SECONDS = 10
_WATCH_SECONDS = 2
_building = Lock()


# No repr: Dask logs the arguments of a failed task, and a URL may hold a password.
@dataclass(repr=False)
class _Order:
    """All that a worker needs. Dask keeps one copy on each worker for as long as the job runs."""

    rebuild: Rebuild
    #: Each table's folder and manifest.
    targets: dict[str, tuple[str, Manifest]]
    tables: Mapping[str, Rows] | None = None
    writers: dict[str, ShardWriter] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(_Order(self.rebuild, self.targets))

    def arrive(self) -> "_Order":
        return self

    def write(self, table: str, shard: int) -> int:
        with _building:
            if table not in self.writers:
                self.writers[table] = self._build(table)
        self.writers[table].write(shard)
        return len(self.writers[table].layout.rows_of(shard))

    def _build(self, table: str) -> ShardWriter:
        self.tables = self.tables or self.rebuild()
        rows, (out, manifest) = self.tables[table], self.targets[table]
        if describe(rows, manifest.layout, {}).job_id != manifest.job_id:
            raise HundredfoldError(
                f"A worker would make other rows than this machine. Install {manifest.written_by} "
                "on every worker, and give them all the same referenced tables."
            )
        return ShardWriter(rows, manifest.layout, Folder(out), manifest.job_id)


def write_on_cluster(
    rebuild: Rebuild, runs: Mapping[str, FolderRun], scheduler: str, advance: Advance
) -> None:
    try:
        import dask
        import distributed
    except ImportError:
        raise HundredfoldError(
            '--scheduler needs Dask. Install it with: pip install "dask[distributed]"'
        ) from None

    order = _Order(rebuild, {name: (anchored(run.out, Path()), run.manifest) for name, run in runs.items()})
    address, release = without_logins(scheduler), next(iter(runs.values())).manifest.written_by
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise HundredfoldError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` prints."
        ) from None
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
        # A task and not scattered data, so that the scheduler can send it again if workers die.
        sent = client.submit(_Order.arrive, order, pure=False)
        try:
            shards = [(name, shard) for name, run in runs.items() for shard in run.missing.values()]
            tasks = [client.submit(_Order.write, sent, *shard, pure=False) for shard in shards]
            for done in _finished(client, tasks, address):
                advance(done.result())
        except (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            raise HundredfoldError(
                f"The cluster at {address} gave the job up ({type(error).__name__}). Look at its logs, "
                "and run the same command again: finished shards are kept."
            ) from None
        except (ImportError, RuntimeError) as error:
            raise HundredfoldError(
                f"The cluster at {address} can't run the job: {error} Install {release} and the "
                "same Dask on the scheduler and every worker."
            ) from None


def _finished(client: Any, tasks: list[Any], address: str) -> Iterator[Any]:
    """The tasks as they end. Each time that the cluster is left without workers, the user is told."""
    ended: SimpleQueue[Any] = SimpleQueue()
    for task in tasks:
        task.add_done_callback(ended.put)
    left, had_workers = len(tasks), True
    while left:
        try:
            task = ended.get(timeout=_WATCH_SECONDS)
        except Empty:
            # If the scheduler is gone, the tasks will say so.
            with suppress(OSError):
                has_workers = bool(client.nthreads())
                if had_workers and not has_workers:
                    log.warning(f"The cluster has no workers. Waiting for one: dask worker {address}")
                had_workers = has_workers
        else:
            left, had_workers = left - 1, True
            yield task
