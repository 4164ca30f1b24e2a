//! The HDF5 snapshots of Gadget, AREPO, GIZMO and SWIFT: a group of datasets for each particle type.

mod dataset;
mod metadata;
#[cfg(test)]
pub(super) mod tests;
mod virial;

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use hdf5_pure::{File, Group};

use super::columns::{FIRST_ATTRIBUTE, Slots};
use super::field::{self, Column, Field, MAX_COLUMNS, POSITION, VELOCITY};
use super::scaling::{self, Rows, Scaling, Tally};
use super::text::{quote, quote_list};
use super::tipsy::{DARK_COLOR, GAS_COLOR, STAR_COLOR};
use super::{Columns, Loaded, ReadOptions};
use crate::particles::{Attribute, Values};
use dataset::Dataset;
use metadata::Metadata;

pub(super) const MAGIC: &[u8] = b"\x89HDF\r\n\x1a\n";

/// The particles of one type.
struct Family {
    number: u8,
    count: usize,
    /// From the header's table, where no dataset has the masses.
    mass: Option<f32>,
    datasets: Vec<Dataset>,
}

/// The library's errors, as one harmless line.
fn damaged(error: hdf5_pure::Error) -> anyhow::Error {
    let cause: String = error.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
    anyhow!(
        "it is cut short or damaged, or uses a part of HDF5 that is not read ({cause}); if h5py \
         opens it, copy its datasets to a new file without compression"
    )
}

pub(super) fn time(path: &Path) -> Option<f64> {
    Metadata::read(&File::open_streaming(path).ok()?).ok()?.time()
}

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let file = File::open_streaming(path).map_err(damaged)?;
    let (metadata, mut notes) = (Metadata::read(&file)?, Vec::new());
    let mut families = families(&file, &metadata, std::fs::metadata(path)?.len(), &mut notes)?;
    let columns = assign_columns(&mut families, &mut notes)?;
    let total = families.iter().fold(0, |sum: usize, family| sum.saturating_add(family.count));
    let colors = Vec::from_iter(families.iter().map(|it| color(it.number, &metadata)));
    let mut loaded = scaling::load(options, true, |scaling, extent| {
        let mut particles = columns.allocate(extent.of(total))?;
        let (mut all, mut tally) = (Slots::new(&mut particles), Tally::default());
        let mut own_colors = Vec::new();
        for (family, &color) in families.iter().zip(&colors) {
            let (first_row, slots) = (extent.of(total) - all.len(), all.take(family.count));
            own_colors.extend(std::iter::repeat_n(color, slots.len()));
            tally.add(family.fill(slots, &columns, scaling)?, first_row);
        }
        // Dark matter alone would be too dim to see.
        if colors.iter().any(|&color| color != DARK_COLOR) {
            particles.color = own_colors;
        }
        Ok(Rows::new(particles, tally))
    })?;
    let counts = Vec::from_iter(families.iter().map(|it| (it.number, it.count)));
    let listed =
        Vec::from_iter(counts.iter().map(|(number, count)| format!("{count} of type {number}")));
    loaded.notes.push(format!("its particles are {}", listed.join(", ")));
    loaded.notes.append(&mut notes);
    metadata.apply(&counts, &mut loaded);
    Ok(loaded)
}

/// Those of Tipsy's families. Types 2 and 3 are a galaxy's disc and bulge, but elsewhere they are
/// the coarse dark matter around a region of interest.
fn color(number: u8, metadata: &Metadata) -> [u8; 3] {
    match number {
        0 => GAS_COLOR,
        2 | 3 if !metadata.is_cosmological() => STAR_COLOR,
        4 | 5 => STAR_COLOR,
        _ => DARK_COLOR,
    }
}

/// The types that have positions, checked against the header. `size` is the file's, in bytes.
fn families(
    file: &File,
    metadata: &Metadata,
    size: u64,
    notes: &mut Vec<String>,
) -> Result<Vec<Family>> {
    let groups = file.root().groups().map_err(damaged)?;
    let (mut families, mut left_out) = (Vec::new(), Vec::new());
    ensure!(
        groups.iter().any(|name| name.starts_with("PartType")),
        "it is HDF5, but has no PartType groups as a Gadget, AREPO or SWIFT snapshot has; save its \
         particles as .npy with h5py"
    );
    metadata.check_is_whole()?;
    for number in 0..=u8::MAX {
        let (name, announced) = (format!("PartType{number}"), metadata.count(number));
        if !groups.contains(&name) {
            ensure!(
                announced.unwrap_or(0) == 0,
                "its header counts particles of type {number}, but it has no {name}"
            );
            continue;
        }
        let group = file.group(&name).map_err(damaged)?;
        let names = dataset_names(&group)?;
        let Some(positions) = names.iter().find(|it| *it == "Coordinates") else {
            // AREPO's tracers have ids only.
            notes.extend(
                (announced != Some(0))
                    .then(|| format!("{name} has no Coordinates, and was left out")),
            );
            continue;
        };
        let count = Dataset::rows(&group, positions)?;
        ensure!(
            announced.is_none_or(|announced| announced == count),
            "its header counts {} particles of type {number}, but {name} has {count}",
            announced.unwrap_or(0)
        );
        if count == 0 {
            continue;
        }
        let mut datasets = Vec::new();
        for own in &names {
            let path = || format!("{name}/{}", quote(own.as_bytes()).trim_matches('"'));
            match Dataset::open(&group, own, count, size).with_context(path) {
                Ok(dataset) => datasets.push(dataset),
                Err(error) if !fields(own).is_empty() => return Err(error),
                Err(_) => left_out.push(path()),
            }
        }
        let mass = metadata.mass(number)?;
        families.push(Family { number, count: usize::try_from(count)?, mass, datasets });
    }
    if !left_out.is_empty() {
        let names = quote_list(&Vec::from_iter(left_out.iter().map(String::as_str)));
        notes.push(format!("left out {names}, which cannot be read as numbers for each particle"));
    }
    ensure!(!families.is_empty(), "it has no particles with Coordinates");
    Ok(families)
}

/// In order, with those one group further down, such as EAGLE's `ElementAbundance/Iron`.
fn dataset_names(group: &Group) -> Result<Vec<String>> {
    let mut names = group.datasets().map_err(damaged)?;
    for inner in group.groups().map_err(damaged)? {
        let own = group.group(&inner).and_then(|it| it.datasets()).map_err(damaged)?;
        names.extend(own.iter().map(|name| format!("{inner}/{name}")));
    }
    names.sort();
    Ok(names)
}

/// The fields that a dataset of this name holds.
fn fields(name: &str) -> &'static [Field] {
    match name {
        "Coordinates" => &POSITION,
        "Velocities" | "Velocity" => &VELOCITY,
        // SWIFT's black holes have the last.
        "Masses" | "Mass" | "DynamicalMasses" => &[Field::Mass],
        _ => &[],
    }
}

/// Gives each dataset its columns. Datasets of one name share theirs among the families.
fn assign_columns(families: &mut [Family], notes: &mut Vec<String>) -> Result<Columns> {
    let mut attributes = vec![Attribute { name: "type".into(), values: Values::U8(Vec::new()) }];
    // How many families have each attribute, and whether it holds integers of 64 bits.
    let (mut holders, mut all_fields) = (vec![(families.len(), false)], Vec::new());
    for family in families.iter_mut() {
        let mut own_fields = Vec::new();
        for dataset in &mut family.datasets {
            let fields = Vec::from_iter(fields(&dataset.name).iter().map(|&it| Column::Field(it)));
            if fields.first().is_some_and(|first| !own_fields.contains(first)) {
                ensure!(
                    dataset.width == fields.len(),
                    "PartType{}/{} should have {} numbers for each particle",
                    family.number,
                    dataset.name,
                    fields.len()
                );
                own_fields.extend(&fields);
                dataset.columns = fields;
                continue;
            }
            for name in field::components(&dataset.name.replace('/', "_"), dataset.width) {
                let name = if name == "type" { "attribute_type".into() } else { name };
                let at = attributes.iter().position(|it| it.name == name).unwrap_or_else(|| {
                    attributes.push(Attribute { name, values: dataset.no_values.clone() });
                    holders.push((0, false));
                    attributes.len() - 1
                });
                let shared = &mut attributes[at].values;
                *shared = common_type(shared, &dataset.no_values);
                holders[at] = (holders[at].0 + 1, holders[at].1 || dataset.has_long_integers);
                dataset.columns.push(Column::Attribute(at));
            }
            ensure!(
                attributes.len() <= MAX_COLUMNS,
                "it has more than the limit of {MAX_COLUMNS} columns"
            );
        }
        if own_fields.contains(&Column::Field(Field::Mass)) {
            family.mass = None;
        } else if family.mass.is_some() {
            own_fields.push(Column::Field(Field::Mass));
        }
        all_fields.push(own_fields);
    }
    let mut zeroed = Vec::new();
    for (Attribute { name, values }, (holders, is_long)) in attributes.iter_mut().zip(holders) {
        // Only a float can be missing, and only a short integer fits one.
        match values {
            _ if holders >= families.len() => {}
            Values::F32(_) | Values::F64(_) => {}
            _ if is_long => zeroed.push(&**name),
            _ => *values = Values::F64(Vec::new()),
        }
    }
    notes.extend(
        (!zeroed.is_empty()).then(|| format!("the types that lack {} get 0", quote_list(&zeroed))),
    );
    for (field, what) in [(Field::Mass, "masses"), (Field::Vx, "velocities")] {
        let has = |fields: &Vec<Column>| fields.contains(&Column::Field(field));
        let lacking =
            families.iter().zip(&all_fields).filter(|it| !has(it.1) && all_fields.iter().any(has));
        notes.extend(
            lacking.map(|(it, _)| format!("type {} has no {what}, so they are 0", it.number)),
        );
    }
    Ok(Columns::holding(&all_fields.concat(), attributes))
}

/// A type that holds the values of both.
fn common_type(a: &Values, b: &Values) -> Values {
    use Values::*;
    match (a, b) {
        _ if a == b => a.clone(),
        (F32(_) | F64(_), _) | (_, F32(_) | F64(_)) => F64(Vec::new()),
        (U64(_), _) | (_, U64(_)) => U64(Vec::new()),
        _ => I64(Vec::new()),
    }
}

impl Family {
    fn fill(&self, mut slots: Slots, columns: &Columns, scaling: &Scaling) -> Result<Tally> {
        if let Some(mass) = self.mass {
            bytemuck::cast_slice_mut(slots.0[Field::Mass.place().0]).fill(mass);
        }
        slots.0[FIRST_ATTRIBUTE].fill(self.number);
        for (at, attribute) in columns.attributes.iter().enumerate() {
            let is_held =
                self.datasets.iter().any(|it| it.columns.contains(&Column::Attribute(at)));
            if !is_held && matches!(attribute.values, Values::F32(_) | Values::F64(_)) {
                slots.fill_with_nan(at);
            }
        }
        let mut tally = Tally::default();
        for dataset in &self.datasets {
            let filled = dataset.fill(slots.lend(), columns, scaling);
            tally.add(filled.with_context(|| format!("PartType{}", self.number))?, 0);
        }
        Ok(tally)
    }
}
