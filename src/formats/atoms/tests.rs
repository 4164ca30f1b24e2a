use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::formats::FIRST_FRAME_NOTE;
use crate::formats::tests::{assert_noted, assert_refused, attributes, load, load_with};

pub const DUMP: &str = "ITEM: UNITS\nmetal\nITEM: TIME\n0\nITEM: TIMESTEP\n0\n\
    ITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS pp pp pp\n0 10\n0 10\n0 10\n\
    ITEM: ATOMS id element xu yu zu x y z vz fx\n\
    9007199254740993 Na 11 2 3 1 2 3 -1 0\n1 Cl 4 5 6 4 5 6 1 0\n\
    ITEM: TIME\n0.5\nITEM: TIMESTEP\n100\nITEM: NUMBER OF ATOMS\n1\n\
    ITEM: BOX BOUNDS pp pp pp\n0 10\n0 10\n0 10\nITEM: ATOMS id xs ys zs\n1 0.5 0.5 1\n";

pub const EXTENDED: &str = "2\nLattice=\"9 0 0 0 9 0 0 0 9\" note=\"Properties=none\" \
    Properties=id:I:1:velo:R:3:pos:R:3:species:S:1:fixed:L:1:stress:R:2 time=2.5\n\
    7 -1 -2 -3 1 2 3 Na T 0 1\n8 0 0 0 4 5 6 \"Cl 35\" F 2 3\n";

#[test]
fn a_dump_is_read_by_its_names() {
    let loaded = load(DUMP).unwrap();
    assert_eq!(loaded.particles.position, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    assert_eq!(loaded.particles.velocity[0], [0.0, 0.0, -1.0]);
    assert_eq!(
        attributes(&loaded),
        "id: I64([9007199254740993, 1]), element: Text([\"Na\", \"Cl\"]), xu: F64([11.0, 4.0]), \
         yu: F64([2.0, 5.0]), zu: F64([3.0, 6.0]), fx: F64([0.0, 0.0])"
    );
    assert_noted(&loaded, FIRST_FRAME_NOTE);
    assert_eq!(load(DUMP.replace(' ', "\u{a0}")).unwrap(), loaded);
    assert_eq!(load_with("--columns _,_,x,y,z", DUMP).unwrap().particles.position[0][0], 11.0);
}

#[test]
fn fractions_of_any_tilted_box_become_positions() {
    let config = Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let strategy = ([-4..4, -4..4, -4..4], [0.0..1.0_f64, 0.0..1.0, 0.0..1.0]);
    let outcome = TestRunner::new(config).run(&strategy, |([xy, xz, yz], [a, b, c])| {
        // The corner is at (1, 2, 3), and the sides are 10, 20 and 30.
        let shifts = [0, xy, xz, xy + xz];
        let (low, high) = (1 + shifts.iter().min().unwrap(), 11 + shifts.iter().max().unwrap());
        let (south, north) = (2 + yz.min(0), 22 + yz.max(0));
        let boxes = [
            format!("xy xz yz pp pp pp\n{low} {high} {xy}\n{south} {north} {xz}\n3 33 {yz}"),
            format!("abc origin pp pp pp\n10 0 0 1\n{xy} 20 0 2\n{xz} {yz} 30 3"),
        ];
        let [xy, xz, yz] = [xy, xz, yz].map(f64::from);
        let expected = [1.0 + 10.0 * a + xy * b + xz * c, 2.0 + 20.0 * b + yz * c, 3.0 + 30.0 * c];
        for bounds in boxes {
            let dump = format!(
                "ITEM: NUMBER OF ATOMS\n1\nITEM: BOX BOUNDS {bounds}\nITEM: ATOMS xs ys zs\n{a} {b} {c}\n"
            );
            let got = load(dump).unwrap().particles.position[0];
            prop_assert!((0..3).all(|axis| (f64::from(got[axis]) - expected[axis]).abs() < 1e-5));
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn extended_xyz_is_read_by_its_properties() {
    let loaded = load(EXTENDED).unwrap();
    assert_eq!((loaded.time, loaded.particles.position[1]), (2.5, [4.0, 5.0, 6.0]));
    assert_eq!(loaded.particles.velocity[0], [-1.0, -2.0, -3.0]);
    assert_eq!(
        attributes(&loaded),
        "id: I64([7, 8]), species: Text([\"Na\", \"Cl 35\"]), fixed: Text([\"T\", \"F\"]), \
         stress_0: F64([0.0, 2.0]), stress_1: F64([1.0, 3.0])"
    );
    let massless = load("1\nProperties=pos:R:3:momenta:R:3\n1 2 3 4 5 6\n").unwrap();
    assert!(massless.particles.velocity.is_empty());
    assert_noted(&massless, "no masses to divide");
}

#[test]
fn plain_xyz_has_any_title() {
    for text in [
        "2\n\nO 1 2 3\nH 4 5 6\n",
        "2\nO 1 2 3\nH 4 5 6\n",
        "2\nstep 7 0.5 -1\nO 1 2 3\nH 4 5 6\n",
        "2\n9.0 9.0 9.0\nO 1 2 3\nH 4 5 6",
        "2\n# i = 0, time = 0.5, E = -1\n8 1 2 3\n1 4 5 6\n\n",
        "2\n\nwater\n\nO 1,0 2,0 3,0\n\nH 4,0 5,0 6,0\n",
        "2\nelement z y x\nO 3 2 1\nH 6 5 4\n",
        "2\ncharges\nO 1 2 3 -0.8\nH 4 5 6 0.4\n",
    ] {
        let loaded = load(text).unwrap_or_else(|error| panic!("{text:?}: {error:#}"));
        assert_eq!(loaded.particles.position, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], "{text:?}");
    }
    assert_noted(&load("1\n\nO 1 2 3 -4 5 6\n").unwrap(), "--columns species,x,y,z,vx,vy,vz");
}

#[test]
fn faults_are_refused_with_their_line() {
    let atoms = |names| format!("ITEM: NUMBER OF ATOMS\n1\nITEM: ATOMS {names}\n1 2 3\n");
    for (text, words) in [
        ("3\n\nO 1 2 3\nH 4 5 6\n", "after 2 of the 3 particles that line 1 announces"),
        ("2000000000\n\nO 1 2 3\n", "after 1 of the 2000000000"),
        ("1\n\nO 1 2 3\nH 4 5 6\n", "line 4: \"H 4 5 6\" follows the last row"),
        ("2\n\nO 1 2 3\nH 4 5\n", "line 4: \"H 4 5\" should have 4 values"),
        ("1\nProperties=species:S:1\nO\n", "declares no pos"),
        ("1\nProperties=pos:R:3:a:R:99999999\n1 2 3\n", "needs a count"),
        (&atoms("id type q"), "no positions"),
        (&atoms("xs ys zs"), "no BOX BOUNDS"),
        ("ITEM: TIMESTEP\n0\nITEM: NUMBER OF ENTRIES\n1\n", "not of atoms"),
    ] {
        assert_refused(text, words);
    }
    let first = &DUMP[..DUMP.rfind("ITEM: TIME\n").unwrap()];
    for text in [first, EXTENDED] {
        (0..text.len() - 1).for_each(|length| assert_refused(&text[..length], "cannot read"));
    }
}
