"""Directories in which several files are one data set."""

import gzip
import shutil

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import dataset, parquet

import nbdask as nb

OGB_FILES = {
    "raw/edge.csv.gz": "0,1\n1,2\n2,0\n0,1\n1,3\n",
    "raw/num-node-list.csv.gz": "3\n1\n5\n",
    "raw/num-edge-list.csv.gz": "3\n0\n2\n",
    "raw/graph-label.csv.gz": "1\n\n0\n",
    "raw/edge-feat.csv.gz": "0,0\n" * 5,
    "split/scaffold/train.csv.gz": "0\n1\n",
    "mapping/mol.csv.gz": "label,smiles\n1,CC\n",
    "RELEASE_v1.txt": "The first release\n",
}


def save_ogb(save, changes=()):
    for name, text in (OGB_FILES | dict(changes)).items():
        path = save(gzip.compress(text.encode()), f"mol/{name}")
    return next(parent for parent in path.parents if parent.name == "mol")


def summarise(inputs, **options):
    return [(graph.name, graph.n_nodes, graph.n_edges) for graph in nb.read_all(inputs, **options)]


def test_ogb(save, tmp_path):
    directory = save_ogb(save)
    archive = shutil.make_archive(tmp_path / "mol", "zip", tmp_path, "mol")
    expected = [("mol/1", 3, 3), ("mol/2", 1, 0), ("mol/3", 5, 2)]
    assert summarise(directory) == summarise(archive) == expected
    for path in (directory / "raw", directory / "raw/edge.csv.gz"):
        assert [row[1:] for row in summarise(path)] == [row[1:] for row in expected]
    assert [graph.metadata for graph in nb.read_all(directory)] == [{"class": 1}, {}, {"class": 0}]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("raw/edge.csv.gz", "0,1\n", "disagree"), ("raw/num-node-list.csv.gz", "3\n1\n3\n", "node 3")],
)
def test_inconsistent_ogb_is_refused(save, name, text, cause):
    with pytest.raises(nb.InputError, match=cause):
        nb.read_all(save_ogb(save, {name: text}))


def test_heterogeneous_ogb_is_refused(save):
    save("0,1\n", "mag/raw/relations/author___writes___paper/edge.csv")
    with pytest.raises(nb.InputError, match="heterogeneous OGB"):
        nb.read_all(save("author,paper\n2,2\n", "mag/raw/num-node-dict.csv").parents[1])


def test_netzschleuder(save, edges, tmp_path):
    save("# source, target, weight\n0,1,5\n1,3,1\n", "net/edges.csv")
    rows = [f'{index},{name},"array([1., 2.])"\n' for index, name in enumerate("abcd")]
    save("# index, name, _pos\n" + "".join(rows), "net/nodes.csv")
    directory = save("# prop_name, value\nname,net\n", "net/gprops.csv").parent
    archive = shutil.make_archive(tmp_path / "net.csv", "zip", directory)
    assert summarise(directory) == summarise(archive) == [("net", 4, 2)]
    assert edges(nb.read(archive, min_weight=2)) == ["a~b"]


@pytest.mark.parametrize("writer", ["pandas", "unpartitioned", "dataset"])
def test_parquet_dataset_is_one_table(tmp_path, writer):
    frame = pd.DataFrame({"source": list("abcd"), "target": list("bcda"), "site": list("xxy/")})
    path, table = tmp_path / "edges.parquet", pa.table(frame)
    if writer == "pandas":
        frame.to_parquet(path, partition_cols=["site"])
    elif writer == "unpartitioned":
        parquet.write_to_dataset(table[:2], path)
        parquet.write_to_dataset(table[2:], path)
    else:
        options = {"partitioning": ["site"], "partitioning_flavor": "hive"}
        dataset.write_dataset(table, path, format="parquet", **options)
    assert summarise(path) == summarise(tmp_path) == [("edges", 4, 4)]
    expected = [("edges//", 2, 1), ("edges/x", 3, 2), ("edges/y", 2, 1)]
    assert summarise(path, group_by="site") == expected


def test_side_files_are_ignored(save, caplog):
    banner = "%%MatrixMarket matrix coordinate pattern general\n"
    header = (
        banner + "% UF Sparse Matrix Collection, Tim Davis\n% name: HB/{}\n% [Title]\n3 3 1\n1 2\n"
    )
    for name in ("can", "can_2"):
        save(header.format(name), f"all/{name}.mtx")
    save("%%MatrixMarket matrix array real general\n3 2\n1\n2\n3\n4\n5\n6\n", "all/can_coord.mtx")
    save("Ann Doe\nBo Doe\nCy Doe\n", "all/can_nodename.txt")
    for name in ("own", "own_rewired"):
        save(banner + "3 3 1\n1 2\n", f"all/{name}.mtx")
    save("<NUMBER OF NODES> 2\n<NUMBER OF LINKS> 1\n1 2 9 ;\n", "all/city_net.tntp")
    directory = save("Node X Y ;\n1 5 5 ;\n", "all/city_node.tntp").parent
    names = [graph.name for graph in nb.read_all(directory)]
    assert names == ["can", "can_2", "city_net", "own", "own_rewired"]
    assert "ignored 3 files" in caplog.text
