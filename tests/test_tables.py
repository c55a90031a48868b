import csv
import io
import json

import datasets
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyhead import PolyheadError
from polyhead.data import sources, writing
from polyhead.data.fields import MAX_CHARACTERS, Columns
from polyhead.tasks.classification.codec import LABEL, TEXT

ROWS = [
    {"id": "007", "text": "NA", "label": "neutral"},
    {"id": "1.10", "text": "null", "label": "neutral"},
    {"id": "3", "text": 'Café crème, très "bon"; déjà là\nsecond line', "label": "positive"},
]


def read(path, mapping=None, fields=(TEXT, LABEL), sheet=None):
    return [row.given for row in sources.read_all(str(path), Columns(fields, mapping or {}), sheet)]


def delimited(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([list(rows[0]), *(row.values() for row in rows)])
    return text.getvalue()


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("above", ["", "Survey, March; final\r\n\r\n"])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, separator, encoding, above):
    text = above + delimited(ROWS, separator) + f"\r\n{separator * 2}\r\n"
    assert read(saved(tmp_path, "DATA.CSV", text, encoding)) == ROWS


def test_other_formats_give_the_same_rows(tmp_path):
    datasets.Dataset.from_list(ROWS).to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == ROWS
    assert read(saved(tmp_path, "a.jsonl", "\n\n".join(map(json.dumps, ROWS)))) == ROWS
    assert read(saved(tmp_path, "a.json", json.dumps(ROWS, indent=2))) == ROWS
    grid = [["Survey"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)]
    assert read(workbook(tmp_path / "a.xlsx", notes=[["read me"]], data=grid)) == ROWS


def test_two_fitting_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", one=[["text", "label"], ["a", 1]], two=[["text", "label"], ["b", 2]])
    with pytest.raises(PolyheadError, match=r"data\.sheet=NAME"):
        read(path)
    assert read(path, sheet="two") == [{"text": "b", "label": 2}]


def test_an_unmatched_quote_in_a_tsv_loses_no_row(tmp_path):
    texts = ['"opens here', "plain", 'closes here"', '"Hi" she said']
    path = saved(tmp_path, "a.tsv", "label\ttext\n" + "".join(f"x\t{text}\n" for text in texts))
    assert [row["text"] for row in read(path)] == texts


def test_utf8_that_starts_with_much_ascii_is_still_utf8(tmp_path):
    path = saved(tmp_path, "a.csv", "text,label\n" + "plain words here,x\n" * 70_000 + "café 🎉,x\n")
    assert read(path)[-1]["text"] == "café 🎉"


def test_a_single_column_keeps_its_commas(tmp_path):
    path = saved(tmp_path, "a.csv", 'text\nwell, fine\n"a, b"\n')
    assert read(path, fields=[TEXT]) == [{"text": "well, fine"}, {"text": "a, b"}]


def test_lines_of_text_are_not_mistaken_for_a_header(tmp_path):
    lines = ["first, line", "call, text, or write", "", "text", "last"]
    assert [row["text"] for row in read(saved(tmp_path, "a.txt", "\n".join(lines)), fields=[TEXT])] == lines


def test_columns_are_mapped_in_any_case(tmp_path):
    path = saved(tmp_path, "a.csv", " Tweet Body ,LABEL\nhi,x\n")
    [row] = sources.read(str(path), Columns([TEXT, LABEL], {"text": "tweet body"}))
    assert row.record == {"text": "hi", "label": "x"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\nhi,x\nho,\n", "a.csv: row 3: column 'label': the cell is empty"),
        ("a.csv", "text,label\nhi, there,x\n", "a.csv: row 2: 3 cells under a header of 2"),
        ("a.csv", 'text,label\nhi,x\n"open,x\nho,y\n', "row 3: a cell starts with a quotation mark"),
        ("a.tsv", 'label\ttext\nx\t"open\nx\tshut"\nshort\n', "row 2: a quotation mark opens a cell"),
        ("a.csv", "tweet,label\nhi,x\n", "no column 'text' among 'tweet', 'label'.*data.columns.text"),
        ("a.csv", "text,Text,label\na,b,x\n", "could each be the text"),
        ("a.csv", "text,label\n", "there are no rows"),
        ("a.csv", "", "there are no rows"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text"\n', "row 2: not valid JSON"),
        ("a.jsonl", '{"text": ["a"], "label": 1}', "row 1: column 'text': expected text, found a list"),
        ("a.xlsx", "text,label", "not a readable workbook"),
        ("a.parquet", "text,label", "not a readable Parquet file"),
        ("a.pdf", "text,label", "cannot tell the format"),
        pytest.param("a.csv", f"text,label\n{'a' * (MAX_CHARACTERS + 1)},x", "row 2.*the limit is", id="huge"),
    ],
)
def test_a_bad_file_names_the_place_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(PolyheadError, match=message):
        read(saved(tmp_path, name, content))


def test_a_hub_data_set_gives_label_names(tmp_path):
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=["no", "yes"]))
    dataset = datasets.Dataset.from_dict({"text": ["a", "b"], "label": [1, 0]}, features)
    dataset.to_parquet(tmp_path / "train.parquet")
    assert read(f"hub:{tmp_path}:train") == [{"text": "a", "label": "yes"}, {"text": "b", "label": "no"}]


CELLS = st.text(st.sampled_from("ab é🎉,;\t|\"'\n\\#"), max_size=12)


@given(st.lists(CELLS, min_size=1, max_size=8), st.sampled_from(",;|\t"))
def test_any_properly_quoted_table_reads_back(tmp_path_factory, texts, separator):
    if separator == "\t":  # a cell with both a tab and a line break cannot be told from two unquoted rows
        texts = [text.replace("\t", "") if "\n" in text else text for text in texts]
    rows = [{"text": text, "label": "x"} for text in texts]
    assert read(saved(tmp_path_factory.mktemp("t"), "a.csv", delimited(rows, separator))) == rows


def test_written_text_never_becomes_a_formula(tmp_path):
    texts = ["=1+1", "@ana hi", "+cmd", " -x", "-3.5", "plain"]
    writing.write_file(tmp_path / "a.csv", ({"text": text, "prediction": {"label": "x"}} for text in texts))
    written = [row["text"] for row in read(tmp_path / "a.csv", fields=[TEXT])]
    assert written == ["'=1+1", "'@ana hi", "'+cmd", "' -x", "-3.5", "plain"]
