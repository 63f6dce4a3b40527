"""CSV files and workbooks: `records` finds the rows, `layout` the header and `parsing` the numbers."""

from bench.core.tables.reading import Table, read_blocks, read_table
from bench.core.tables.table import BaseTable, Cells, name_key
from bench.core.tables.writing import write_table

__all__ = ["BaseTable", "Cells", "Table", "name_key", "read_blocks", "read_table", "write_table"]
