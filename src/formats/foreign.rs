//! Formats that people will try and that Sparkfield does not read, and what to do about each.

use super::table::{count, is_filled, is_number};
use super::text;

const PCD: &str = "a PCD file; convert it to PLY, as with `pcl_pcd2ply in.pcd out.ply`";
const GADGET: &str = "a Gadget binary snapshot; write it as HDF5 (SnapFormat 3), or convert it to \
                      Tipsy with pynbody";
const SPLATS: &str = "a file of compressed Gaussian splats; convert it to plain PLY, as with \
                      `splat-transform IN out.ply`";
const ARCHIVE: &str = "a compressed archive; unpack it first";
const PICTURE: &str = "a picture, not particles";
const TO_PLY: &str = "convert it to PLY, with CloudCompare or MeshLab";
const TO_XYZ: &str = "convert it to extended XYZ, as with `ase convert IN out.extxyz`";

const MAGIC: [(&[u8], &str); 20] = [
    (b"\x1f\x8b\x08", "compressed with gzip; unpack it first"),
    (b"BZh9", ARCHIVE),
    (b"\xfd7zXZ", ARCHIVE),
    (b"\x28\xb5\x2f\xfd", ARCHIVE),
    (b"7z\xbc\xaf", ARCHIVE),
    (b"PK\x03\x04", "a zip archive or a workbook; unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"),
    (b"\x89PNG", PICTURE),
    (b"GIF8", PICTURE),
    (b"\xff\xd8\xff", PICTURE),
    (b"NGSP", SPLATS),
    (b"ASTM-E57", "an E57 scan; convert it to LAS or PLY, with PDAL or CloudCompare"),
    (b"glTF", "a glTF model; export it as PLY, OBJ or STL"),
    (b"DRACO", "a Draco file; convert it to PLY with draco_decoder"),
    (b"PAR1", "a Parquet table; save it as CSV or .npy"),
    (b"SIMPLE  =", "a FITS file; save its table as CSV or .npy, with Astropy"),
    (b"CDF\x01", "a NetCDF file; save its arrays as .npy"),
    (b"CDF\x02", "a NetCDF file; save its arrays as .npy"),
    (b"\x54\0\0\0CORD", "a DCD trajectory; convert it to XYZ, with VMD or MDAnalysis"),
    (b"# vtk DataFile", "a legacy VTK file; save it as CSV or PLY in ParaView"),
];

/// What a file is, if its first bytes or its extension say so. `start` has 264 bytes, if it can.
pub fn binary(start: &[u8], extension: &str) -> Option<&'static str> {
    // Fortran puts a record's length before it and after it. The header has 256 bytes.
    let is_gadget = [256_u32.to_le_bytes(), 256_u32.to_be_bytes()]
        .iter()
        .any(|length| start.starts_with(length) && start.get(260..264) == Some(length))
        || matches!(start.get(..8), Some(b"\x08\0\0\0HEAD" | b"\0\0\0\x08HEAD"));
    let is_zip = start.starts_with(b"PK\x03\x04");
    match extension {
        _ if is_gadget => Some(GADGET),
        "spz" | "splat" | "ksplat" | "sog" if !start.starts_with(b"ply") => Some(SPLATS),
        _ if is_zip && memchr::memmem::find(start, b".npy").is_some() => {
            Some("a NumPy .npz archive; save the one array with numpy.save")
        }
        _ => MAGIC.iter().find(|(magic, _)| start.starts_with(magic)).map(|it| it.1),
    }
}

/// What a text is, if it is a format whose numbers would pass for a table's.
pub fn text(start: &[u8]) -> Option<String> {
    let lines = Vec::from_iter(text::lines(start).filter(|line| is_filled(line)).take(60));
    let word = |line: usize, at| lines.get(line).and_then(|line| text::words(line).nth(at));
    let first = word(0, 0).unwrap_or_default();
    let has_line = |test: &dyn Fn(&[u8]) -> bool| lines.iter().any(|line| test(line.trim_ascii()));
    let starts = |prefix: &str| has_line(&|line| line.starts_with(prefix.as_bytes()));
    let ends = |suffix: &str| has_line(&|line| line.ends_with(suffix.as_bytes()));
    // How many numbers each line has, or 0 if it has anything else.
    let numbers = |line: &&[u8]| {
        if text::words(line).all(is_number) { text::words(line).count() } else { 0 }
    };
    let shape = Vec::from_iter(lines.iter().take(10).map(numbers));
    let is_off =
        first.strip_suffix(b"OFF").is_some_and(|it| it.iter().all(|c| b"STCN4n".contains(c)));
    let is_gro = lines.get(1).is_some_and(|line| count(line).is_some())
        && lines
            .get(2)
            .is_some_and(|line| [23, 31, 39].iter().all(|&at| line.get(at + 1) == Some(&b'.')))
        && word(2, 0).is_some_and(|word| word[0].is_ascii_digit() && !is_number(word));

    let (name, way) = match first {
        _ if start.starts_with(b"# .PCD") || starts("FIELDS ") && starts("DATA ") => {
            return Some(PCD.into());
        }
        _ if is_off => ("an OFF mesh", TO_PLY),
        _ if shape == [1, 1, 3, 3, 3, 3, 4, 4, 4, 4] => {
            ("a PTX scan", "convert it to LAS or PLY, with CloudCompare")
        }
        b"$MeshFormat" => ("a Gmsh mesh", "export it as STL"),
        b"0" if word(1, 0) == Some(b"SECTION") => ("a DXF drawing", TO_PLY),
        _ if first.eq_ignore_ascii_case(b"ncols") => {
            ("an Esri ASCII grid", "convert it with `gdal_translate -of XYZ`")
        }
        _ if first.starts_with(b"{") => ("JSON", "save the particles as CSV"),
        [b'<', b'?' | b'!' | b'A'..=b'Z' | b'a'..=b'z', ..]
            if ends(">") && starts("</") || first == b"<?xml" =>
        {
            ("XML or HTML", "save the particles as CSV")
        }
        _ if ends("xlo xhi") => ("a LAMMPS data file", "write a dump with `write_dump all custom`"),
        _ if starts("ATOM   ") || starts("HETATM") || first == b"HEADER" && starts("COMPND") => {
            ("a PDB file", TO_XYZ)
        }
        _ if first.starts_with(b"data_") && starts("_") => ("a CIF file", TO_XYZ),
        _ if ends("V2000") || ends("V3000") || starts("@<TRIPOS>") => {
            ("a MOL, MOL2 or SDF file", TO_XYZ)
        }
        _ if shape.get(1..5) == Some(&[1, 3, 3, 3])
            && (starts("Direct") || starts("Cartesian")) =>
        {
            ("a VASP POSCAR file", TO_XYZ)
        }
        _ if starts("PRIMCOORD") => ("an XSF file", TO_XYZ),
        _ if start.starts_with(b"Number of particles =") && starts("H0(") => {
            ("an AtomEye CFG file", TO_XYZ)
        }
        _ if is_gro => ("a GROMACS .gro file", TO_XYZ),
        _ => return None,
    };
    Some(format!("{name}; {way}"))
}
