use super::*;
use crate::formats::{self, ReadOptions};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn read_with(text: &str, options: &ReadOptions) -> Loaded {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bodies");
    std::fs::write(&path, text).unwrap();
    formats::read(&path, options).unwrap()
}

fn read(text: &str) -> Loaded {
    read_with(text, &ReadOptions::default())
}

/// A table of two bodies, with x, y, vx, vy and the mass.
fn table(header: &str) -> Loaded {
    let separator = if header.contains(',') { "," } else { " " };
    read(&format!("{header}\n{}\n{}\n", ["0"; 5].join(separator), ["1"; 5].join(separator)))
}

#[track_caller]
fn assert_g(loaded: &Loaded, g: f64, time: &str) {
    let got = f64::from(loaded.gravity.g.unwrap_or(f32::NAN));
    assert!((got / g - 1.0).abs() < 1e-6, "{got}, not {g}: {:?}", loaded.notes);
    let said = |note: &String| note.ends_with(&format!("with time in {time}"));
    assert!(loaded.notes.iter().any(said), "{:?}", loaded.notes);
}

#[test]
fn each_system_of_units_has_its_published_g() {
    for (length, speed, mass, g, time) in [
        ("m", "m/s", "kg", 6.6743e-11, "s"),
        ("cm", "cm s^-1", "g", 6.6743e-8, "s"),
        ("km", "km s⁻¹", "10^24 kg", 66_743.0, "s"),
        ("km", "km/s", "M_sun", 1.327_124_4e11, "s"),
        ("Mm", "km/s", "M⊕", 398.600_4, "units of 16.67 min"),
        // The square of Gauss's constant.
        ("AU", "AU/d", "solMass", 0.017_202_098_95_f64.powi(2), "days"),
        ("au", "au per year", "solar masses", 39.476_926, "years"),
        ("pc", "km/s", "M☉", 4.300_917e-3, "units of 977800.0 years"),
        ("kpc", "kms", "1e10 Msun", 43_009.17, "units of 977.8 Myr"),
    ] {
        let header = format!("x [{length}],y ({length}),vx [{speed}],vy [{speed}],mass [{mass}]");
        assert_g(&table(&header), g, time);
    }
}

#[test]
fn units_are_found_wherever_a_header_puts_them() {
    for header in [
        "x_au,y_au,vx_au_day,vy_au_day,mass_msun",
        "X/AU,Y/AU,VX AU/day,VY AU/day,M solar masses",
        "pos[0] (au),pos[1] (au),vel[0] (au/d),vel[1] (au/d),m (Msun)",
        "x,y,vx,vy,mass\nAU,AU,AU/d,AU/d,M_sun",
        "x,y,vx,vy,mass\n[AU],,[AU/d],-,[M_sun]",
        "# x [AU] y [AU] vx [AU/d] vy [AU/d] mass [solar masses]",
        "# x y vx vy mass\n# AU AU AU/d AU/d Msun",
    ] {
        assert_g(&table(header), 2.959_122e-4, "days");
    }
    assert_eq!(read("pos_0_km,pos_1_km,pos_2_km\n1,2,3\n").particles.position, [[1.0, 2.0, 3.0]]);
    let remarks = read("name\tx\ty\tmass\tT\n\tAU\tAU\tMsun\tK\nSun\t0\t0\t1\t5772\n");
    assert_g(&remarks, 39.476_926, "years");
    let columns = Some("x [m],y,mass [kg]".into());
    assert_g(&read_with("1,2,3\n", &ReadOptions { columns, ..Default::default() }), G, "s");
    let properties = ["x_au", "y_au", "mass_msun"].map(|name| format!("property float {name}\n"));
    let header = format!("ply\nformat ascii 1.0\nelement vertex 1\n{}", properties.concat());
    assert_g(&read(&format!("{header}end_header\n1 2 3\n")), 39.476_926, "years");
}

#[test]
fn units_that_do_not_settle_g_get_a_note() {
    for (header, reason) in [
        ("x [m],y [m],vx,vy,mass [kg]", "the velocity has no unit"),
        ("x [m],y [m],vx [m/s],vy [m/s],mass", "the mass has no unit"),
        ("x [kpc/h],y [kpc/h],vx [km/s],vy [km/s],mass [Msun/h]", "known unit of position"),
        ("x [m],y [m],vx [m/s^2],vy [m/s^2],mass [kg]", "known unit of velocity"),
        ("x [m],y [m],vx [m/s],vy [m/s],mass [stone]", "known unit of mass"),
        ("x [Mpc],y [Mpc],vx [km/s],vy [km/s],mass [g]", "beyond the range"),
    ] {
        let Loaded { gravity, notes, .. } = table(header);
        assert!(gravity.g.is_none() && notes[0].contains(reason), "{header}: {notes:?}");
    }
    assert_eq!(table("x,y,vx,vy,mass").notes, [""; 0]);
}

#[test]
fn axes_are_brought_to_one_unit() {
    let loaded = read("x [km],y [km],z [m],vx [m/s],vy [km/h]\n1,2,300,1,36\n2,3,400,2,72\n");
    assert_eq!(loaded.particles.position, [[1.0, 2.0, 0.3], [2.0, 3.0, 0.4]]);
    assert_eq!(loaded.particles.velocity, [[1.0, 10.0, 0.0], [2.0, 20.0, 0.0]]);
    assert_eq!(loaded.notes, ["z was converted from m to km", "vy was converted from km/h to m/s"]);

    let survey = read("x [m],y [ft]\n500000,17000000\n500001,17000001\n");
    let y = survey.origin[1] + f64::from(survey.particles.position[1][1]);
    assert!((y - 17_000_001.0 * 0.3048).abs() < 1e-6 && survey.origin[1].fract() == 0.0, "{y}");
}

#[test]
fn any_text_is_a_positive_size_or_no_unit() {
    let rng_seed = RngSeed::Fixed(3);
    let config = Config { cases: 2000, rng_seed, failure_persistence: None, ..Config::default() };
    let piece = r"(10\^|1e|-1|[0-9]|inf|nan|km|Mm|au|s|kg|µ|☉|⁻¹|[ /_\[\]().-]){0,7}";
    let outcome = TestRunner::new(config).run(&piece, |name| {
        for field in [Field::X, Field::Vx, Field::Mass] {
            let size = size(field, in_name(field, &name).unwrap_or(&name));
            prop_assert!(size.is_none_or(|size| size > 0.0), "{size:?}");
        }
        Ok(())
    });
    outcome.unwrap();
}
