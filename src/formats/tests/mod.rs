//! Tests that span formats, and the helpers of each format's own tests.

mod cases;
mod checkpoints;
mod foreign;
mod frames;
mod fuzz;
mod properties;
mod round_trips;
mod samples;
mod vertices;

use super::*;

/// Runs `action` on a file that has `bytes` and a name that gives nothing away.
pub fn with_file<T>(bytes: impl AsRef<[u8]>, action: impl FnOnce(&Path) -> T) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    action(file.path())
}

pub fn load(bytes: impl AsRef<[u8]>) -> Result<Loaded> {
    with_file(bytes, |path| read(path, &ReadOptions::default()))
}

/// Reads with the flags of a command line.
pub fn load_with(flags: &str, bytes: impl AsRef<[u8]>) -> Result<Loaded> {
    #[derive(clap::Parser)]
    struct Flags {
        #[command(flatten)]
        options: ReadOptions,
    }
    let flags = <Flags as clap::Parser>::parse_from(["test"].into_iter().chain(flags.split(' ')));
    with_file(bytes, |path| read(path, &flags.options))
}

#[track_caller]
pub fn assert_noted(loaded: &Loaded, words: &str) {
    assert!(loaded.notes.iter().any(|note| note.contains(words)), "{words}: {:?}", loaded.notes);
}

/// Each attribute's name, type and values, as text, in which NaN equals NaN.
pub fn attributes(loaded: &Loaded) -> String {
    let all = loaded.particles.attributes.iter();
    all.map(|each| format!("{}: {:?}", each.name, each.values)).collect::<Vec<_>>().join(", ")
}

#[track_caller]
pub fn assert_refused(bytes: impl AsRef<[u8]>, words: &str) {
    let shown = text::quote(bytes.as_ref());
    let message = format!("{:#}", load(bytes).expect_err(&shown));
    assert!(message.contains(words) && !message.contains('\n'), "{shown}: {message}");
}

#[test]
fn content_tells_the_kind() {
    for (content, kind) in [
        (&b"# mine\ndt = 0.01\n[model]\nup = [\n0, 0, 1\n]\n"[..], Kind::Scene),
        (b"\xEF\xBB\xBF[model]\r\nbroken = \r\n", Kind::Scene),
        (b"N = 2\nx,y\n1,2\n3,4\n", Kind::Particles),
        (b"[Data]\n1 2 3\n", Kind::Particles),
        (b"ply \n", Kind::Particles),
        (checkpoint::MAGIC, Kind::Checkpoint),
    ] {
        assert_eq!(with_file(content, sniff).unwrap(), kind, "{}", text::quote(content));
    }
}

/// A little-endian file with one gas, one dark and one star particle.
fn tipsy_of_each_family() -> Vec<u8> {
    let mut bytes = 2.5_f64.to_le_bytes().to_vec();
    bytes.extend([3, 3, 1, 1, 1, 0xDEAD_u32].map(u32::to_le_bytes).as_flattened());
    bytes.extend((1..=12 + 9 + 11).flat_map(|field| (field as f32).to_le_bytes()));
    bytes
}

#[test]
fn tipsy_keeps_its_families() {
    let loaded = load(tipsy_of_each_family()).unwrap();
    assert_eq!((loaded.time, &loaded.particles.mass[..]), (2.5, &[1.0, 13.0, 22.0][..]));
    assert_eq!(loaded.particles.position[2], [23.0, 24.0, 25.0]);
    assert_eq!(loaded.particles.velocity[1], [17.0, 18.0, 19.0]);
    let written = round_trips::save(&loaded, "tipsy", 2);
    assert_eq!(written[8..28], *[3_u32, 3, 1, 1, 1].map(u32::to_be_bytes).as_flattened());
    assert_eq!(format!("{:?}", load(written).unwrap()), format!("{loaded:?}"));
    assert!(attributes(&loaded).starts_with("rho: F32([8.0, NaN, NaN]), temp: F32([9.0,"));
    assert!(
        attributes(&loaded).ends_with("eps: F32([NaN, 20.0, 31.0]), phi: F32([12.0, 21.0, 32.0])")
    );
}

#[test]
fn tipsy_of_doubles_keeps_what_floats_would_round() {
    let mut bytes = tipsy_of_each_family()[..32].to_vec();
    bytes.extend((1..=12 + 9 + 11).flat_map(|field| (f64::from(field) + 1e7 + 0.25).to_le_bytes()));
    let loaded = load(bytes).unwrap();
    assert_eq!(loaded.origin[0] + f64::from(loaded.particles.position[0][0]), 10_000_002.25);
    assert!(attributes(&loaded).starts_with("rho: F64([10000008.25, NaN, NaN])"));
    assert_noted(&loaded, "its values are in double precision");
}

#[test]
fn bad_tipsy_is_refused_with_its_offset() {
    let changed = |at: usize, bytes: &[u8]| {
        let mut file = tipsy_of_each_family();
        file[at..at + bytes.len()].copy_from_slice(bytes);
        file
    };
    assert_refused(changed(84, &f32::NAN.to_le_bytes()), "byte 80: x (NaN) is not a finite");
    assert_refused(changed(32, &(-1.0_f32).to_le_bytes()), "byte 32: mass (-1.0) is negative");
    assert_refused(changed(8, &[9]), "the total at byte 8 is 9");
    let huge = [2_000_000_002_u32, 3, 2_000_000_000].map(u32::to_le_bytes);
    assert_refused(changed(8, huge.as_flattened()), "ends at byte 160");
}

#[test]
fn a_series_keeps_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("all.pvd");
    vtk::Collection::new(&path).unwrap().add(0.5, Path::new("out/a\"<&.vtp")).unwrap();
    let xml = std::fs::read_to_string(path).unwrap();
    assert!(xml.contains(r#"timestep="0.5" part="0" file="a&#34;&#60;&#38;.vtp""#), "{xml}");
}
