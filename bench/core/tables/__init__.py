"""CSV files and workbooks: `records` finds the rows, `layout` the header and `cells` the numbers."""

from bench.core.tables.reading import Cells, Table, name_key, read_blocks, read_table
from bench.core.tables.writing import write_table

__all__ = ["Cells", "Table", "name_key", "read_blocks", "read_table", "write_table"]
