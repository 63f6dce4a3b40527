import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.core.settings import FilePath, Settings, parse
from bench.core.yamlfile import MAX_BYTES, parse_yaml, read_document


class Part(Settings):
    size: float | list[float] = 0
    file: FilePath | None = None


class Whole(Settings):
    name: str
    parts: tuple[Part, ...] = ()


def read(tmp_path, text):
    (path := tmp_path / "a.yaml").write_text(text)
    document = read_document(path)
    with document.locating_errors():
        return parse(Whole, document.data, tmp_path)


def test_it_is_yaml_1_2_with_paths_relative_to_the_file(tmp_path):
    whole = read(tmp_path, "name: no\nparts: [{size: 5e-3, file: sub/../b.csv}]")
    assert (whole.name, whole.parts[0].size, whole.parts[0].file) == ("no", 0.005, tmp_path / "b.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "name: a\nparts:\n  - size: 1\n  - Sise: 2",
            "a.yaml:4: parts.1.Sise: unknown key 'Sise'; did you mean 'size'?",
        ),
        (
            "name: a\nparts:\n  - size:\n      - 1\n      - big",
            "a.yaml:5: parts.0.size.1: input should be a valid number",
        ),
        ("name: a\nparts:\n  - size: .nan", "a.yaml:3: parts.0.size: input should be a finite number"),
        ("name: a\n[b]: 1", "a.yaml:1: ('b',): unknown key"),
        ("parts: []", "a.yaml:1: the key 'name' is required"),
        ("name: a\nname: b", "a.yaml:2: not valid YAML"),
        ("name: a\nparts:\n\t- size: 1", "a.yaml:3: not valid YAML"),
        ("name: !!python/object/apply:os.getcwd []", "a.yaml:1: not valid YAML"),
        ("# nothing", "a.yaml: the file is empty"),
        ("- name: a", "a.yaml: expected lines"),
    ],
)
def test_a_mistake_has_a_place_and_a_cause(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        read(tmp_path, text)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
        "name: &a [*a]",
        "name: " + "[" * 5000 + "]" * 5000,
        "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(2000)),
        "#" * (MAX_BYTES + 1),
    ],
    ids=["multiplying aliases", "a cycle", "nesting", "nesting by aliases", "size"],
)
def test_limits(tmp_path, text):
    with pytest.raises(InputError, match="limit"):
        read(tmp_path, text)


PIECES = [
    *"[]{}:,-?|>'\"#%@\n\t 1a",
    ": ",
    "&a ",
    "*a ",
    "<<: ",
    "!!int ",
    "!!set ",
    "!!omap ",
    "2020-13-45",
    "---\n",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_parsed_or_refused(text):
    try:
        parse_yaml(text, "here")
    except InputError as error:
        assert str(error).startswith("here")
