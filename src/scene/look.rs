//! How a layer is drawn.

use super::catalog::{self, Catalog};
use super::hiding::Hiding;
use super::over_life::OverLife;
use super::schema::{Describe, FRACTION, HUGE, Key, POSITIVE, Visitor, key};
use super::settings::StyleSettings;
use glam::{DVec2, Vec2};
use std::any::Any;

/// The values that every particle has, besides the columns of a file.
const COLOR_BY: &[&str] =
    &["age", "speed", "density", "own", "x", "y", "z", "vx", "vy", "vz", "index"];
const SIZE_BY: &[&str] =
    &["none", "age", "speed", "density", "x", "y", "z", "vx", "vy", "vz", "index"];

/// An attribute that drives colour or size.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub attribute: String,
    /// The values at the two ends of the scale. If they are equal, the attribute's own are used.
    pub range: DVec2,
    pub is_log: bool,
}

impl Binding {
    pub fn new(attribute: &str) -> Self {
        Self { attribute: attribute.into(), range: DVec2::ZERO, is_log: false }
    }

    pub fn is(&self, attribute: &str) -> bool {
        self.attribute.trim().eq_ignore_ascii_case(attribute)
    }

    pub fn has_range(&self) -> bool {
        self.range.x != self.range.y
    }

    fn describe_range(&mut self, key: Key, v: &mut dyn Visitor) {
        let mut span = (self.range != DVec2::ZERO).then(|| self.range.to_array());
        v.span(key, &mut span);
        self.range = span.unwrap_or_default().into();
    }

    fn conflict(&self, range_key: &'static str) -> Option<(&'static str, String)> {
        if self.range.abs().max_element() > HUGE.into() {
            return Some((range_key, "must be two finite numbers within ±1e18".into()));
        }
        (self.is_log && self.has_range() && self.range.min_element() <= 0.0)
            .then(|| (range_key, "must be above 0 at both ends on a log scale".into()))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    catalog: &'static Catalog,
    /// A place in the catalog.
    pub style: usize,
    pub extent: f32,
    pub color_by: Binding,
    pub color_bar: bool,
    /// The number of a named or a custom [`super::palette`].
    pub palette: usize,
    pub top_speed: f32,
    pub brightness: f32,
    pub size: f32,
    pub size_by: Binding,
    /// The factors on the size at the two ends of the scale of `size_by`.
    pub size_factors: Vec2,
    pub hiding: Hiding,
    pub final_size: f32,
    pub over_life: OverLife,
    pub fade: f32,
    pub streak: f32,
    /// The length of the trails in turns, and how many of the first particles have one.
    pub orbits: f32,
    pub orbit_count: u64,
    pub labels: String,
    /// Those of every style, so that changing the style and back loses nothing.
    styles: Vec<Box<dyn StyleSettings>>,
}

impl Look {
    pub fn new(catalog: &'static Catalog) -> Self {
        Self {
            catalog,
            style: 0,
            extent: 2.5,
            color_by: Binding::new("age"),
            color_bar: true,
            palette: 0,
            top_speed: 5.0,
            brightness: 1.0,
            size: 1.0,
            size_by: Binding::new("none"),
            size_factors: Vec2::new(0.3, 2.0),
            hiding: Hiding::default(),
            final_size: 1.0,
            over_life: OverLife::default(),
            fade: 0.0,
            streak: 0.0,
            orbits: 0.0,
            orbit_count: 100,
            labels: "none".into(),
            styles: catalog.styles.iter().map(|style| (style.settings)()).collect(),
        }
    }

    /// One style's own keys.
    pub fn settings<T: StyleSettings + Clone + Default>(&self) -> T {
        let found = self.styles.iter().find_map(|style| (&**style as &dyn Any).downcast_ref());
        found.cloned().unwrap_or_default()
    }

    /// The most memory that its style holds for a particle.
    pub fn bytes_per_particle(&self) -> u64 {
        self.styles[self.style].bytes_per_particle()
    }

    /// The keys of the style that is in use.
    pub fn own_settings(&self) -> &dyn StyleSettings {
        &*self.styles[self.style]
    }

    pub(super) fn files_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.styles.iter_mut().flat_map(|style| style.files_mut())
    }

    /// Whether the colours need a pass of their own. Drawing finds the simple ones by itself.
    pub fn binds_color(&self) -> bool {
        let by = &self.color_by;
        let is_simple = ["age", "speed", "density"].iter().any(|name| by.is(name));
        !by.is("own") && (!is_simple || by.has_range() || by.is_log)
    }

    pub fn binds_size(&self) -> bool {
        !self.size_by.is("none") && !self.size_by.is("")
    }

    /// Whether a range, a list of values or a clipping box may hide some particles.
    pub fn hides(&self) -> bool {
        self.hiding.is_active()
    }

    pub fn label_column(&self) -> Option<&str> {
        Some(self.labels.trim()).filter(|it| !it.is_empty() && !it.eq_ignore_ascii_case("none"))
    }

    /// Whether it has trails or labels.
    pub fn is_annotated(&self) -> bool {
        self.orbits > 0.0 || self.label_column().is_some()
    }
}

impl Look {
    /// `has_lives` says whether the model's particles are born and die.
    pub(super) fn describe_for(&mut self, has_lives: bool, v: &mut dyn Visitor) {
        let styles = catalog::names(&self.catalog.styles);
        v.choice(key("style", "", "What a particle is drawn as"), &mut self.style, &styles);
        let own = self.own_settings();
        let (takes_colors, takes_curves) = (own.takes_colors(), own.takes_life_curves());
        let borrowed = own.borrows_keys_of();
        let brightness = key(
            "brightness",
            "",
            "The exposure; the picture is equally bright at any particle count",
        );
        v.number(brightness, &mut self.brightness, 0.0..=1e4);
        if v.wants(takes_colors) {
            self.describe_color(v);
        }
        self.describe_size(v);
        let streak =
            key("streak", "s", "Stretches a particle over the distance that it moves in this time");
        v.number(streak.shown_if(takes_curves), &mut self.streak, 0.0..=100.0);
        let extent =
            "How wide the scene is: it scales exposure, sprites, ground, smoke and pointer";
        v.number(key("extent", "m", extent).labelled("Scene width"), &mut self.extent, POSITIVE);
        for (index, settings) in self.styles.iter_mut().enumerate() {
            if v.wants(index == self.style || borrowed == Some(styles[index])) {
                settings.describe(v);
            }
        }

        v.heading("Over life", true);
        let fade =
            key("fade", "", "How much a particle dims as its life runs out: 0 not at all, 1 fully");
        v.number(fade.shown_if(has_lives || self.fade > 0.0), &mut self.fade, FRACTION);
        if v.wants(takes_curves && (has_lives || !self.over_life.is_empty())) {
            let final_size =
                key("final_size", "", "The size at the end of life, relative to that at birth");
            v.number(final_size, &mut self.final_size, 0.0..=20.0);
            self.over_life.describe(v);
        }

        v.heading("Orbits and labels", false);
        if v.wants(!has_lives) {
            let orbits =
                key("orbits", "", "The length of the orbit trails, in orbits; 0 hides them");
            v.number(orbits, &mut self.orbits, 0.0..=20.0);
            let count = key("orbit_count", "", "How many of the first particles leave a trail");
            v.integer(count.shown_if(self.orbits > 0.0), &mut self.orbit_count, 1..=500);
            let labels = key("labels", "", "The column whose text labels each particle");
            v.name(labels, &mut self.labels, &["none"]);
        }
        v.heading("Hiding", false);
        self.hiding.describe(v);
    }

    fn describe_color(&mut self, v: &mut dyn Visitor) {
        let color_by =
            key("color_by", "", "The quantity that picks each particle's colour from the palette");
        v.name(color_by, &mut self.color_by.attribute, COLOR_BY);
        let (by, is_bound) = (&self.color_by, self.binds_color());
        let is_replaced = by.is("age") && !is_bound && !self.over_life.color.is_empty();
        let has_palette = !by.is("own") && !is_replaced;
        let has_scale = is_bound || !by.is("own") && !by.is("age");
        let has_top_speed = by.is("speed") && !by.has_range();
        let palette = key("palette", "", "The colours, by name or as a list from dark to bright");
        v.palette(palette.shown_if(has_palette), &mut self.palette);
        let top_speed = key("top_speed", "m/s", "The speed at the palette's bright end");
        v.number(top_speed.shown_if(has_top_speed), &mut self.top_speed, POSITIVE);
        if v.wants(has_scale) {
            let range =
                "The values at the palette's dark and bright ends; if equal, the data's range";
            self.color_by.describe_range(key("color_range", "", range), v);
            let log = key("color_log", "", "Colour on a logarithmic scale").labelled("Log colours");
            v.flag(log, &mut self.color_by.is_log);
            let bar = "Show a colour bar when colouring by a column, a range or a log scale";
            v.flag(key("color_bar", "", bar).shown_if(is_bound), &mut self.color_bar);
        }
    }

    fn describe_size(&mut self, v: &mut dyn Visitor) {
        let size =
            key("size", "", "Multiplies the particles' size, which is chosen from their count");
        v.number(size, &mut self.size, 0.0..=20.0);
        let size_by =
            key("size_by", "", "The quantity that sets the size of each sprite or sphere");
        v.name(size_by, &mut self.size_by.attribute, SIZE_BY);
        if v.wants(self.binds_size()) {
            let range = "The values for the smallest and largest size; if equal, the data's range";
            self.size_by.describe_range(key("size_range", "", range), v);
            let log = key("size_log", "", "Size on a logarithmic scale").labelled("Log sizes");
            v.flag(log, &mut self.size_by.is_log);
            let factors =
                key("size_factors", "", "The size multipliers at the two ends of `size_range`");
            v.pair(factors, &mut self.size_factors, 0.0..=100.0);
        }
    }
}

impl Describe for Look {
    fn describe(&mut self, v: &mut dyn Visitor) {
        self.describe_for(true, v);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        let own =
            self.color_by.conflict("color_range").or_else(|| self.size_by.conflict("size_range"));
        let own = own.or_else(|| self.hiding.conflict()).or_else(|| self.over_life.conflict());
        own.or_else(|| self.styles.iter().find_map(|style| style.conflict()))
    }
}
