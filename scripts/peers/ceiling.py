"""pyarrow writing ready-made batches on all cores, with the settings and shard size of Hundredfold's sink."""

from itertools import cycle

import pyarrow.parquet as pq

from generator.fitting.opening import open_model
from generator.options.output import OutputOptions
from generator.options.rows import RowOptions
from generator.rows.table_generator import TableGenerator
from generator.sinks.formats.parquet.settings import choose_settings
from generator.sinks.sizing import lay_out
from generator.threads import in_order
from peers import arguments, timed

table, rows, out = arguments()
plan = TableGenerator(open_model(table, {}), RowOptions(rows=rows))
layout = lay_out(plan, OutputOptions(out=str(out)))
settings = choose_settings(plan, layout)
ready = [plan.batch(s.start, s.stop, True) for s in layout.batches(range(rows)[: 4 * layout.batch_rows])]
ready = [batch for batch in ready if len(batch) == len(ready[0])]


def write(shard: int) -> None:
    batches = zip(layout.batches(layout.rows_of(shard)), cycle(ready))
    with pq.ParquetWriter(out / layout.name(shard), ready[0].schema, **settings) as writer:
        for stretch, batch in batches:
            writer.write_batch(batch[: len(stretch)], row_group_size=len(stretch))


with timed():
    list(in_order(write, layout.shards))
