"""Writes files with NumPy, laspy, h5py, ASE and VTK, and compares what Sparkfield reads from them.

scripts/check-readers runs this in an empty folder, with the program as the argument. If SPARKFIELD_SAMPLES
names a folder of other programs' files, those are compared too.
"""

import json
import os
import subprocess
import sys
from typing import Any

import ase
import ase.io
import h5py
import laspy
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersSources import vtkSphereSource
from vtkmodules.vtkIOGeometry import vtkOBJWriter, vtkSTLWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

Array = NDArray[Any]
Random = np.random.Generator

COUNT = 1009
KPC, SOLAR_MASS, KM = 3.085678e21, 1.989e33, 1e5


def convert(path: str, *flags: str) -> tuple[Array, dict[str, Any]]:
    """The particles that Sparkfield finds in a file, and its report on them."""
    command = [sys.argv[1], "simulate", path, *"--device cpu --steps 0 --json -o read.npy".split()]
    done = subprocess.run([*command, *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    print(f"{path}: read")
    return np.load("read.npy"), json.loads(done.stdout)


def vectors(rows: Array, names: str = "x y z") -> Array:
    return np.asarray(structured_to_unstructured(rows[names.split()]))


def check_numpy(random: Random) -> None:
    points = random.normal(size=(COUNT, 3)).astype("f4")
    for name, array in {
        "plain": points,
        "big-endian": points.astype(">f8"),
        "fortran": np.asfortranarray(points),
        "transposed": np.ascontiguousarray(points.T),
        "frames": np.asfortranarray([points, 2 * points]),
    }.items():
        np.save(f"{name}.npy", array)
        assert_array_equal(vectors(convert(f"{name}.npy")[0]), points, name)

    fields = [("on", "?"), ("pos", ">f8", 3), ("id", "u8"), ("温度", "i2"), ("name", "U4"), ("tag", "S2")]
    records = np.zeros(COUNT, np.dtype(fields, align=True))
    records["pos"], records["id"] = points, random.integers(2**63, 2**64, COUNT, dtype="u8")
    records["温度"], records["name"][1], records["tag"][2], records["on"][3] = -7, "é🌌", b"ab", True
    with open("records.npy", "wb") as file:
        np.lib.format.write_array(file, records, version=(3, 0))
    rows = convert("records.npy")[0]
    assert_array_equal(vectors(rows), points)
    for name in ("on", "id", "温度", "name", "tag"):
        assert_array_equal(rows[name].astype(records[name].dtype), records[name], name)


def check_las(random: Random) -> None:
    """Every point format. LAZ has 50,000 points to a chunk, so one file gets two chunks."""
    for point_format in range(11):
        count = 50_021 if point_format == 7 else COUNT
        header = laspy.LasHeader(point_format=point_format, version="1.4" if point_format > 3 else "1.2")
        header.scales, header.offsets = [0.001] * 3, [637_000, 4_849_000, 0]
        header.add_extra_dim(laspy.ExtraBytesParams("tree", "u8"))
        header.add_extra_dim(laspy.ExtraBytesParams("amplitude", "i2", scales=[0.25], offsets=[3]))
        scan = laspy.LasData(header)
        scan.xyz = random.uniform(0, 200, (count, 3)) + header.offsets
        for own in scan.point_format.standard_dimensions:
            if own.name not in "XYZ" and "wave" not in own.name and not own.name.endswith("_t"):
                limits = (0, 10**9) if own.name == "gps_time" else (own.min, own.max + 1)
                scan[own.name] = random.integers(*limits, count)
        scan["tree"] = random.integers(2**63, 2**64, count, dtype="u8")
        scan["amplitude"] = random.integers(-99, 99, count) / 4
        for path in (f"{point_format}.las", f"{point_format}.laz"):
            scan.write(path)
            compare_scan(convert(path)[0], scan)


def compare_scan(rows: Array, scan: laspy.LasData) -> None:
    assert_allclose(vectors(rows), scan.xyz, rtol=0, atol=2e-5)
    is_new = scan.point_format.id > 5
    flags = ["synthetic", "key_point", "withheld", "overlap"][: 4 if is_new else 3]
    for name in rows.dtype.names[6:]:
        if name == "classification_flags":
            expected = sum(np.array(scan[flag]) << bit for bit, flag in enumerate(flags))
        elif name == "scan_angle":
            expected = np.float32(scan.scan_angle * 0.006 if is_new else scan.scan_angle_rank)
        elif name in ("red", "green", "blue"):
            expected = scan[name] >> 8
        else:
            expected = np.array(scan[name])
        assert_array_equal(rows[name], expected, name)
    lost = set(scan.point_format.dimension_names) - {*rows.dtype.names, *"XYZ", *flags, "scan_angle_rank"}
    assert all("wave" in name or name.endswith("_t") for name in lost), lost


def check_snapshots(random: Random) -> None:
    counts = [COUNT, 2 * COUNT, 0, 0, 7, 0]
    total = sum(counts)
    positions, velocities = random.normal(size=(2, total, 3)).astype("f4")
    masses = random.uniform(1, 2, total).astype("f4")
    masses[COUNT : 3 * COUNT] = 0.25
    ids, density = random.integers(2**63, 2**64, total, dtype="u8"), random.uniform(size=COUNT)
    gadget = {
        "Parameters": {
            "UnitLength_in_cm": KPC,
            "UnitMass_in_g": 1e10 * SOLAR_MASS,
            "UnitVelocity_in_cm_per_s": KM,
            "SofteningClassOfPartType1": 2,
            "SofteningComovingClass2": 0.125,
        }
    }
    swift = {
        "Units": {
            "Unit length in cgs (U_L)": [KPC],
            "Unit mass in cgs (U_M)": [1e10 * SOLAR_MASS],
            "Unit time in cgs (U_t)": [KPC / KM],
        },
        "InternalCodeUnits": {"Unit length in cgs (U_L)": [1000 * KPC]},
        "GravityScheme": {
            "Maximal physical DM softening length (Plummer equivalent) [internal units]": [0.000125]
        },
    }
    packed = {"chunks": True, "compression": "gzip", "shuffle": True, "fletcher32": True}
    for path, version, floats, storage, groups in [
        ("gadget.hdf5", "earliest", "f4", {}, gadget),
        ("arepo.hdf5", "earliest", ">f8", packed, gadget),
        ("swift.hdf5", ("v108", "v108"), "f8", packed, swift),
        ("latest.hdf5", "latest", "f4", {"chunks": True}, gadget),
        ("lzf.hdf5", ("v110", "v114"), "f4", {"compression": "lzf"}, swift),
    ]:
        with h5py.File(path, "w", libver=version) as file:
            header = {"NumPart_ThisFile": counts, "MassTable": [0, 0.25, 0, 0, 0, 0], "Time": 1.5}
            for name, attributes in {"Header": header, **groups}.items():
                file.create_group(name).attrs.update(attributes)
            for number, (end, count) in enumerate(zip(np.cumsum(counts), counts, strict=True)):
                datasets = {"Coordinates": positions, "Velocities": velocities, "Masses": masses}
                for name, values in {**datasets, "ParticleIDs": ids}.items():
                    if count > 0 and (name, number) != ("Masses", 1):
                        own = values[end - count : end].astype(floats if name in datasets else "u8")
                        file.create_dataset(f"PartType{number}/{name}", data=own, **storage)
            for name in ("Density", "ElementAbundance/Iron"):
                file.create_dataset(f"PartType0/{name}", data=density, **storage)
        rows, report = convert(path)
        assert_array_equal(vectors(rows), positions)
        assert_array_equal(vectors(rows, "vx vy vz"), velocities)
        assert_array_equal(rows["mass"], masses)
        assert_array_equal(rows["ParticleIDs"], ids)
        assert_array_equal(rows["type"], np.repeat(range(6), counts))
        for name in ("Density", "ElementAbundance_Iron"):
            assert_array_equal(rows[name], [*density, *[np.nan] * (total - COUNT)], name)
        assert_allclose([report["g"], report["softening"], report["time"]], [43_020, 0.125, 1.5], 1e-3)


def check_atoms(random: Random) -> None:
    atoms = ase.Atoms("Cu7O5H9", random.uniform(0, 9, (21, 3)), cell=[9, 9, 9], masses=random.uniform(1, 60, 21))
    atoms.set_velocities(random.normal(size=(21, 3)))
    atoms.new_array("dipole", random.normal(size=(21, 3)))
    ase.io.write("atoms.extxyz", [atoms, atoms[:3]])
    rows = convert("atoms.extxyz")[0]
    assert rows["species"].tolist() == atoms.get_chemical_symbols()
    assert_allclose(vectors(rows), atoms.positions, atol=1e-6)
    assert_allclose(vectors(rows, "vx vy vz"), atoms.get_velocities(), atol=1e-6)
    assert_allclose(vectors(rows, "dipole_x dipole_y dipole_z"), atoms.arrays["dipole"], atol=1e-8)

    # ASE reads dumps, but writes none. It leaves out the box's corner, so that is at zero.
    box = "ITEM: BOX BOUNDS xy xz yz pp pp pp\n-2 13 3\n0 21 -2\n0 30 1"
    header = f"ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n21\n{box}\nITEM: ATOMS id type xs ys zs"
    table = np.column_stack([range(1, 22), [1] * 21, random.uniform(size=(21, 3))])
    np.savetxt("tilted.dump", table, "%d %d %f %f %f", header=header, comments="")
    theirs = ase.io.read("tilted.dump", format="lammps-dump-text")
    assert_allclose(vectors(convert("tilted.dump")[0]), theirs.positions, atol=1e-5)


def check_meshes() -> None:
    sphere = vtkSphereSource()
    sphere.Update()
    points = vtk_to_numpy(sphere.GetOutput().GetPoints().GetData())
    binary, raw = vtkSTLWriter(), vtkXMLPolyDataWriter()
    binary.SetFileTypeToBinary()
    raw.SetCompressorTypeToNone()
    raw.EncodeAppendedDataOff()
    writers = {"a.obj": vtkOBJWriter(), "text.stl": vtkSTLWriter(), "binary.stl": binary, "raw.vtp": raw}
    for path, writer in writers.items():
        writer.SetInputData(sphere.GetOutput())
        writer.SetFileName(path)
        writer.Write()
        got = vectors(convert(path)[0])
        distances = np.linalg.norm(got[:, None] - points, axis=2)
        assert len(got) == len(points) and distances.min(axis=0).max() < 1e-6, path


def check_samples(folder: str) -> None:
    for name in ("simple.las", "simple.laz"):
        path = f"{folder}/las/{name}"
        rows, scan = convert(path)[0], laspy.read(path)
        # The scan is 4,600 feet wide, and its colours are bytes.
        assert_allclose(vectors(rows), scan.xyz, rtol=0, atol=2e-4)
        for column in ("red", "green", "blue", "intensity", "classification", "gps_time"):
            assert_array_equal(rows[column], scan[column], column)
    for name, kind in [("trajectory.xyz", "xyz"), ("extended.xyz", "extxyz")]:
        path = f"{folder}/atoms/{name}"
        rows, atoms = convert(path)[0], next(ase.io.iread(path, index=0, format=kind))
        assert rows["species"].tolist() == atoms.get_chemical_symbols()
        assert_allclose(vectors(rows), atoms.positions, atol=1e-6)
    rows, diamond = convert(f"{folder}/diamond.npy")[0], np.load(f"{folder}/diamond.npy")
    for column in diamond.dtype.names:
        assert_array_equal(rows[column], diamond[column], column)


def main() -> None:
    random = np.random.default_rng(15)
    check_numpy(random)
    check_las(random)
    check_snapshots(random)
    check_atoms(random)
    check_meshes()
    if samples := os.environ.get("SPARKFIELD_SAMPLES"):
        check_samples(samples)


if __name__ == "__main__":
    main()
