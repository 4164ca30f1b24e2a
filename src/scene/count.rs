//! Particle counts as people write them.

/// The most particles in one scene: indices are 32 bits wide, with room to round up.
pub const MAX: u64 = 4_000_000_000;

/// Reads `20000`, `20k`, `1.5M`, `1e6`, `20_000` or `20,000`.
pub fn parse(text: &str) -> Result<u64, String> {
    let unreadable = || format!("`{text}` is not a count; write it like 20000, 20k, 1.5M or 1e6");
    let plain = text.trim().replace(['_', ' '], "").to_ascii_lowercase();
    let (digits, scale) = [('k', 1e3), ('m', 1e6), ('g', 1e9), ('b', 1e9)]
        .into_iter()
        .find_map(|(suffix, scale)| Some((plain.strip_suffix(suffix)?, scale)))
        .unwrap_or((&plain, 1.0));
    let whole = digits.split('.').next().unwrap_or_default();
    if whole.split(',').skip(1).any(|group| group.len() != 3) {
        return Err(format!("the comma in `{text}` is ambiguous; write decimals as in 1.5M"));
    }
    let count = digits.replace(',', "").parse::<f64>().map_err(|_| unreadable())? * scale;
    if count.is_nan() {
        Err(unreadable())
    } else if count < 1.0 {
        Err("a scene needs at least 1 particle; try 20k".into())
    } else if count > MAX as f64 {
        Err(format!("{text} particles is past the limit of {}; try 1M", short(MAX)))
    } else if (count - count.round()).abs() > 1e-3 {
        Err(format!("`{text}` is not a whole number of particles"))
    } else {
        Ok(count.round() as u64)
    }
}

/// A count to three figures, rounded down, in a form that [`parse`] reads.
pub fn short(count: u64) -> String {
    let units = [(1_000_000_000, "B"), (1_000_000, "M"), (1_000, "k")];
    let Some((unit, suffix)) = units.into_iter().find(|&(unit, _)| count >= unit) else {
        return count.to_string();
    };
    let grain = 10u64.pow(count.ilog10() - 2);
    format!("{}{suffix}", (count / grain * grain) as f64 / unit as f64)
}

/// A count with its thousands set apart.
pub fn grouped(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}
