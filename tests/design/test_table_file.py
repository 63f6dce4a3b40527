import pytest

from bench.design.table_file import read_alternatives


@pytest.mark.parametrize(
    ("text", "remarks"),
    [
        ("arm,reach,mass\nshort,1,5\nlong,2,9\n", []),
        ("reach,variant,mass\n1,short,5\n2,long,9\n", []),
        ("reach,mass,variant\n1,5,short\n2,9,long\n", []),
        ("ID,variant,reach,mass\n17,short,1,5\n23,long,2,9\n", ["ID"]),
        (",variant,reach,mass\n0,short,1,5\n1,long,2,9\n", ["the unnamed first column"]),
        ("maker,variant,reach,mass\nacme,short,1,5\nacme,long,2,9\n", ["maker"]),
        ("notes,reach,mass,Name\nnew,1,5,short\nold,2,9,long\n", ["notes"]),
    ],
)
def test_the_names_may_stand_in_any_text_column(tmp_path, text, remarks):
    (tmp_path / "arms.csv").write_text(text)
    table = read_alternatives(tmp_path / "arms.csv")
    assert (table.names, table.columns, table.remarks) == (["short", "long"], ["reach", "mass"], remarks)
    assert table.values.tolist() == [[1, 5], [2, 9]]
