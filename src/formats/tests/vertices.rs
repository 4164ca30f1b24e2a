//! Meshes that are opened as points.

use super::*;

pub const OBJ: &str = "mtllib a.mtl\no Patch\nv 0 0 0 1 0.5 0\nv 1 0 0 0 0 1 # blue\nvn 0 0 1\n\
                       vt 0.5 0.5\nv 0 1 0 0 0 0\nv 1 1 0 0 0 0\nf 1//1 2//1 3//1\n";
pub const STL: &str = "solid patch\n facet normal 0 0 1\n  outer loop\n   vertex 0 0 0\n   vertex 1 0 0\n\
    vertex 0 1 0\nendloop\nendfacet\nfacet normal 0 0 1\nouter loop\nvertex 1 -0 0\nvertex 0 1 0\n\
    vertex 1 1 0\nendloop\nendfacet\nendsolid patch\n";
pub const CORNERS: [[f32; 3]; 4] = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];

/// A strip of triangles.
pub fn binary_stl(points: &[[f32; 3]]) -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid, as many binary files start").into_bytes();
    bytes.extend((points.len() as u32 - 2).to_le_bytes());
    for corners in points.windows(3) {
        bytes.extend([&[0; 12], bytemuck::cast_slice(corners), &[0; 2][..]].concat());
    }
    bytes
}

#[test]
fn each_vertex_is_one_point() {
    for bytes in [OBJ.into(), STL.into(), STL.to_uppercase().into(), binary_stl(&CORNERS)] {
        assert_eq!(load(bytes).unwrap().particles.position, CORNERS);
    }
    assert_eq!(load(OBJ).unwrap().particles.color[..2], [[255, 128, 0], [0, 0, 255]]);
}

#[test]
fn a_mesh_that_is_cut_or_damaged_is_refused() {
    assert_refused(OBJ.replace("v 0 1 0", "v 0 ? 0"), "line 7: y");
    let binary = binary_stl(&CORNERS);
    (0..binary.len()).for_each(|length| assert_refused(&binary[..length], "cannot read"));
    (0..STL.rfind("solid").unwrap())
        .for_each(|length| assert_refused(&STL[..length], "cannot read"));
}
