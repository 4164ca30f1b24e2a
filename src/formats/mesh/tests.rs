use super::samples::{cuboid, cup};
use super::*;
use crate::random::Random;

const CUBE_OBJ: &str = "# A cube\nmtllib none.mtl\no cube\n\
    v 0 0 0\nv 2 0 0\nv 0 2 0\nv 2 2 0\nv 0 0 2\nv 2 0 2\nv 0 2 2\nv 2 2 2\nvn 0 0 1\nvt 0.5\n\
    f 1 3 4 2\nf 5/1/1 6/1/1 8/1/1 7/1/1\ng sides\nf 1//1 2//1 6//1 5//1\nf -6 -2 -1 -5\n\
    f 1 5 7 3\nf 2 4 8 6\nl 1 8\n";

fn cube() -> Vec<[Vec3; 3]> {
    cuboid(Vec3::ZERO, Vec3::splat(2.0))
}

fn text_stl(triangles: &[[Vec3; 3]]) -> String {
    let facet = |corners: &[Vec3; 3]| {
        let vertices =
            corners.map(|it| format!("  vertex {:e} {} {}\n", it.x, it.y, it.z)).concat();
        format!("facet normal 0 0 1\n outer loop\n{vertices} endloop\nendfacet\n")
    };
    format!("solid part\n{}endsolid part\n", triangles.iter().map(facet).collect::<String>())
}

fn binary_stl(title: &str, triangles: &[[Vec3; 3]]) -> Vec<u8> {
    let mut bytes = format!("{title:80}").into_bytes();
    bytes.extend((triangles.len() as u32).to_le_bytes());
    for corners in triangles {
        bytes.extend([&[0; 12], bytemuck::bytes_of(corners), &[0; 2]].concat());
    }
    bytes
}

fn load(contents: impl AsRef<[u8]>) -> Result<Mesh> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), contents).unwrap();
    read(file.path())
}

#[test]
fn a_cube_reads_the_same_however_it_is_saved() {
    let stl = text_stl(&cube());
    let mut files =
        vec![binary_stl("made by a test", &cube()), binary_stl("solid part\n", &cube())];
    let texts = [
        CUBE_OBJ.to_owned(),
        CUBE_OBJ.replace("v 2 2 2", "v 2 2 2 1 0 0 1 # red").replace("f 2 4 ", "f 2 4 \\\n"),
        stl.replace(" part", "").replace("0 0 1", "nan nan nan"),
        text_stl(&cube()[..5]) + &text_stl(&cube()[5..]),
        stl,
    ];
    for text in texts {
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        files.extend([windows, text.to_uppercase(), text.replace(' ', "\t"), text].map(Vec::from));
        files.push(utf16);
    }
    for file in files {
        let mesh = load(&file).unwrap();
        assert_eq!((mesh.positions.len(), mesh.triangles.len()), (8, 12));
        assert_eq!((mesh.bounds(), mesh.notes.len()), ((Vec3::ZERO, Vec3::splat(2.0)), 0));
        assert!((mesh.volume() - 8.0).abs() < 1e-9);
    }
}

#[test]
fn wrong_facings_and_hairline_cracks_are_repaired_and_reported() {
    let turn = |count: usize| {
        let mut triangles = cube();
        triangles[..count].iter_mut().for_each(|corners| corners.swap(0, 1));
        triangles
    };
    let mut cracked = cube();
    cracked[3][1] += 3e-6;
    for (triangles, note) in [(turn(12), "inside out"), (turn(3), "turned 3"), (cracked, "cracks")]
    {
        let mesh = Mesh::new(&triangles).unwrap();
        assert!((mesh.volume() - 8.0).abs() < 1e-4);
        assert!(mesh.notes.concat().contains(note), "{:?}", mesh.notes);
    }
}

#[test]
fn a_concave_face_is_covered_exactly_from_any_corner() {
    let mut outline = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3), (0, 2)]
        .map(|(x, z)| Vec3::new(x as f32, 5.0, z as f32));
    for _ in 0..outline.len() {
        outline.rotate_left(1);
        let mut triangles = Vec::new();
        polygon::triangulate(&outline, &mut triangles).unwrap();
        let area: f32 = triangles.iter().map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
        assert_eq!((triangles.len(), area), (7, 7.0));
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let binary = binary_stl("", &cube());
    let mut infinite = cube();
    infinite[2][0].y = f32::NAN;
    let cases: [(Vec<u8>, &str); 10] = [
        (text_stl(&cube()[2..]).into(), "4 edges are open"),
        (CUBE_OBJ.replace("v 2 0 2", "v 2,0 0,0 2,0").into(), "line 9: a vertex needs"),
        (CUBE_OBJ.replace("f 1 5 7 3", "f 1 5 x").into(), "line 19: a face needs"),
        (CUBE_OBJ.replace("f 1 5 7 3", "f 1 5 70").into(), "a vertex that the file does not have"),
        ("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 3 2 1".into(), "encloses no volume"),
        ("x,y,z\n1,2,3\n".into(), "no faces"),
        (Vec::new(), "no faces"),
        (binary[..400].to_vec(), "announces 12 triangles but holds 6"),
        (binary_stl("", &infinite), "NaN"),
        (text_stl(&cube())[..150].into(), "facet 2 is damaged"),
    ];
    for (file, cause) in cases {
        let message = format!("{:#}", load(file).unwrap_err());
        assert!(message.contains("cannot read") && message.contains(cause), "{message}");
    }
}

#[test]
fn damage_gives_an_error_or_a_closed_mesh() {
    let files = [CUBE_OBJ.into(), text_stl(&cube()).into_bytes(), binary_stl("", &cup(0.1))];
    for seed in 0..600 {
        let (mut file, mut random) = (files[seed % 3].clone(), Random::new(seed as u32, 0, 0));
        let mut below = |count: usize| (random.unit() * count as f32) as usize;
        for _ in 0..1 + below(3) {
            let place = below(file.len());
            file[place] = b"0123456789 -/\\\nfe\xff"[below(18)];
        }
        if let Ok(mesh) = load(file) {
            assert!(mesh.volume() > 0.0 && mesh.positions.iter().all(|it| it.is_finite()));
        }
    }
}
