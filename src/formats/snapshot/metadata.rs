//! What a snapshot's attributes say of its counts, units, gravity and time.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use hdf5_pure::{AttrValue, File};

use super::{damaged, virial};
use crate::formats::Loaded;
use crate::formats::units::{self, G};

/// The groups that hold attributes, with the header before the parameters, which may repeat it.
const GROUPS: [&str; 7] = [
    "Header",
    "Units",
    "Parameters",
    "Cosmology",
    "GravityScheme",
    "InternalCodeUnits",
    "RuntimePars",
];
/// SWIFT runs in one system of units, and may write its particles in another.
const INTERNAL: &str = "InternalCodeUnits/";

/// The names of the units in cgs, in Gadget and AREPO, in GIZMO, and in SWIFT.
const LENGTH: [&str; 3] = ["UnitLength_in_cm", "UnitLength_In_CGS", "Unit length in cgs (U_L)"];
const MASS: [&str; 3] = ["UnitMass_in_g", "UnitMass_In_CGS", "Unit mass in cgs (U_M)"];
const SPEED: [&str; 2] = ["UnitVelocity_in_cm_per_s", "UnitVelocity_In_CGS"];
const TIME: [&str; 1] = ["Unit time in cgs (U_t)"];
/// What Gadget 2 and 3 call the types in their parameters.
const TYPE_NAMES: [&str; 6] = ["Gas", "Halo", "Disk", "Bulge", "Stars", "Bndry"];

/// Gadget's default units in SI: 1 kpc, 1e10 solar masses, and the time to go 1 kpc at 1 km/s.
const GADGET_UNITS: [f64; 3] = [3.085_678e19, 1.989e40, 3.085_678e16];

/// The numbers of each attribute, by its name.
pub struct Metadata(HashMap<String, Vec<f64>>);

impl Metadata {
    pub fn read(file: &File) -> Result<Self> {
        let (present, mut all) = (file.root().groups().map_err(damaged)?, HashMap::new());
        for group in GROUPS.into_iter().filter(|name| present.iter().any(|it| it == name)) {
            let prefix = if INTERNAL.starts_with(group) { INTERNAL } else { "" };
            for (name, value) in file.group(group).and_then(|it| it.attrs()).map_err(damaged)? {
                all.entry(format!("{prefix}{name}")).or_insert(numbers(&value));
            }
        }
        Ok(Self(all))
    }

    fn at(&self, name: &str, index: u8) -> Option<f64> {
        self.0.get(name)?.get(usize::from(index)).copied()
    }

    /// The first of these that is there and above zero.
    fn positive(&self, names: &[&str]) -> Option<f64> {
        names.iter().filter_map(|name| self.at(name, 0)).find(|it| it.is_normal() && *it > 0.0)
    }

    pub fn time(&self) -> Option<f64> {
        self.at("Time", 0).filter(|time| time.is_finite())
    }

    /// How many particles of a type the header announces.
    pub fn count(&self, number: u8) -> Option<u64> {
        self.at("NumPart_ThisFile", number).or(self.at("NumPart_Total", number)).map(|it| it as u64)
    }

    /// The mass of each particle of a type, if the mass table gives one.
    pub fn mass(&self, number: u8) -> Result<Option<f32>> {
        let mass = self.at("MassTable", number).unwrap_or(0.0);
        ensure!(
            (0.0..=f32::MAX).contains(&(mass as f32)),
            "its MassTable gives type {number} a mass of {mass:?}"
        );
        Ok((mass > 0.0).then_some(mass as f32))
    }

    pub fn check_is_whole(&self) -> Result<()> {
        let files = self.positive(&["NumFilesPerSnapshot"]).unwrap_or(1.0);
        ensure!(
            files <= 1.0,
            "it is one of the {files} files of a snapshot; join them with h5py, or write the \
             snapshot with NumFilesPerSnapshot 1"
        );
        Ok(())
    }

    pub fn is_cosmological(&self) -> bool {
        let flag =
            ["ComovingIntegrationOn", "Cosmological run"].iter().find_map(|it| self.at(it, 0));
        // Otherwise it is one if its time is the scale factor.
        let by_time = || {
            let scale = self.time()? * (1.0 + self.at("Redshift", 0)?);
            Some((scale - 1.0).abs() < 1e-3 && self.positive(&["Omega0"]).is_some())
        };
        flag.map(|flag| flag != 0.0).or_else(by_time).unwrap_or(false)
    }

    /// The units of length, mass and time, in SI.
    fn units(&self) -> Option<[f64; 3]> {
        let (length, mass) = (self.positive(&LENGTH)?, self.positive(&MASS)?);
        let time = self.positive(&SPEED).map(|speed| length / speed).or(self.positive(&TIME))?;
        Some([length / 100.0, mass / 1000.0, time])
    }

    /// A type's softening, as the length of the equivalent Plummer sphere.
    fn softening(&self, number: u8) -> Option<f64> {
        let scale = self.positive(&["Scale-factor", "Time"]).filter(|_| self.is_cosmological());
        // A cosmological run has a comoving length, up to a greatest physical one.
        let either = |comoving: &str, physical: &str| {
            let physical = self.positive(&[physical]);
            let comoving = self.positive(&[comoving]);
            let limit = physical.zip(scale).map(|(length, scale)| length / scale);
            comoving.into_iter().chain(limit).reduce(f64::min).or(physical)
        };
        // Gadget 4 and AREPO.
        let by_class = ["Class", "Type"].iter().find_map(|word| {
            let class = self.at(&format!("Softening{word}OfPartType{number}"), 0)?;
            either(
                &format!("SofteningComoving{word}{class}"),
                &format!("SofteningMaxPhys{word}{class}"),
            )
        });
        let by_name = || {
            let name = TYPE_NAMES.get(usize::from(number))?;
            either(&format!("Softening{name}"), &format!("Softening{name}MaxPhys"))
        };
        let of_swift = || {
            let kind = if matches!(number, 1 | 2) { "DM" } else { "baryon" };
            let name = |how| {
                format!("{how} {kind} softening length (Plummer equivalent) [internal units]")
            };
            let internal = self.positive(&[&format!("{INTERNAL}{}", LENGTH[2])]);
            let factor = internal.zip(self.positive(&LENGTH)).map_or(1.0, |(from, to)| from / to);
            let comoving = if scale.is_some() { name("Comoving") } else { String::new() };
            Some(factor * either(&comoving, &name("Maximal physical"))?)
        };
        by_class.or_else(by_name).or_else(of_swift)
    }

    /// Sets the time, the unit of length, G and the softening. `counts` has each type's number and count.
    pub fn apply(&self, counts: &[(u8, usize)], loaded: &mut Loaded) {
        loaded.time = self.time().unwrap_or(0.0);
        if self.is_cosmological() {
            loaded.notes.push(
                "it is a cosmological snapshot, and its values stay as stored (comoving, and perhaps \
                 over h); gravity here has no expansion and no periodic box"
                    .into(),
            );
        } else {
            loaded.length_unit =
                self.units().and_then(|[length, ..]| units::name_of_length(length));
        }
        if loaded.particles.mass.is_empty() {
            return;
        }
        if counts.iter().any(|it| it.0 == 0) {
            loaded.notes.push("its gas feels gravity only, and no pressure".into());
        }
        self.apply_g(loaded);
        let lengths = counts
            .iter()
            .filter_map(|&(number, count)| Some((count, number, self.softening(number)? as f32)));
        let lengths = Vec::from_iter(lengths.filter(|it| it.2.is_normal()));
        let Some(&(_, number, length)) = lengths.iter().max_by_key(|it| it.0) else { return };
        loaded.gravity.softening = Some(length);
        if lengths.iter().any(|it| it.2 != length) {
            loaded.notes.push(format!(
                "its types have different softenings, but all bodies share one: that of the commonest, \
                 type {number}"
            ));
        }
    }

    fn apply_g(&self, loaded: &mut Loaded) {
        let g_in = |[length, mass, time]: [f64; 3]| G * mass * time * time / length.powi(3);
        let own =
            self.positive(&["GravityConstantInternal", "Gravitational_Constant_In_Code_Inits"]);
        let (g, note) = match (own, self.units()) {
            (Some(g), _) => (g, None),
            (None, Some(units @ [.., time])) => {
                (g_in(units), Some(units::note_on_g(g_in(units) as f32, time)))
            }
            (None, None) if virial::suits(&loaded.particles, g_in(GADGET_UNITS)) => {
                let note = "it records no units, but its speeds suit Gadget's usual kpc, km/s and 1e10 \
                            solar masses, so G was guessed from those";
                (g_in(GADGET_UNITS), Some(note.into()))
            }
            (None, None) => {
                let usual = g_in(GADGET_UNITS).round();
                let note = format!(
                    "it records no units; if they are Gadget's usual kpc, km/s and 1e10 solar masses, \
                     use --set model.g={usual}"
                );
                return loaded.notes.push(note);
            }
        };
        loaded.gravity.g = Some(g as f32).filter(|g| g.is_normal());
        loaded.notes.extend(note);
    }
}

/// Some programs write their parameters as text.
fn numbers(value: &AttrValue) -> Vec<f64> {
    let signed = || Some(value.to_i64s()?.into_iter().map(|it| it as f64).collect());
    let text = || Some(vec![value.as_str()?.trim().parse().ok()?]);
    value.to_f64s().or_else(signed).or_else(text).unwrap_or_default()
}
