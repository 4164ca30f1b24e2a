//! Formats that are not read are refused by name, and never taken for a table.

use super::*;

const PCD: &str = "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nPOINTS 2\nDATA ascii\n1 2 3\n4 5 6\n";

#[test]
fn binary_formats_are_named() {
    let gadget = [&256_u32.to_le_bytes()[..], &[0; 8], &[3], &[0; 247], &256_u32.to_le_bytes()];
    for (bytes, words) in [
        (&b""[..], "it is empty"),
        (b"\x1f\x8b\x08\0", "gzip"),
        (b"\x7fELF\x02\x01\x01\0\0", "not text"),
        (&gadget.concat(), "Gadget binary"),
        (b"\x08\0\0\0HEAD\x08\x01\0\0", "Gadget binary"),
        (b"PK\x03\x04\0\0points.npy", ".npz"),
        (b"# .PCD v0.7\nFIELDS x y z\nDATA binary\n\0\0\0\0", "a PCD file"),
    ] {
        assert_refused(bytes, words);
    }
    let splats = "ply\nformat binary_little_endian 1.0\nelement chunk 1\nproperty float min_x\n\
                  element vertex 1\nproperty uint packed_position\nend_header\n";
    assert_refused(splats, "compressed Gaussian splats");
    assert!(super::super::foreign::binary(&[1; 32], "splat").unwrap().contains("splats"));
}

#[test]
fn text_formats_are_named() {
    let ptx = "1\n1\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n1 2 3 0.5\n";
    for (text, words) in [
        (PCD, "a PCD file"),
        (ptx, "a PTX scan"),
        ("\u{feff}# A mesh\r\nCOFF\r\n1 0 0\r\n1 2 3 9 9 9 9\r\n", "an OFF mesh"),
        ("ncols 3\nnrows 1\n1 2 3\n", "Esri"),
        ("Data\n\n1 atoms\n0 1 xlo xhi\nAtoms\n1 1 0.5 0.5 0.5\n", "LAMMPS data"),
        ("Water\n 1\n    1SOL     OW    1   0.126   1.624   1.679\n 1.8 1.8 1.8\n", "GROMACS"),
        ("ATOM      1  N   ALA A   1      11.104   6.134  -6.504\n", "PDB"),
        ("Si\n5.4\n1 0 0\n0 1 0\n0 0 1\n1\nDirect\n0 0 0\n", "POSCAR"),
        ("CRYSTAL\nPRIMCOORD\n1 1\n29 0.5 0.5 0.5\n", "XSF"),
        ("Number of particles = 1\nH0(1,1) = 9 A\n63.5\nCu\n0.5 0.5 0.5\n", "CFG"),
        ("{\"points\": [\n1, 2, 3\n]}\n", "JSON"),
        ("<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\">\n", "not PolyData"),
        ("Dear diary,\nnothing today.\n", "no rows of numbers"),
    ] {
        assert_refused(text, words);
    }
}

#[test]
fn flags_that_shape_a_table_read_any_text_as_one() {
    assert_eq!(load_with("--skip-lines 5", PCD).unwrap().particles.position[1], [4.0, 5.0, 6.0]);
}
