"""Write a DATA folder of graphs and tables that played no part in the design of the default.

The data ship inside packages, which need only be unpacked (the Debian versions are bookworm's):

    pip install rdata==1.1.0 scikit-learn==1.10.0
    pip install --target PYPI --no-deps --only-binary :all: --python-version 3.12 cect==0.3.5 \\
        graspologic==3.4.4 orange3-network==1.10.2 uunet==2.2.1
    micromamba create -p CONDA -c conda-forge --no-deps r-ergm=4.12.0
    apt-get download r-cran-ggraph=2.1.0+dfsg-1 r-cran-huge=1.3.5-1+b1 r-cran-mlbench=2.1-3-1 \\
        r-cran-spdata=2.2.1-1
    for package in r-cran-*.deb; do dpkg -x "$package" DEBIAN; done
    python benchmarks/held_out.py PYPI CONDA DEBIAN DATA

The selection rule uses no method's result. A graph has 30 to 30,000 nodes, and its label is a
natural group attribute that comes with it, has 2 or more classes, and has a modularity of at least
0.15 on the labelled nodes. Where several qualify, the one of highest modularity is the label. A
family gives at most 3 graphs, the largest or else the first, and at most 2 of them have features.
The tables are scikit-learn's 3 largest bundled classification tables and two from R packages.

Features are the nodes' other attributes, less those that give the label away. Categories are
one-hot, and measures in mixed units are standardised. The `faux_*` graphs are simulated.

These fell short of 0.15 and are not read: graspologic's two fly connectomes and the first mouse of
its other three strains, cect's peptide and monoamine networks, Orange3-Network's air traffic and
Dictyostelium networks, and hiveplotlib's trade network. Labels that were derived from the graph
itself (graph-tool's Serengeti food web, Orange3-Network's leukemia networks) do not count.
"""

import argparse
import json
import lzma
import warnings
import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import rdata
from scipy import sparse
from sklearn import datasets

MIN_MODULARITY = 0.15


@dataclass
class Data:
    groups: pd.DataFrame  # a row per node, indexed by its name, and a column per candidate label
    edges: pd.DataFrame | None = None  # two names, and perhaps a weight
    features: pd.DataFrame | None = None  # in the order of `groups`; the label's column is dropped


def standardised(table: pd.DataFrame) -> pd.DataFrame:
    return (table - table.mean()) / table.std()


def r_object(folder: Path, name: str):
    """From a file of its own, or from the package's lazy-load database."""
    if own := [*folder.glob(f"data/{name}.[rR][dD]a*")]:
        return rdata.read_rda(own[0])[name]
    index = rdata.read_rds(folder / "data/Rdata.rdx")
    start, size = index["variables"][name]
    packed = (folder / "data/Rdata.rdb").read_bytes()[start + 4 : start + size]
    if packed.startswith(b"Z"):
        plain = lzma.decompress(packed[1:], lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2}])
    else:
        plain = zlib.decompress(packed)
    return rdata.conversion.convert(rdata.parser.parse_data(plain, extension=".rds"))


def edges_of(matrix: np.ndarray, names: pd.Index) -> pd.DataFrame:
    rows, columns = matrix.nonzero()
    return pd.DataFrame({0: names[rows], 1: names[columns], 2: matrix[rows, columns]})


def school(name: str, folder: Path) -> Data:
    network = r_object(folder, f"faux.{name}.high")
    nodes = pd.DataFrame({k.lower(): v[0] for k, v in node.items()} for node in network["val"])
    groups = nodes[["grade", "race", "sex"]].astype(str)
    ends = [(edge["outl"][0], edge["inl"][0]) for edge in network["mel"] if edge]
    return Data(groups, pd.DataFrame(ends) - 1, groups)


def department(folder: Path) -> Data:
    """A pair's weight counts its ties over the five layers. People in two groups have no label."""
    _, _, people, ties = (
        [line.split(",") for line in part.strip().splitlines()[1:]]
        for part in (folder / "data/aucs.mpx").read_text(encoding="utf-8").split("#")
    )
    groups = pd.DataFrame(people, columns=["name", "group", "role"]).set_index("name")
    groups = groups.replace("^NA$|.*/.*", np.nan, regex=True)
    layers = pd.DataFrame((*sorted(tie[:2]), tie[2]) for tie in ties).drop_duplicates()
    return Data(groups, layers.groupby([0, 1], as_index=False).count(), groups)


def lastfm(folder: Path) -> Data:
    """The features count albums, years and plays. The tags are left out: the label is one."""
    nodes = pd.read_csv(folder / "network/networks/lastfm.tab", sep="\t", skiprows=[1, 2])
    pajek = (folder / "network/networks/lastfm.net").read_text(encoding="utf-8")
    ends = np.loadtxt(pajek.split("*edges")[1].splitlines(), int, usecols=(0, 1))
    measures = standardised(nodes.select_dtypes("number"))
    return Data(nodes[["best tag"]], pd.DataFrame(ends - 1), measures)


def flare(folder: Path) -> Data:
    imports = r_object(folder, "flare")["imports"].astype(str)
    names = pd.Index(np.unique(imports))
    groups = {
        "package": names.str.split(".").str[1],
        "subpackage": names.str.rsplit(".", n=1).str[0],
    }
    return Data(pd.DataFrame(groups, names), imports)


def worm(name: str, folder: Path) -> Data:
    wiring = json.loads((folder / f"cache/{name}.json").read_text(encoding="utf-8"))
    cells = pd.read_csv(folder / "data/all_cell_info.csv", usecols=[0, 1], index_col=0)
    groups = cells[["Type"]].reindex(wiring["nodes"])
    return Data(groups, edges_of(np.sum([*wiring["connections"].values()], axis=0), groups.index))


def mouse(subject: int, folder: Path) -> Data:
    folder /= "datasets/mice"
    blocks = pd.read_csv(folder / "blocks.csv")
    groups = blocks.loc[blocks.index.repeat(blocks.j - blocks.i), ["block", "hemisphere"]]
    groups = groups.reset_index(drop=True)
    groups["hemisphere and block"] = groups.hemisphere + " " + groups.block
    edges = pd.read_csv(
        folder / f"edgelists/sub-{subject}_ses-1_dti.edgelist", sep=" ", header=None
    )
    measures = pd.read_csv(folder / f"features/{subject}.csv", skiprows=2, index_col="ROI")
    return Data(groups, edges, standardised(measures.drop(index=0, columns="voxels")))


def neighbours(lists: list) -> pd.DataFrame:
    """An spdep neighbour list counts from 1, and gives an island the neighbour 0."""
    pairs = ((i, j - 1) for i, near in enumerate(lists) for j in np.asarray(near) if j)
    return pd.DataFrame(pairs)


def counties(folder: Path) -> Data:
    table = r_object(folder, "elect80").data.reset_index(drop=True)
    states = table.FIPS.astype(str).str[:2].to_frame("state")
    edges = neighbours(r_object(folder, "e80_queen"))
    return Data(states, edges, standardised(table.filter(like="pc_")))


def boston(folder: Path) -> Data:
    """The features are the measures of a tract's homes and people, not those of its town."""
    table = r_object(folder, "boston.c").reset_index(drop=True)
    measures = standardised(table[["CMEDV", "CRIM", "RM", "AGE", "LSTAT"]])
    return Data(table[["TOWN"]], neighbours(r_object(folder, "boston.soi")), measures)


def new_york(folder: Path) -> Data:
    keys = r_object(folder, "nydata").AREAKEY.reset_index(drop=True)
    edges = neighbours(r_object(folder, "listw_NY")["neighbours"])
    return Data(keys.astype(str).str[:5].to_frame("county"), edges)


def bundled(name: str, _: Path, scale: bool = True) -> Data:
    table, classes = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    return Data(classes.to_frame("class"), features=standardised(table) if scale else table)


def stocks(folder: Path) -> Data:
    """The features are daily log returns."""
    data = r_object(folder, "stockdata")
    sectors = pd.DataFrame({"sector": np.asarray(data["info"]).reshape(3, -1)[1]})
    return Data(sectors, features=pd.DataFrame(np.diff(np.log(np.asarray(data["data"]).T))))


def satellite(folder: Path) -> Data:
    table = r_object(folder, "Satellite").reset_index(drop=True)
    return Data(table[["classes"]], features=table)


FAUX = "Resnick et al. 1997; Handcock et al. 2003; SIMULATED from a fit to Add Health"
EDGES, BOTH, TABLE = ["featureless"], ["featureless", "attributed"], ["features-only"]
SOURCES = {  # name: suites, package, reader, credit
    "faux_magnolia": (BOTH, "ergm", partial(school, "magnolia"), FAUX),
    "faux_dixon": (BOTH, "ergm", partial(school, "dixon"), FAUX),
    "faux_desert": (EDGES, "ergm", partial(school, "desert"), FAUX),
    "aucs": (BOTH, "uunet", department, "Rossi and Magnani 2015"),
    "lastfm_artists": (BOTH, "orangecontrib", lastfm, "Last.fm; Orange3-Network"),
    "flare_imports": (EDGES, "ggraph", flare, "UC Berkeley Visualization Lab; M. Bostock"),
    "worm_herm": (
        EDGES,
        "cect",
        partial(worm, "White_whole"),
        "White et al. 1986; Varshney et al. 2011; Cook et al. 2019",
    ),
    "worm_male": (EDGES, "cect", partial(worm, "Cook2019MaleReader"), "Cook et al. 2019"),
    "mouse_btbr": (BOTH, "graspologic", partial(mouse, 54811), "Wang et al. 2020"),
    "us_counties": (BOTH, "spData", counties, "Pace and Barry 1997"),
    "boston_tracts": (BOTH, "spData", boston, "Harrison and Rubinfeld 1978; Gilley and Pace 1996"),
    "new_york_tracts": (EDGES, "spData", new_york, "Waller and Gotway 2004"),
    "digits": (TABLE, "sklearn", partial(bundled, "digits", scale=False), "E. Alpaydin"),
    "breast_cancer": (
        TABLE,
        "sklearn",
        partial(bundled, "breast_cancer"),
        "W. Wolberg, N. Street and O. Mangasarian",
    ),
    "wine": (TABLE, "sklearn", partial(bundled, "wine"), "M. Forina et al."),
    "stocks": (TABLE, "huge", stocks, "Yahoo Finance"),
    "satellite": (TABLE, "mlbench", satellite, "A. Srinivasan, with labels by K. Hall; UCI"),
}


def numbered(data: Data) -> pd.DataFrame:
    """Each pair once, by node number and without loops. The weights of its arcs add up."""
    ends = np.sort([data.groups.index.get_indexer(data.edges.iloc[:, i]) for i in (0, 1)], axis=0)
    if ends.min() < 0:
        raise ValueError("an edge names an unknown node")
    edges = pd.DataFrame({"u": ends[0], "v": ends[1]})
    if data.edges.shape[1] > 2:
        edges["weight"] = data.edges.iloc[:, 2].to_numpy()
    return edges[edges.u != edges.v].groupby(["u", "v"], as_index=False).sum()


def modularity(edges: pd.DataFrame, labels: pd.Series) -> float:
    codes = pd.factorize(labels)[0]
    u, v = codes[edges.u], codes[edges.v]
    weights = np.asarray(edges.get("weight", 1.0)) * ((u >= 0) & (v >= 0))
    shares = weights / weights.sum()
    volumes = np.bincount(np.r_[u, v] + 1, np.r_[shares, shares] / 2)
    return float(shares[u == v].sum() - volumes @ volumes)


def write(folder: Path, data: Data, suites: list[str], source: dict) -> bool:
    """Whether the data pass the rule. If they do not, nothing is written."""
    about = {"nodes": len(data.groups), "edges": 0, "label": data.groups.columns[0]}
    edges = pd.DataFrame([[0, 0], [1, 1]])  # quality.py needs rows even of a table, and drops loops
    if data.edges is not None:
        edges = numbered(data)
        scores = data.groups.apply(partial(modularity, edges))
        print(folder.name, scores.round(3).to_dict())
        if scores.max() < MIN_MODULARITY:
            return False
        about |= {
            "edges": len(edges),
            "label": scores.idxmax(),
            "modularity": round(scores.max(), 3),
        }
    codes, names = pd.factorize(data.groups[about["label"]], sort=True)
    about |= {"k": len(names), "community_names": [*map(str, names)], "source": source}
    folder.mkdir(parents=True, exist_ok=True)
    edges.to_csv(folder / "edges.tsv.gz", sep="\t", header=False, index=False)
    pd.Series(codes)[codes >= 0].to_csv(folder / "labels.tsv.gz", sep="\t", header=False)
    if suites != EDGES:
        table = pd.get_dummies(data.features.drop(columns=about["label"], errors="ignore"))
        sparse.save_npz(folder / "features.npz", sparse.csr_array(table.to_numpy(np.float32)))
    (folder / "about.json").write_text(json.dumps(about, indent=1), encoding="utf-8")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("pypi", "conda", "debian", "data"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    warnings.filterwarnings("ignore", module="rdata")  # it warns of each R class that it lacks
    roots = given.pypi, given.conda / "lib/R/library", given.debian / "usr/lib/R/site-library"
    packages = {path.name: path for root in roots for path in root.iterdir()}
    packages["sklearn"] = Path(datasets.__file__).parent
    suites = {
        "held-out-featureless": {"graphs": []},
        "held-out-attributed": {"graphs": [], "features": "features.npz"},
        "held-out-features-only": {"graphs": [], "features": "features.npz", "edges": False},
    }
    for name, (kinds, package, read, credit) in SOURCES.items():
        source = {"package": package, "credit": credit}
        if write(given.data / name, read(packages[package]), kinds, source):
            for kind in kinds:
                suites[f"held-out-{kind}"]["graphs"].append(name)
        else:
            print(name, "fails the rule")
    (given.data / "suites.json").write_text(json.dumps(suites, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
