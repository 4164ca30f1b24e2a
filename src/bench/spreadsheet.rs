//! Runs as one CSV table, with a row for each result.

use super::compare::Saved;
use super::record::Measurement;
use super::score;
use crate::formats::text::csv_cell;
use std::collections::BTreeSet;

const COLUMNS: &str =
    "run,device,name,variant,route,renderer,unit,better,problem,valid,particles,value,spread";

/// Each detail that any result has gets a column. A value that cannot be used is left empty.
pub fn csv(runs: &[Saved]) -> String {
    let cell = |text: &str| String::from_utf8_lossy(&csv_cell(text, b',')).into_owned();
    let results = runs.iter().flat_map(|it| &it.run.results);
    let details: BTreeSet<_> = results.flat_map(|it| it.details.keys()).collect();
    let heading = [COLUMNS.into()].into_iter().chain(details.iter().map(|name| cell(name)));
    let mut lines = vec![heading.collect::<Vec<_>>().join(",")];
    for saved in runs {
        for it in score_row(saved).iter().chain(&saved.run.results) {
            let [route, renderer, problem] =
                [&it.route, &it.renderer, &it.problem].map(|it| it.as_deref().unwrap_or_default());
            let better = if it.is_time() { "lower" } else { "higher" };
            let (file, unit) = (&*saved.file, &*it.unit);
            let texts =
                [file, &it.device, &it.name, &it.variant, route, renderer, unit, better, problem];
            let numbers = [
                (it.particles > 0).then_some(it.particles as f64),
                (it.valid && !it.is_too_small()).then_some(it.value),
                (!it.samples_ms.is_empty()).then(|| it.spread()),
            ];
            let numbers = numbers
                .into_iter()
                .chain(details.iter().map(|&name| it.details.get(name).copied()))
                .map(|number| number.map(|it| it.to_string()).unwrap_or_default());
            let texts = texts.map(|text| if text.is_empty() { String::new() } else { cell(text) });
            let cells = texts.into_iter().chain([it.valid.to_string()]).chain(numbers);
            lines.push(cells.collect::<Vec<_>>().join(","));
        }
    }
    lines.join("\n")
}

fn score_row(Saved { run, .. }: &Saved) -> Option<Measurement> {
    let score = score::is_in(run).then(|| score::of(run))?;
    let row = Measurement {
        name: score::NAME.into(),
        variant: format!("version {}", score::VERSION),
        value: score.clone().unwrap_or_default(),
        unit: "points".into(),
        device: run.machine.device.clone(),
        ..Measurement::default()
    };
    Some(row.checked(score.map(drop).map_err(anyhow::Error::msg)))
}
