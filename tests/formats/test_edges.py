import bz2
import gzip
import io
import lzma
import os
import zipfile

import pytest

from sbmcd.config.reading import ReadOptions
from sbmcd.errors import InputError
from sbmcd.formats import source
from sbmcd.workflows.load import load_graph

WEIGHTED = {("ann", "bob"): 1.5, ("ann", "cy"): 2, ("bob", "cy"): 1250.25}
PLAIN = dict.fromkeys(WEIGHTED, 1)
NUMBERED = {("1", "2"): 1, ("1", "3"): 1, ("2", "3"): 1, ("3", "10"): 1}
CLEAN = "source,target,weight\nann,bob,1.5\nann,cy,2\nbob,cy,1250.25\n"
BODY = CLEAN.partition("\n")[2]

SAME_AS_CLEAN = {
    "clean": CLEAN,
    "no header": BODY,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r").rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , "),
    "aligned": "  ann   bob\t 1.5 \nann\tcy 2\n bob cy    1250.25",
    "aligned by tabs": "ann\tbob\t1.5\nann\tcy\t\t2\nbob\tcy\t\t1250.25\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": BODY.replace(",", " ").replace(".", ","),
    "thousands": 'from,to,weight\nann,bob,1.5\nann,cy,2\nbob,cy,"1,250.25"\n',
    "thousands points": "from;to;weight\nann;bob;1,5\nann;cy;2\nbob;cy;1.250,25\n",
    "thousands spaces": "from;to;weight\nann;bob;1,5\nann;cy;+2e0\nbob;cy;1\u202f250,25\n",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Ties in spring,,\n,,\n" + CLEAN,
    "title without a header": "Ties in spring\n" + BODY,
    "title above spaces": "Ties found in spring\n\n" + CLEAN.replace(",", " "),
    "title with commas": "Ties, spring\nExported:;2025\n" + CLEAN.replace(",", ";"),
    "group names": "People,,Values\n" + CLEAN,
    "comments": '# made, by, hand\n% a "note\n' + CLEAN + "# the, very, end\n",
    "commented header": "# source target weight\n" + BODY.replace(",", " "),
    "commented-out edge": CLEAN + "#ann,di,1\n",
    "comment that fits": "#three plain words\n" + BODY.replace(",", " "),
    "export details": "Exported,2025-01-01,noon\nOwner,me\n\n" + CLEAN,
    "many titles": "Report\nSpring\nDraft\nBy me\nPage one\nlender,borrower,weight\n" + BODY,
    "Markdown": "| from | to | weight |\n|---|:--|--:|\n"
    + "".join(f"|{line.replace(',', '|')}|\n" for line in BODY.split()),
    "empty first column": "".join(f",{line}\n" for line in BODY.split()),
    "code fence": f"```csv\n{CLEAN}```\n",
    "blank rows": "\n" + CLEAN.replace("\n", "\n  \n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators, no header": BODY.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("bob,cy", "source,target,weight\nbob,cy"),
    "reordered": "WEIGHT,Target,Source\n1.5,bob,ann\n2,cy,ann\n1250.25,cy,bob\n",
    "unfamiliar": "lender,borrower,Weight\n" + BODY,
    "pandas": ",a,b,weight\n0,ann,bob,1.5\n1,ann,cy,2\n2,bob,cy,1250.25\n",
    "numbered rows": "#,source,target,weight\n0,ann,bob,1.5\n1,ann,cy,2\n2,bob,cy,1250.25\n",
    "R": '"from" "to" "weight"\n"1" "ann" "bob" 1.5\n"2" "ann" "cy" 2\n"3" "bob" "cy" 1250.25\n',
    "R, unfamiliar": "p\tq\tweight\n1\tann\tbob\t1.5\n2\tann\tcy\t2\n3\tbob\tcy\t1250.25\n",
    "Gephi": "Source,Target,Type,Id,Label,Weight\nann,bob,Undirected,0,,1.5\n"
    "ann,cy,Undirected,1,,2\nbob,cy,Undirected,2,,1250.25\n",
    "NetworkX": "ann bob {'weight': 1.5, 'note': \"it's old\"} \nann cy {'weight': np.int64(2)}\n"
    "bob cy {'kind': 'a, b', 'weight': 1250.25}\n",
    "matrix": ",ann,bob,cy\ncy,2,1250.25,\nann,,1.5,2\nbob,1.5,,1250.25\n",
    "matrix, named corner": "id,ann,bob,cy\nann,0,1.5,2\nbob,0,0,1250.25\ncy,0,0,0\n",
    "matrix, unnamed rows": "ann,bob,cy\n0,1.5,2\n1.5,0,1250.25\n2,1250.25,0\n",
}


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_ways_to_save_one_graph(files, text):
    assert files.edges(text) == WEIGHTED


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n1 3\n2 3\n3 10",
        "# Nodes: 4\n# FromNodeId\tToNodeId\n1\t2\n1\t3\n2\t3\n3\t10\n",
        "#my graph\n1 2\n1 3\n2 3\n3 10\n",
        "My small graph\n1 2\n1 3\n2 3\n3 10\n",
        "payer,payee\n1,2\n1,3\n2,3\n3,10\n",
        ",0,1\n0,1,2\n1,1,3\n2,2,3\n3,3,10\n",
        "source,target,timestamp\n1,2,0\n1,3,17\n2,3,18\n3,10,0\n",
        "1,2,friend\n1,3,foe\n2,3,foe\n3,10,friend\n",
        "1 2 {}\n1 3 {}\n2 3 {}\n3 10 {}\n",
        "1,2\n2,1\n1,3\n2,3\n3,10\n3,10\n3,3\n",
    ],
)
def test_numbered_nodes(files, text):
    assert files.edges(text) == NUMBERED


def test_a_first_row_of_words(files):
    ring = "ann,bob\nbob,cy\ncy,di\ndi,ed\ned,ann\n"
    assert files.graph(ring).edges == 5
    assert files.graph("mentor,pupil\n" + ring).edges == 5
    assert files.graph("mentor,pupil\n" + ring, header=False).edges == 6
    assert "--header" in files.refusal("flo,gus\nhal,ivy\n" + ring)
    assert files.graph("flo,gus\nhal,ivy\n" + ring, header=True).edges == 6
    assert files.graph("n1,n2\nn3,n4\nn4,n5\n").edges == 3
    assert files.graph("gene1,gene2\nTP53,BRCA1\nTP53,MDM2\n").edges == 2
    assert files.graph("0,1\nann,bob\nbob,cy\n").edges == 2
    assert files.graph("u,v\na,b\nb,c\n").edges == 2
    assert files.graph("u,v\na,b\nb,u\n").edges == 3
    assert files.graph("hub,1\n1,2\n2,3\n3,4\n4,hub\n").edges == 5


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "1.10", "1.1"],
        ["0", "00", "0x10", "16"],
        ["NA", "null", "nan", "true"],
        ["#python", "#java", "%done", "c#"],
        ["3", "4000000000000000", "9" * 25, "9" * 60],
        ['5" disk', "O'Neil", "a;b", "=A1"],
    ],
)
def test_ids_are_text(files, ids):
    ring = "".join(f"{a},{b}\n" for a, b in zip(ids, ids[1:] + ids[:1], strict=True))
    graph = files.graph(ring)
    assert sorted(graph.ids.to_pylist()) == sorted(ids)
    assert graph.edges == 4


def test_quoted_cells_and_the_line_numbers_after_them(files):
    text = 'source,target\n"Mill, Old", "two\nlines"\n"The ""Annex""",x\n'
    assert set(files.edges(text)) == {("Mill, Old", "two\nlines"), ('The "Annex"', "x")}
    assert "line 6" in files.refusal(text + "\nalone\n")


def test_names_with_spaces_are_not_split(files):
    for separator in ",\t;":
        text = "Ann B Lee,Bob Ray\nBob Ray,Cy D Fox\nCy D Fox,Di Hu\n".replace(",", separator)
        assert files.graph(text).ids.to_pylist() == ["Ann B Lee", "Bob Ray", "Cy D Fox", "Di Hu"]


def test_one_name_in_two_encodings_is_one_node(files):
    graph = files.graph("source,target\nJose\u0301\u00a0Li,a\nJosé Li,b\nA,b\n")
    assert graph.ids.to_pylist() == ["A", "José Li", "a", "b"]
    assert "'A' and 'a' look alike" in files.notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(files, encoding):
    text = "Source,Target\nµm,€5\nÜnal,€5\n"
    assert files.graph(text.encode(encoding)).ids.to_pylist() == ["µm", "Ünal", "€5"]


@pytest.mark.parametrize("name", ["µ°±", "Ã©", "→α", "中😀", "ß©"])  # noqa: RUF001
def test_utf8_is_never_taken_for_another_encoding(files, name):
    assert files.edges(f"from,to\na,{name}\n") == {("a", name): 1}


def test_bytes_that_are_no_known_text_are_refused(files):
    assert "--text-encoding" in files.refusal(b"from,to\na,\x81\x90\n")


def test_a_named_encoding(files):
    data = "from,to\nЩи,Юг\n".encode("cp1251")
    assert files.edges(data, text_encoding="cp1251") == {("Щи", "Юг"): 1}
    assert "line 2: this is not utf-8" in files.refusal(data, text_encoding="utf-8")
    marked = "\ufefffrom,to\nЩи,Юг\n".encode("utf-16-be")
    assert files.edges(marked, text_encoding="utf-16") == {("Щи", "Юг"): 1}


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_standard_input(files, monkeypatch, pack):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(pack(CLEAN.encode()))))
    assert files.listed(load_graph("-", None, ReadOptions())) == WEIGHTED


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_process_substitution(files):
    reader, writer = os.pipe()
    os.write(writer, CLEAN.encode())
    os.close(writer)
    assert files.listed(load_graph(f"/dev/fd/{reader}", None, ReadOptions())) == WEIGHTED
    os.close(reader)


def test_zip(files):
    with zipfile.ZipFile(files.path("edges.zip"), "w") as archive:
        archive.writestr("edges.csv", CLEAN)
    assert files.edges(name="edges.zip") == WEIGHTED


def test_compression_bombs_and_cut_files(files, monkeypatch):
    monkeypatch.setattr(source, "FREE_BYTES", 1 << 16)
    assert "expand" in files.refusal(gzip.compress(b"1 2\n" * 300_000), "edges.gz")
    with zipfile.ZipFile(files.path("bomb.xlsx"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2_000_000)
    assert "expand" in files.refusal(name="bomb.xlsx")
    assert "compressed" in files.refusal(gzip.compress(CLEAN.encode())[:-9], "edges.gz")


def test_zeek_log(files):
    log = (
        "#separator \\x09\n#path\tconn\n#fields\tts\tid.orig_h\tid.resp_h\tbytes\n"
        "#types\ttime\taddr\taddr\tcount\n1.5\t::1\t10.0.0.2\t7\n2.5\t::1\t10.0.0.2\t5\n#close\tnow\n"
    )
    assert files.edges(log, directed=True, weight="bytes") == {("::1", "10.0.0.2"): 12}


def test_flags_override_guesses(files):
    assert files.edges(CLEAN, unweighted=True) == PLAIN
    assert files.edges(CLEAN.replace(",", ":"), separator=":") == WEIGHTED
    assert files.edges("a,b,c\nd,e,f\n" + CLEAN, skip_rows=2) == WEIGHTED
    assert files.edges(CLEAN + "#ed,di,1\n", comment="#") == WEIGHTED
    assert files.edges("x,9,a,b\n", source="4", target="3", weight="2", directed=True) == {
        ("b", "a"): 9
    }
    assert files.edges("1 2\n2 1\n1 2\n", count_repeats=True) == {("1", "2"): 3}
    assert files.edges("from;to;weight\na;b;1.250\n", decimal="comma") == {("a", "b"): 1250}
    assert files.edges("from;to;weight\na;b;1.250\n", decimal="point") == {("a", "b"): 1.25}


def test_direction_that_a_file_states(files):
    gephi = "Source,Target,Type\nb,a,Directed\nb,c,Undirected\n"
    assert set(files.edges(gephi)) == {("b", "a"), ("b", "c"), ("c", "b")}
    assert set(files.edges(gephi, directed=False)) == {("a", "b"), ("b", "c")}
    assert files.edges("% asym unweighted\n2 1\n") == {("2", "1"): 1}


def test_matrices_without_names(files):
    path = {("0", "1"): 1, ("1", "2"): 1, ("2", "3"): 1}
    rows = ["0,1,0,0", "1,0,1,0", "0,1,0,1", "0,0,1,0"]
    assert files.edges("\n".join(rows)) == path
    assert files.edges("\n".join(["0,1,2,3", *rows])) == path
    assert files.edges("\n".join([",0,1,2,3", *(f"{i},{r}" for i, r in enumerate(rows))])) == path
    assert files.edges("0 1 0\n0 0 1\n1 0 0\n") == {("0", "1"): 1, ("1", "2"): 1, ("2", "0"): 1}
    assert files.edges("1 2 5\n2 3 6\n1 3 7\n") == {("1", "2"): 5, ("2", "3"): 6, ("1", "3"): 7}
    assert files.edges("0 1 1\n1 2 1\n0 2 1\n") == {("0", "1"): 1, ("1", "2"): 1, ("0", "2"): 1}
    assert files.edges("0 1\n2 0\n") == {("0", "1"): 1, ("0", "2"): 1}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["empty"]),
        ("source,target\n", ["no rows"]),
        ("# nothing\n", ["no rows"]),
        ("ann\nbob\n", ["two columns", "--separator"]),
        ("ann\nann,bob\nann,cy\n", ["line 1", "2 fields"]),
        ("ann,\nbob,cy\nann,cy\n", ["line 1", "empty"]),
        (CLEAN + "\ncy\n", ["line 6", "3 fields"]),
        (CLEAN + "cy,di,1,5\n", ["line 5", "found 4"]),
        (CLEAN + "cy,di,-inf\n", ["line 5", "-inf", "finite"]),
        (CLEAN + "cy,di,inf\n", ["line 5", "finite"]),
        (CLEAN + "cy,di,\n", ["line 5", "finite"]),
        (BODY + "cy,di,heavy\n", ["line 4", "heavy"]),
        (CLEAN + "Total,,1253.75\n", ["line 5", "totals"]),
        (CLEAN + 'cy,"di,1\n', ["line 5", "quote"]),
        (CLEAN + "cy,d\0,1\n", ["line 5", "NUL"]),
        ('from,to,weight\na,b,"1,250"\n', ["line 2", "1,250", "--decimal"]),
        ("from,to,weight\na,b,1,5\nb,c,2,5\nc,d,2,5\n", ["line 2", "found 4"]),
        ("when,who,whom\n2025-03-01,a,b\n2025-03-02,b,c\n", ["times", "--source"]),
        ("person,e1,e2,e3\nann,1,0,1\nbob,0,1,1\ncy,1,1,0\ndi,1,0,-1\n", ["matrix", "--source"]),
        (",x,y,Z\nx,0,2,1\ny,2,0,3\nz,1,3,0\n", ["matrix"]),
        (",a,b,c\na,,x,\nb,x,,x\nc,,x,\n", ["line 3", "'x'"]),
        ("ann likes bob\nbob likes cy\ncy knows ann\n", ["column 3", "--target"]),
        ("0,ann,bob\n1,bob,cy\n2,cy,di\n", ["column 3", "--target"]),
        ("(1, 2)\n(2, 3)\n", ["line 1", "bracket"]),
        ("1 2 # note\n2 3\n3 4\n", ["line 1", "found 4"]),
        (",bob,1\nbob,cy,2\ncy,di,2\n", ["line 1", "empty"]),
    ],
)
def test_refusals_name_the_cause(files, text, words):
    message = files.refusal(text)
    assert all(word in message for word in words), message


def test_wrong_names(files):
    assert "source, target, weight" in files.refusal(CLEAN, weight="bytes")
    assert "No such file" in files.refusal(name="absent.csv")
    with pytest.raises(InputError, match="standard input"):
        load_graph("-", "-", ReadOptions())


def test_a_file_of_many_blocks(files):
    path = "".join(f"{node}  {node + 1}\n" for node in range(200_000))
    graph = files.graph(path)
    assert (graph.nodes, graph.edges) == (200_001, 200_000)
    assert (graph.adjacency.diagonal(1) == 1).all()
    assert "line 200001" in files.refusal(path + "7\n")


def test_the_sides_of_a_konect_bipartite_graph_stay_apart(files):
    text = "% bip unweighted\n% 2 1 2\n1 1\n1 2\n"
    assert sorted(files.graph(text).names.to_pylist()) == ["1", "1", "2"]
    edges = files.edges(text, two_mode=False)
    assert edges == {("left-1", "right-1"): 1, ("left-1", "right-2"): 1}


@pytest.mark.parametrize("stray", ["NA", "1.5"])
def test_a_stray_among_numbered_nodes_is_pointed_out(files, stray):
    path = "".join(f"{node},{node + 1}\n" for node in range(-5, 25))
    assert files.graph(path).nodes == 31 and "no integer" not in files.notes
    assert files.graph(f"{path}3,{stray}\n").nodes == 32
    assert f"unlike the rest: 1, such as '{stray}'" in files.notes


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("from,to,sign\na,b,+\nb,c,-\n", {}, (1, -1)),
        ("a b +\nb c -\nc a +\n", {}, (1, -1)),
        ("from,to,vote\na,b,+\nb,c,-\n", {"weight": "vote"}, (1, -1)),
        ("from,to,weight,sign\na,b,2,+\nb,c,3,-\n", {}, (2, -3)),
        ("from,to,weight,sign\na,b,2,1\nb,c,-3,-1\n", {}, (2, -3)),
        ("from,to,n,Sign\na,b,2,\nb,c,3,negative\n", {"weight": "n"}, (2, -3)),
        ("from,to,weight,sign\na,b,2,Leo\nb,c,3,Virgo\n", {}, (2, 3)),
    ],
)
def test_signs(files, text, options, expected):
    signed = files.graph(text, **options).signed
    assert (signed[0, 1], signed[1, 2]) == expected


def test_a_dash_among_weights_and_a_word_among_signs_are_refused(files):
    assert "line 3: '-' in weight" in files.refusal("from,to,weight\na,b,2\nb,c,-\n")
    assert "line 3: 'x' in sign" in files.refusal("from,to,weight,sign\na,b,2,+\nb,c,3,x\n")
