//! One measured number, compared with the expected one.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub expected: f64,
    /// Not a number, and null in JSON, if it could not be measured.
    pub got: f64,
    /// The most by which `got` may differ from `expected`.
    pub tolerance: f64,
    pub passed: bool,
    /// Why it could not be measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Check {
    pub fn near(name: impl Into<String>, expected: f64, got: f64, tolerance: f64) -> Self {
        let passed = (got - expected).abs() <= tolerance;
        Self { name: name.into(), expected, got, tolerance, passed, error: None }
    }

    /// Judges the value that is farthest from the expected one. A NaN, or no value at all, fails.
    pub fn worst(
        name: impl Into<String>,
        expected: f64,
        values: impl IntoIterator<Item = f64>,
        tolerance: f64,
    ) -> Self {
        let farther = |a: &f64, b: &f64| (a - expected).abs().total_cmp(&(b - expected).abs());
        Self::near(
            name,
            expected,
            values.into_iter().max_by(farther).unwrap_or(f64::NAN),
            tolerance,
        )
    }

    /// A check that an error cut short.
    pub fn broken(name: impl Into<String>, error: &anyhow::Error) -> Self {
        Self { error: Some(format!("{error:#}")), ..Self::near(name, 0.0, f64::NAN, 0.0) }
    }
}

/// Checks that this machine cannot run.
#[derive(Clone, Debug, Serialize)]
pub struct LeftOut {
    pub name: String,
    pub reason: String,
}

#[cfg(test)]
mod tests {
    use super::Check;

    #[test]
    fn the_worst_value_decides_and_no_value_fails() {
        let passes = |values: &[f64]| Check::worst("", 1.0, values.to_vec(), 0.25).passed;
        assert!(passes(&[0.75, 1.0, 1.25]));
        for bad in [0.7, 1.3, f64::NAN, -f64::NAN, f64::INFINITY] {
            assert!(!passes(&[1.0, bad, 1.1]), "{bad}");
        }
        assert!(!passes(&[]));
    }
}
