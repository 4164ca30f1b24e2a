"""Reads what Sparkfield writes with NumPy, plyfile, pynbody and VTK, and compares every bit.

scripts/check-readers runs this in an empty folder, with the program as the argument.
"""

import csv
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import plyfile
import pynbody
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

Table = dict[str, NDArray[Any]]

POSITION = ("x", "y", "z")
VELOCITY = ("vx", "vy", "vz")
COLOR = ("red", "green", "blue")
COUNT = 1009


def simulate(*arguments: str) -> None:
    command = [sys.argv[1], "simulate", "--device", "cpu", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def columns(names: tuple[str, ...], vectors: NDArray[Any]) -> Table:
    return dict(zip(names, np.asarray(vectors).T, strict=True))


def read_table(path: str) -> Table:
    separator = {".csv": ",", ".tsv": "\t", ".xyz": None}[Path(path).suffix]
    rows = np.genfromtxt(path, delimiter=separator, names=True)
    return {name: rows[name] for name in rows.dtype.names or ()}


def read_ply(path: str) -> Table:
    rows = plyfile.PlyData.read(path)["vertex"].data
    return {name: rows[name] for name in rows.dtype.names}


def read_npy(path: str) -> Table:
    rows = np.load(path)
    return {name: rows[name] for name in rows.dtype.names}


def read_tipsy(path: str) -> Table:
    snapshot = pynbody.load(path)
    vectors = columns(POSITION, snapshot["pos"]) | columns(VELOCITY, snapshot["vel"])
    return vectors | {"mass": np.asarray(snapshot["mass"])}


def open_vtp(path: str) -> Any:
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(path)
    reader.Update()
    return reader.GetOutput()


def read_vtp(path: str) -> Table:
    data = open_vtp(path)
    cells = vtk_to_numpy(data.GetVerts().GetConnectivityArray())
    assert data.GetNumberOfVerts() == data.GetNumberOfPoints(), f"{path}: not a cell a point"
    assert (cells == np.arange(data.GetNumberOfPoints())).all(), f"{path}: wrong cells"
    table = columns(POSITION, vtk_to_numpy(data.GetPoints().GetData()))
    for index in range(data.GetPointData().GetNumberOfArrays()):
        name = data.GetPointData().GetArrayName(index)
        values = vtk_to_numpy(data.GetPointData().GetArray(index))
        parts = {"velocity": VELOCITY, "color": COLOR}.get(name)
        table |= columns(parts, values) if parts else {name: values}
    return table


READERS: dict[str, Callable[[str], Table]] = {
    "csv": read_table,
    "tsv": read_table,
    "xyz": read_table,
    "ply": read_ply,
    "npy": read_npy,
    "tipsy": read_tipsy,
    "vtp": read_vtp,
}


def assert_same(path: str, got: Table, expected: Table) -> None:
    for name, values in expected.items():
        if path.endswith(".tipsy") and name in ("life", *COLOR):
            continue
        np.testing.assert_array_equal(got[name].astype(values.dtype), values, f"{path}: {name}")
    print(f"{path}: same")


def write_ply(path: str, table: Table, byte_order: str) -> None:
    rows = np.rec.fromarrays(list(table.values()), names=",".join(table))  # type: ignore[call-overload]
    plyfile.PlyData([plyfile.PlyElement.describe(rows, "vertex")], byte_order=byte_order).write(path)


def check_exact_floats(random: np.random.Generator) -> None:
    """Known values go in through plyfile's writer, and must come out of every format."""
    table: Table = {
        name: (random.normal(size=COUNT) * 10.0 ** random.integers(-8, 4, COUNT)).astype("f4")
        for name in POSITION + VELOCITY
    }
    table["mass"] = random.uniform(0.1, 1, COUNT).astype("f4")
    table |= {name: random.integers(0, 256, COUNT).astype("u1") for name in COLOR}
    write_ply("known.ply", table, ">")
    for extension, read in READERS.items():
        path = f"exact.{extension}"
        simulate("known.ply", "--steps", "0", "-o", path)
        assert_same(path, read(path), table)


def check_survey_coordinates(random: np.random.Generator) -> None:
    points = (random.uniform(0, 200, (COUNT, 3)) + [637_000, 4_849_000, 100]).round(3)
    write_ply("scan.ply", columns(POSITION, points), "<")
    for extension in ("csv", "ply", "npy", "vtp"):
        path = f"survey.{extension}"
        simulate("scan.ply", "--steps", "0", "-o", path)
        table = READERS[extension](path)
        got = np.column_stack([table[name] for name in POSITION])
        np.testing.assert_allclose(got, points, rtol=0, atol=2e-5, err_msg=path)
        print(f"{path}: within 0.02 mm")


def check_tipsy_families(random: np.random.Generator) -> None:
    snapshot = pynbody.new(gas=3, dm=5, star=7, order="gas,dm,star")
    snapshot["pos"] = random.normal(size=(15, 3))
    snapshot["vel"] = random.normal(size=(15, 3))
    snapshot["mass"] = random.uniform(0.1, 1, 15)
    snapshot.write(fmt=pynbody.snapshot.tipsy.TipsySnap, filename="theirs.tipsy")
    simulate("theirs.tipsy", "--steps", "0", "-o", "ours.tipsy")
    ours = pynbody.load("ours.tipsy")
    assert (len(ours.gas), len(ours.dm), len(ours.star)) == (3, 5, 7), "the families changed"
    assert_same("ours.tipsy", read_tipsy("ours.tipsy"), read_tipsy("theirs.tipsy"))


def check_attributes() -> None:
    """A table's other columns come out under their names, with their types."""
    ids, classes, heats, names = [2**64 - 1, 7], [4, -9], [0.1, 1e300], ['é <&>, "a"', ""]
    with open("named.csv", "w", newline="", encoding="utf-8") as file:
        rows = zip([1, 2], [3, 4], ids, classes, heats, names, strict=True)
        csv.writer(file).writerows([("x", "y", "id", "class", "T [K]", "name"), *rows])
    for extension in ("csv", "ply", "npy", "vtp"):
        simulate("named.csv", "--steps", "0", "-o", f"kept.{extension}")
    expected: dict[str, list[Any]] = {"id": ids, "class": classes, "T [K]": heats, "name": names}

    with open("kept.csv", newline="", encoding="utf-8") as file:
        table = list(csv.DictReader(file))
    arrays = open_vtp("kept.vtp").GetPointData()
    for name, values in expected.items():
        assert [type(values[0])(row[name]) for row in table] == values, f"kept.csv: {name}"
        assert read_npy("kept.npy")[name].tolist() == values, f"kept.npy: {name}"
        array = arrays.GetAbstractArray(name)
        assert [array.GetValue(row) for row in range(2)] == values, f"kept.vtp: {name}"
    ply = read_ply("kept.ply")
    ply["id"] = ply["id_high32"].astype("u8") << np.uint64(32) | ply["id_low32"]
    got = [ply[name].tolist() for name in ("id", "class", "T_[K]")]
    assert got == [ids, classes, heats], f"kept.ply: {got}"
    print("kept.csv, kept.ply, kept.npy, kept.vtp: same attributes")


def check_series() -> None:
    """A .pvd names its members, and each holds the state and the time of its step."""
    fountain = ("fountain", "-n", str(COUNT), "--set", "dt=0.125")
    simulate(*fountain, "--steps", "4", "--every", "2", "-o", "a&b.pvd")
    members = ElementTree.parse("a&b.pvd").findall("Collection/DataSet")
    assert [float(member.attrib["timestep"]) for member in members] == [0.25, 0.5]
    last = members[-1].attrib["file"]
    assert open_vtp(last).GetFieldData().GetArray("TimeValue").GetValue(0) == 0.5
    simulate(*fountain, "--steps", "4", "-o", "last.ply")
    assert_same(last, read_vtp(last), read_ply("last.ply"))


def main() -> None:
    # pynbody warns that a Tipsy file has no parameter file beside it.
    warnings.filterwarnings("ignore", module="pynbody")
    random = np.random.default_rng(6)
    check_exact_floats(random)
    check_survey_coordinates(random)
    check_tipsy_families(random)
    check_attributes()
    check_series()


if __name__ == "__main__":
    main()
