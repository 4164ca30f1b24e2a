use crate::formats::tests::{assert_refused, attributes, load};

/// Two vertices of assorted types, with lists before, inside and after them.
pub fn mixed(format: &str) -> Vec<u8> {
    let mut file = format!(
        "ply\nformat {format} 1.0\ncomment end_header is not here\n\
         element camera 1\nproperty list uchar short view\n\
         element vertex 2\nproperty char blue\nproperty double Y\nproperty list uint8 int links\n\
         property short x\nproperty uchar red\nproperty uchar green\nproperty float mass\n\
         property short Class\nproperty uint64 id\nproperty float u\n\
         element face 1\nproperty list uchar uint vertex_indices\nend_header\n"
    )
    .into_bytes();
    if format == "ascii" {
        file.extend(
            b"1 9\n-1 0.5 2 7 7 -3 1 0 2 -5 9007199254740993 1\n1 1.5 0 4 0 1 4 6 7 2\n1 0\n",
        );
        return file;
    }
    macro_rules! put {
        ($($value:expr),*) => {$(
            file.extend(if format.contains("big") { $value.to_be_bytes() } else { $value.to_le_bytes() });
        )*};
    }
    put!(1_u8, 9_i16);
    put!((-1_i8), 0.5_f64, 2_u8, 7_i32, 7_i32, (-3_i16), 1_u8, 0_u8, 2_f32);
    put!((-5_i16), 9_007_199_254_740_993_u64, 1_f32);
    put!(1_i8, 1.5_f64, 0_u8, 4_i16, 0_u8, 1_u8, 4_f32, 6_i16, 7_u64, 2_f32);
    put!(1_u8, 0_u32);
    file
}

#[test]
fn every_encoding_gives_the_same_vertices_and_refuses_every_cut() {
    for format in ["ascii", "binary_little_endian", "binary_big_endian"] {
        let file = mixed(format);
        let loaded = load(&file).unwrap();
        let expected = "Class: I64([-5, 6]), id: U64([9007199254740993, 7]), u: F32([1.0, 2.0])";
        assert_eq!(attributes(&loaded), expected);
        let particles = loaded.particles;
        assert_eq!(particles.position, [[-3.0, 0.5, 0.0], [4.0, 1.5, 0.0]], "{format}");
        assert_eq!(particles.color, [[1, 0, 255], [0, 1, 1]]);
        assert_eq!(particles.mass, [2.0, 4.0]);
        // A text file may lack its last line break.
        for length in 0..file.len() - usize::from(format == "ascii") {
            assert_refused(&file[..length], "cannot read");
        }
    }
}

#[test]
fn text_as_editors_save_it() {
    let clean = String::from_utf8(mixed("ascii")).unwrap();
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let edited = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace('\n', " \n\n").replace(' ', " \t"),
        clean.to_uppercase(),
        clean.replace(".5", ",5"),
    ];
    for file in edited.map(Vec::from).into_iter().chain([utf16]) {
        // Names keep their letter case.
        let [got, expected] = [load(file), load(&clean)].map(|it| format!("{it:?}").to_lowercase());
        assert_eq!(got, expected);
    }
}

fn plain(format: &str, count: &str, body: &[u8]) -> Vec<u8> {
    let header = format!(
        "ply\nformat {format} 1.0\nelement vertex {count}\nproperty float x\nproperty float y\nend_header\n"
    );
    [header.as_bytes(), body].concat()
}

#[test]
fn colours_of_any_depth_become_bytes() {
    for (scalar, values) in
        [("float", "1 0.5 0"), ("ushort", "65535 32896 0"), ("int", "255 128 0")]
    {
        let properties =
            ["x", "y", "red", "green", "blue"].map(|name| format!("property {scalar} {name}\n"));
        let file = format!(
            "ply\nformat ascii 1.0\nelement vertex 1\n{}end_header\n0 0 {values}",
            properties.concat()
        );
        assert_eq!(load(file).unwrap().particles.color, [[255, 128, 0]]);
    }
}

#[test]
fn faults_are_refused_with_their_place() {
    let binary = "binary_little_endian";
    assert_refused(plain(binary, "18446744073709551615", &[0; 8]), "that line 3 announces");
    assert_refused(plain("ascii", "2000000000", b"1 2\n"), "line 3 announces 2000000000");
    assert_refused(plain("ascii", "-1", b""), "line 3");
    assert_refused(plain("ascii", "0", b""), "no points");
    assert_refused(plain("ascii", "2", b"1 2\n"), "ends at line 7, after 1 of the 2");
    assert_refused(plain("ascii", "1", b"1 2\n3 4\n"), "line 8: there are more");
    assert_refused(plain("ascii", "2", b"1 2\n3 nan\n"), "line 8: y");
    assert_refused(plain(binary, "1", &[0; 16]), "a count or a type in its header is wrong");
    assert_refused(plain(binary, "1", &[0, 0, 0, 0, 0, 0, 0x80, 0x7F]), "y (inf) is not a finite");
}
