"""Changing cells of a Parquet file, which keeps its schema, metadata, compression and size of row groups."""

import io
from collections import defaultdict
from typing import Any

import pandas as pd
import pyarrow as pa

from ls_tempura.errors import TempuraError
from ls_tempura.exports.editors import Changes


def edit(content: bytes, table: pd.DataFrame, changes: Changes) -> bytes:
    from pyarrow import parquet

    file, written = parquet.ParquetFile(io.BytesIO(content)), io.BytesIO()
    data, group = file.read(), file.metadata.row_group(0)
    columns: dict[str, dict[int, Any]] = defaultdict(dict)
    for (row, column), value in changes.items():
        columns[table.columns[column]][row] = value
    for name, new in columns.items():
        field = data.schema.field(name)
        try:
            data = data.set_column(data.column_names.index(name), field, _changed(data[name], new))
        except (pa.ArrowException, OverflowError) as error:
            raise TempuraError(f"Column {name!r} holds {field.type}, which a fix is not. Export as CSV.") from error
    parquet.write_table(
        data,
        written,
        row_group_size=max(group.num_rows, 1),
        compression=group.column(0).compression.replace("UNCOMPRESSED", "NONE").removesuffix("_RAW"),
        use_deprecated_int96_timestamps=any(column.physical_type == "INT96" for column in file.schema),
    )
    return written.getvalue()


def _changed(column: pa.ChunkedArray, new: dict[int, Any]) -> pa.Array:
    values = [new.get(row, value) for row, value in enumerate(column.to_pylist())]
    if not pa.types.is_dictionary(column.type):
        return pa.array(values, column.type)
    categories = column.combine_chunks().dictionary.to_pylist()  # they keep their order, even those that no row has
    return pa.array(categories + values, column.type)[len(categories) :]
