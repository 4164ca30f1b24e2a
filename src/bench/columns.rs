//! Rows of text, lined up to fit a terminal.

/// No line is longer than this.
pub const WIDTH: usize = 100;
const GAP: &str = "  ";

/// Lines the rows up. Where they would be too wide, the cells of the widest columns wrap.
pub fn align(rows: &[Vec<String>]) -> String {
    let length = |cell: &String| cell.chars().count();
    let natural = |column| rows.iter().filter_map(|row| row.get(column)).map(length).max();
    let mut widths: Vec<usize> = (0..).map_while(natural).map(|it| it.min(WIDTH)).collect();
    let room = WIDTH.saturating_sub(GAP.len() * widths.len().saturating_sub(1)).max(widths.len());
    while widths.iter().sum::<usize>() > room {
        widths.iter_mut().max().into_iter().for_each(|widest| *widest -= 1);
    }
    let mut text = String::new();
    for row in rows {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(it, &width)| wrap(it, width)).collect();
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let padded = cells.iter().zip(&widths).map(|(cell, &width)| {
                format!("{:width$}", cell.get(line).map_or("", String::as_str))
            });
            text += padded.collect::<Vec<_>>().join(GAP).trim_end();
            text += "\n";
        }
    }
    text
}

/// Breaks after a comma if it can, else between words, else anywhere.
fn wrap(cell: &str, width: usize) -> Vec<String> {
    let (cell, mut lines) = (cell.replace(char::is_control, " "), Vec::new());
    let mut rest = cell.as_str();
    while let Some((end, next)) = rest.char_indices().nth(width.max(1)) {
        let fitting = &rest[..end + next.len_utf8()];
        let pause = fitting.rfind(", ").map(|comma| comma + 1).or_else(|| fitting.rfind(' '));
        let (line, after) = rest.split_at(pause.filter(|&at| at > 0).unwrap_or(end));
        lines.push(line.to_owned());
        rest = after.trim_start();
    }
    lines.push(rest.to_owned());
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_table_fits_and_loses_no_letter(
            rows in prop::collection::vec(prop::collection::vec("[aé, \n]{0,130}", 0..8), 0..4),
        ) {
            let letters = |text: &str| text.chars().filter(|it| !it.is_whitespace()).count();
            let text = align(&rows);
            prop_assert!(text.lines().all(|line| line.chars().count() <= WIDTH));
            prop_assert_eq!(letters(&text), letters(&rows.concat().concat()));
        }
    }
}
