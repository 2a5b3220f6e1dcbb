"""Sums as a Parquet file: one row for each request, with its arrays as lists."""

from collections.abc import Mapping
from dataclasses import fields

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from liftline.common.files import flush
from liftline.stats.sums import Sums
from liftline.stats.triangle import Cells
from liftline.store.folder import DataFolder

_CELLS = [each.name for each in fields(Cells)]
_PRODUCTS = ("indptr", "indices", "data")
_SCHEMA = pa.schema(
    {
        "key": pa.string(),
        "labels": pa.list_(pa.string()),
        **dict.fromkeys(_CELLS, pa.list_(pa.int64())),
        "values": pa.list_(pa.list_(pa.float64())),
        "pairs": pa.list_(pa.list_(pa.int64())),
        "indptr": pa.list_(pa.list_(pa.int64())),
        "indices": pa.list_(pa.list_(pa.int64())),
        "data": pa.list_(pa.list_(pa.float64())),
    }
)


def write_sums(data: DataFolder, sums: Mapping[str, Sums]) -> str:
    rows = [
        {
            "key": key,
            "labels": list(each.labels),
            **{name: getattr(each.cells, name) for name in _CELLS},
            "values": list(each.values.T.copy()),
            "pairs": list(each.products),
            **{
                name: [getattr(matrix, name) for matrix in each.products.values()]
                for name in _PRODUCTS
            },
        }
        for key, each in sums.items()
    ]
    for row in rows:
        for name in ("indptr", "indices"):
            row[name] = [np.asarray(array, np.int64) for array in row[name]]
    file = data.new_file("sums")
    table = pa.Table.from_pylist(rows, _SCHEMA)
    pq.write_table(table, data.path / file, use_dictionary=False, write_statistics=False)
    flush(data.path / file)
    return file


def read_sums(data: DataFolder, file: str) -> dict[str, Sums]:
    from scipy.sparse import csr_array

    table, found = pq.ParquetFile(data.path / file).read(use_threads=False), {}
    for number in range(len(table)):
        row = {name: table[name][number] for name in table.column_names}
        cells = Cells(*(row[name].values.to_numpy() for name in _CELLS))
        values, indptr, indices, products = (
            [array.values.to_numpy() for array in row[name]] for name in ("values", *_PRODUCTS)
        )
        shape = (len(cells.arm),) * 2
        matrices = {
            (j, k): csr_array(tuple(parts), shape)
            for (j, k), *parts in zip(row["pairs"].as_py(), products, indices, indptr, strict=True)
        }
        labels = row["labels"].as_py()
        found[row["key"].as_py()] = Sums(labels, cells, np.column_stack(values), matrices)
    return found
