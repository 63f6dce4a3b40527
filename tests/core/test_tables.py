import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.core.tables import read_blocks, read_table, records, write_table

NAMES = ["Arm A", "Arm B", "Arm C"]
VALUES = [[1.5, -20.0], [2.25, 30.0], [0.125, 1234.5]]
CLEAN = "name,reach,mass\nArm A,1.5,-20\nArm B,2.25,30\nArm C,0.125,1234.5\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234,5", "1.234,5"),
    "thousands spaces": GERMAN.replace("1234,5", "1\u00a0234,5"),
    "full-width digits": CLEAN.replace("2.25", "２．２５"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "title": "Our arms, 2024;;\n;;\n" + GERMAN + ";;\n;;\n",
    "comments": "# Exported: 2024-01-31\n# Rate,100\nsep=,\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "group row": "Details,Values,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n  \n"),
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "letter case": CLEAN.replace("name,reach,mass", "Name ,REACH,Mass"),
    "minus sign": CLEAN.replace("-", "−"),
    "total": CLEAN + "Total,3.875,1244.5\n",
}


def saved(tmp_path, text):
    path = tmp_path / "arms.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, form):
    table = read_table(saved(tmp_path, SAVED_AS[form]))
    assert len(table.header) == 3
    assert table.text("name") == NAMES
    assert table.numbers(["reach", "mass"]).tolist() == VALUES


def test_a_workbook_is_read_from_the_sheet_that_holds_the_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in [
        ["Title"],
        [],
        ["name", "reach", "mass"],
        *([n, *v] for n, v in zip(NAMES, VALUES, strict=True)),
    ]:
        sheet.append([None, *row])
    book.save(tmp_path / "arms.XLSX")
    table = read_table(tmp_path / "arms.XLSX")
    assert (table.text(0), table.numbers([1, 2]).tolist()) == (NAMES, VALUES)
    assert table.where(1, "mass").endswith("(cell D5)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2.25", ""), r"arms.csv:3, column 'reach' \(cell B3\): the cell is empty"),
        (CLEAN.replace("1.5", "about 1.5"), r"cell B2\): 'about 1.5' is not a finite number"),
        (CLEAN.replace("1.5,-20", "n/a,n/a"), r"cell B2\): 'n/a'"),
        (CLEAN.replace("30", "NaN"), r"cell C3\): 'NaN'"),
        (CLEAN.replace("30", "3_0"), r"cell C3\): '3_0'"),
        (CLEAN.replace("30", '"3,000"'), r"cell C3\): '3,000' may be a decimal"),
        (GERMAN.replace("30", "3.000"), r"cell C3\): '3.000' may be a decimal"),
        (CLEAN.replace("2.25", "2,25"), "arms.csv:3: the row has 4 cells"),
        (
            CLEAN.replace("mass", "weight"),
            "no column named 'mass'; the columns are 'name', 'reach', 'weight'",
        ),
        (CLEAN.partition("\n")[2], "no header"),
        ("name,reach,mass\n", "no data rows"),
        ("\n \n", "empty"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("x" * (records.MAX_LINE + 1), "longer than"),
    ],
    ids=range(14),
)
def test_what_cannot_be_read_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, text)).numbers(["reach", "mass"])


def test_years_can_name_columns_and_numbers_can_name_rows(tmp_path):
    table = read_table(saved(tmp_path, "arm,2023,2024\n1,5,6\n2,7,8\n"))
    assert (table.header, table.text(0)) == (("arm", "2023", "2024"), ["1", "2"])


def test_quotes_hold_line_breaks_but_an_inch_mark_opens_nothing(tmp_path):
    table = read_table(saved(tmp_path, 'name,a\n"two\nlines",1\n12" arm,2\n14" arm,3\n'))
    assert table.text(0) == ["two\nlines", '12" arm', '14" arm']
    assert table.lines.tolist() == [2, 4, 5]


def test_blocks_cover_a_large_headerless_file(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_BLOCK", 5000)
    monkeypatch.setattr(records, "_FIRST_BLOCK", 5000)
    values = np.random.default_rng(0).normal(size=(1000, 4))
    np.savetxt(tmp_path / "log.txt", values)
    blocks = list(read_blocks(tmp_path / "log.txt"))
    assert len(blocks) > 10
    assert [line for block in blocks for line in block.lines] == list(range(1, 1001))
    np.testing.assert_array_equal(np.vstack([block.numbers(range(4)) for block in blocks]), values)


def test_a_broken_workbook_is_refused(tmp_path):
    (tmp_path / "arms.xlsx").write_text(CLEAN)
    with pytest.raises(InputError, match="not a readable"):
        read_table(tmp_path / "arms.xlsx")


def test_written_text_never_becomes_a_formula(tmp_path):
    rows = [["=1+1", np.float64(-1.5), None], ["<b>", 2, np.nan]]
    for name in ("out.csv", "out.xlsx"):
        write_table(tmp_path / name, ["@name", "a", "b"], rows)
    assert (tmp_path / "out.csv").read_text() == "'@name,a,b\n'=1+1,-1.5,\n<b>,2,\n"
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["B2"].value) == ("=1+1", "s", -1.5)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text('ab1.,;"\t\n\r -e#\0', max_size=60))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    try:
        table = read_table(saved(tmp_path_factory.getbasetemp(), text), need_header=False)
        columns = range(len(table.layout.columns))
        assert all(len(table.text(column)) == len(table) for column in columns)
        assert np.isfinite(table.numbers(columns)).all()
    except InputError as error:
        assert "arms.csv" in str(error)
