import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers import MISSING
from hifrelay.train.fitting import Recipe, train_model
from hifrelay.train.tables import encode_rows, is_table, read_table

CLEAN = "amps,surface,label\n1.5,wet,arc\n,dry,quiet\n-2.25,,arc\n1200.5,dry,quiet\n"
ARFF = """% a comment
@RELATION 'two words'
@attribute amps REAL
@Attribute 'surface' { dry , 'wet' } % another
@attribute label string

@DATA
1.5, wet, "arc"
?,dry,quiet
{0 -2.25, 1 ?, 2 arc}
{0 1200.5, 2 quiet}
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (CLEAN, "table.csv"),
        (ARFF, "table.ARFF"),
        (CLEAN.replace(",", ";").replace(".", ","), "table.csv"),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n\r\n"), "table.tsv"),
        ("\ufeffBench run 4,,\n\n" + CLEAN, "table.csv"),
        (CLEAN.replace("1200.5,dry,quiet", '"1,200.5", DRY ,Quiet'), "table.csv"),
        (
            ",amps,surface,label\n0,1.5,wet,arc\n1,NA,dry,quiet\n2,-2.25,?,arc\n3,1200.5,dry,quiet\n",
            "table.csv",
        ),
        ("Class,amps,surface\narc,1.5,wet\nquiet,,dry\narc,-2.25\n,7,wet\nquiet,1200.5,dry\n", "table.csv"),
    ],
)
def test_one_table_saved_in_many_ways(saved, text, name):
    path = saved(text, name)
    table = read_table(path)
    amps, surface = table.columns
    assert is_table(path)
    assert (amps.name, amps.levels, surface.name, surface.levels) == ("amps", (), "surface", ("dry", "wet"))
    np.testing.assert_array_equal(amps.values, [1.5, np.nan, -2.25, 1200.5])
    np.testing.assert_array_equal(surface.values, [1, 0, np.nan, 0])
    assert (table.classes, table.y.tolist()) == (("arc", "quiet"), [0, 1, 0, 1])


def test_a_list_of_recordings_is_not_a_table(saved):
    assert not is_table(saved("path,label\na.cfg,hif\n"))


def test_no_header_loses_no_row(saved):
    table = read_table(saved("5.1,3.5,a\n4.9,3.0,b\n4.7,3.2,a\n"))
    assert (len(table), table.columns[0].name, table.columns[0].values[0]) == (3, "column 1", 5.1)


def test_a_few_numbers_beside_a_word_are_categories(saved):
    table = read_table(saved("doors,kind\n2,a\n4,b\n5more,a\n3,b\n"))
    assert table.columns[0].levels == ("2", "3", "4", "5more")
    assert table.notes == ("the label is the last column, 'kind'; --label names another",)


def test_label_and_group_columns(saved):
    path = saved("kind,x,y,group\n10,1.5,2,p\n2,2.5,3,q\n10,3.5,4,p\n2,1.0,3,\n")
    for label in ("KIND", "1"):
        table = read_table(path, label)
        assert (table.classes, table.y.tolist()) == (("2", "10"), [1, 0, 1, 0])
        assert [column.name for column in table.columns] == ["x", "y"]
    assert table.groups.tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("", "t.csv", "is empty"),
        ("a,label\n", "t.csv", "no rows"),
        ("label\nx\ny\n", "t.csv", "no feature column"),
        ("a,A,label\n1,2,x\n", "t.csv", "two columns are named 'A'"),
        ("a,b\n1,0.5\n2,0.7\n", "t.csv", "b: holds measurements"),
        ("a,label\n1.5,x\n2.5,y\n3.S,x\n", "t.csv", "line 4: a: '3.S' is not a plain number"),
        ("a,label\n(1.5),x\n(2.5),y\n3.5,x\n", "t.csv", "line 2: a: .* is not a plain number"),
        ("a,label\n" + "".join(f"{amps} kA,x\n" for amps in range(12)), "t.csv", "line 2: a: '0 kA' is not"),
        ("a,label\n1,x\ninf,y\n", "t.csv", "line 3: a: is infinite"),
        ("a,label\n1,x\n2,y\n1,y\n3,4,x\n", "t.csv", "line 5: has 3 cells"),
        ("a,class,label\n1,x,y\n", "t.csv", "may be the label"),
        (CLEAN, "t.arff", "line 1: expected @attribute"),
        (ARFF.replace("?,dry", "?,damp"), "t.arff", "line 9: surface: 'damp' is not one of"),
        (ARFF.replace("?,dry,", "?,"), "t.arff", "line 9: has 2 values for 3"),
        (ARFF.replace("?,dry,quiet", "?,dry,quiet,{2}"), "t.arff", "line 9: row weights"),
        (ARFF.replace("REAL", "date"), "t.arff", "line 3: amps: must be numeric"),
        (ARFF.replace("{0 1200.5", "{7 1200.5"), "t.arff", "line 11: '7' is not the index"),
    ],
)
def test_a_bad_table_gets_one_line(saved, text, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_table(saved(text, name))


@given(st.lists(st.text("a?,% {}'\"\\\n\r\té", min_size=1, max_size=8), min_size=1, max_size=4, unique=True))
def test_arff_quoting_round_trips(tmp_path_factory, levels):
    escapes = {ord("\\"): r"\\", ord("'"): r"\'", ord("\n"): r"\n", ord("\r"): r"\r"}
    quoted = [f"'{level.translate(escapes)}'" for level in levels]
    path = tmp_path_factory.mktemp("arff") / "t.arff"
    rows = "".join(f"1,{each}\n" for each in quoted)
    path.write_bytes(f"@attribute x real\n@attribute c {{{','.join(quoted)}}}\n@data\n{rows}".encode())
    table = read_table(path)
    assert (table.classes, table.y.tolist()) == (tuple(levels), list(range(len(levels))))


def test_public_tables_read_as_scipy_reads_them(public_data):
    from scipy.io.arff import loadarff

    for name in ("diabetes", "ionosphere", "labor"):
        path = public_data / "arff" / f"{name}.arff"
        numeric = [column for column in read_table(path).columns if not column.levels]
        expected = loadarff(path)[0]
        assert len(numeric) >= 8
        for column in numeric:
            np.testing.assert_array_equal(column.values, expected[column.name])


def test_rows_are_matched_to_the_model_by_name(saved):
    model = train_model(read_table(saved(CLEAN)))
    other = read_table(saved("Surface,extra,AMPS\nWET,1,0.000002\nsand,2,\n,3,-1e99\n"), labelled=False)
    assert model.features[0].scale == 1e-6
    assert encode_rows(other, model).tolist() == [[2, 1], [MISSING, -1], [3 - 2**31, MISSING]]
    with pytest.raises(InputError, match="no feature column 'surface'"):
        encode_rows(read_table(saved("amps,label\n1,arc\n")), model)
    with pytest.raises(InputError, match="amps: holds words such as 'low'"):
        encode_rows(read_table(saved("amps,surface,label\nlow,wet,arc\n")), model)


@pytest.mark.parametrize(("unit", "outlier"), [(1e-200, 1e-199), (1e200, 1e201), (1e-6, 1e30)])
def test_scaling_keeps_tiny_and_huge_values_apart(saved, unit, outlier):
    rows = "".join(f"{(1 + row / 200) * unit!r},{'ab'[row >= 100]}\n" for row in range(200))
    table = read_table(saved(f"x,label\n{rows}{outlier!r},b\n"))
    encoded = encode_rows(table, train_model(table, Recipe("part-raw")))
    assert (np.diff(encoded[:, 0].astype(np.int64)) > 0).all()
