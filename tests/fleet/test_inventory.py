import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonocue.errors import InputError
from sonocue.fleet.inventory import Listed, read_inventory

A, B = "ab" * 32, "0f" * 32
BOXES = [Listed("Room 2, east", "one.local", 8443, A), Listed("Écho", "10.0.0.7", 443, B)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def through_a_file(data, path=tmp_path_factory.mktemp("inventory") / "boxes.csv"):  # noqa: B008
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_inventory(path)

    return through_a_file


@settings(derandomize=True, database=None, deadline=None)
@given(
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from(["", "\ufeff", "Boxes, by name; 2027\n\n", "sep=;\n"]),
    order=st.permutations(range(4)),
    case=st.sampled_from([str.lower, str.upper, str.title]),
)
def test_it_reads_the_same_however_it_was_saved(read, separator, ending, above, order, case):
    rows = [
        [case(title) for title in ("name", "address ", "fingerprint", "notes")],
        ["Room 2, east", case("https://one.local/"), case(":".join(["ab"] * 32)), "two\nlines"],
        ["", "", " ", ""],
        ["Écho ", "10.0.0.7:443", f" {B[:32]} {B[32:]}", ""],
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=csv.QUOTE_ALL)
    writer.writerows([row[n] for n in order] for row in rows)
    assert read(above + text.getvalue()) == BOXES


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "lists no box"),
        (f"a,http://one,{A}", "line 2, 'http://one' is not an HTTPS address"),
        (f"a,one:99999,{A}", "not an HTTPS address"),
        (f"a,one,{A[:-1]}", "all 64 digits"),
        (f",one,{A}", "no name"),
        ("Second floor", "'Second floor' has no address"),
        (f"a,one,{A}\n\nb,ONE:8443,{B}", "line 4, its address is that of line 2"),
        (f"a,one,{A}\nb,two,{A}", "its fingerprint is that of line 2"),
        (f'"a,one,{A}\nb,two,{B}', "line 3"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(f"name,address,fingerprint\n{rows}")


@settings(derandomize=True, database=None, deadline=None)
@given(st.binary() | st.text(st.sampled_from('a1:/[].,;"\n\r\0')).map(str.encode))
def test_anything_else_is_refused_and_never_crashes(read, data):
    for above in (b"", b"name,address,fingerprint\n"):
        with pytest.raises(InputError):
            read(above + data)
