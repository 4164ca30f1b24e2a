//! The keys of `[look]` that hide some of a layer's particles.

use super::schema::{Describe, Span, Visitor, key};

/// The values that every particle has, besides the columns of a file.
const HIDE_BY: &[&str] = &["none", "speed", "x", "y", "z", "vx", "vy", "vz", "index"];

/// A particle is drawn only if it passes every test that is given.
#[derive(Clone, Debug, PartialEq)]
pub struct Hiding {
    /// The attribute that the ranges and values are of.
    pub by: String,
    pub show_range: Span,
    pub hide_range: Span,
    pub show_values: Vec<String>,
    pub hide_values: Vec<String>,
    /// The clipping box along x, y and z, in the file's coordinates.
    pub clip: [Span; 3],
}

impl Default for Hiding {
    fn default() -> Self {
        let (show_range, hide_range, show_values, hide_values, clip) = Default::default();
        Self { by: "none".into(), show_range, hide_range, show_values, hide_values, clip }
    }
}

impl Hiding {
    pub fn has_values(&self) -> bool {
        !self.show_values.is_empty() || !self.hide_values.is_empty()
    }

    fn has_tests(&self) -> bool {
        self.show_range.is_some() || self.hide_range.is_some() || self.has_values()
    }

    /// The attribute that is tested, if one is.
    pub fn attribute(&self) -> Option<&str> {
        let name = self.by.trim();
        (self.has_tests() && !name.is_empty() && !name.eq_ignore_ascii_case("none")).then_some(name)
    }

    pub fn is_active(&self) -> bool {
        self.attribute().is_some() || self.clip.iter().any(Option::is_some)
    }
}

impl Describe for Hiding {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.name(
            key(
                "hide_by",
                "",
                "What `show_range`, `hide_range`, `show_values` and `hide_values` test",
            ),
            &mut self.by,
            HIDE_BY,
        );
        let show = key(
            "show_range",
            "",
            "Draw only particles whose value is in this range; an end may be `inf` or `-inf`",
        );
        v.span(show, &mut self.show_range);
        let hide = key("hide_range", "", "Hide particles whose value is in this range");
        v.span(hide, &mut self.hide_range);
        let show = key("show_values", "", "Draw only particles with one of these values");
        v.names(show, &mut self.show_values);
        let hide = key("hide_values", "", "Hide particles with one of these values");
        v.names(hide, &mut self.hide_values);
        let [x, y, z] = &mut self.clip;
        v.span(key("clip_x", "m", "Draw only this range of x, in the file's coordinates"), x);
        v.span(key("clip_y", "m", "Draw only this range of y, in the file's coordinates"), y);
        v.span(key("clip_z", "m", "Draw only this range of z, in the file's coordinates"), z);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        let advice = "must name the column that the range or the values apply to, such as \"type\"";
        (self.has_tests() && self.attribute().is_none()).then(|| ("hide_by", advice.into()))
    }
}
