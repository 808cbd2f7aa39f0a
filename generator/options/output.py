"""Options that say where rows go, and in what form."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from generator.options.applicability import FORMAT
from generator.options.base import Count, Options, Place, Shown

STANDARD_OUTPUT = "-"
# A folder of Parquet under such a name is a mistake.
_OTHER_FILE = re.compile(r"(?i)\.([ct]sv|jsonl?|xlsx?|arrow|feather)(\.(gz|zst))?$")

FormatName = Literal["parquet", "csv", "arrow"]
CompressionName = Literal["none", "snappy", "zstd", "gzip", "lz4"]
# Each format's default comes first.
COMPRESSIONS: dict[FormatName, tuple[CompressionName, ...]] = {
    "parquet": ("snappy", "zstd", "gzip", "lz4", "none"),
    "csv": ("none", "gzip", "zstd"),
    "arrow": ("none", "lz4", "zstd"),
}


class OutputOptions(Options):
    out: Annotated[Place, Shown("DIR")] = Field(
        description="A folder (local, s3://, gs://, ...), a database URL, or - for standard output."
    )
    format: Annotated[FormatName | None, Shown("NAME")] = Field(
        None, description="parquet, csv or arrow. Default: parquet, or csv on standard output."
    )
    compression: Annotated[CompressionName | None, Shown("NAME")] = Field(
        None, description="none, snappy, zstd, gzip or lz4. Default: snappy for Parquet, otherwise none."
    )
    shard_rows: Annotated[Count | None, Shown("N")] = Field(
        None, description="Rows per file. Default: by the number and width of the rows, 10M at most."
    )
    row_group_rows: Annotated[Count | None, Shown("N")] = Field(
        None, description="Rows per Parquet row group or Arrow batch. Default: by the width of the rows."
    )
    overwrite: bool = Field(False, description="Replace the output of another job in the folder.")
    parts: Annotated[Count | None, Shown("N")] = Field(
        None, description="Split the job into N parts, which may run on different machines."
    )
    part: Annotated[Count | None, Shown("I")] = Field(None, description="The part to write, from 1 to N.")
    scheduler: Annotated[str | None, Shown("ADDRESS")] = Field(
        None, description="Write the shards on a Dask cluster, such as tcp://10.0.0.5:8786."
    )

    @property
    def chosen_format(self) -> FormatName:
        return self.format or ("csv" if self.out == STANDARD_OUTPUT else "parquet")

    @property
    def chosen_compression(self) -> CompressionName:
        return self.compression or COMPRESSIONS[self.chosen_format][0]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if (self.parts is None) != (self.part is None):
            raise ValueError("Give --parts N and --part I together.")
        if self.part and self.parts and self.part > self.parts:
            raise ValueError(f"There is no part {self.part}. Give a --part from 1 to {self.parts}.")
        return self

    @model_validator(mode="after")
    def _format_agrees(self) -> Self:
        if self.out == STANDARD_OUTPUT and self.format == "parquet":
            raise ValueError("Standard output carries csv or arrow. For Parquet, give --out a folder.")
        if self.format is None and (ending := _OTHER_FILE.search(self.out)):
            wanted = "arrow" if ending[1].lower() in ("arrow", "feather") else "csv"
            raise ValueError(
                "The option out names a folder, and the default format is Parquet. "
                f"For a folder of {wanted} files add --format {wanted}; "
                f"for one file write `--format {wanted} --out - > FILE.{wanted}`."
            )
        if self.chosen_compression not in (allowed := COMPRESSIONS[self.chosen_format]):
            raise ValueError(
                f"The format {self.chosen_format} has no {self.compression} compression. "
                f"Choose from: {', '.join(allowed)}."
            )
        FORMAT.refuse(self, self.chosen_format)
        return self
