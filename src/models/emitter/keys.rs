//! The keys of one emitter.

use crate::scene::schema::{
    ANY, Describe, FRACTION, NOT_NEGATIVE, POSITIVE, Visitor, choices, key,
};
use glam::Vec3;

/// The most characters in an emitter's text.
const LONGEST_TEXT: usize = 1000;

choices! {
    /// Where in an emitter particles are born. `kernels/models/emitter/emitter.cl` has this order.
    Shape {
        Point = "point",
        /// Level, between two radii.
        Ring = "ring",
        /// Between two radii.
        Sphere = "sphere",
        Box = "box",
        /// A level disc, whose blast fans out upwards.
        Cone = "cone",
        /// Along x.
        Line = "line",
        /// Upright, and readable when seen from -y.
        Text = "text",
        /// Upright, like text.
        Image = "image",
        /// A mesh's surface.
        Mesh = "mesh",
        /// The points of a particle file.
        Particles = "particles",
    }
}

choices! {
    /// When a particle has children.
    Trigger {
        Death = "death",
        /// Only the first in its life counts.
        Collision = "collision",
        /// All along its path.
        Path = "path",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Emitter {
    pub name: String,
    pub shape: Shape,
    pub position: Vec3,
    pub rotation: Vec3,
    pub inner_radius: f32,
    pub radius: f32,
    pub size: Vec3,
    pub angle: f32,
    pub length: f32,
    pub text: String,
    pub font: String,
    pub bold: f32,
    pub height: f32,
    pub file: String,
    pub width: f32,
    pub scale: f32,
    pub velocity: Vec3,
    pub blast: f32,
    pub spread: f32,
    pub life: f32,
    pub life_spread: f32,
    pub dies_on_hit: bool,
    pub rate: f32,
    pub count: u64,
    pub bursts: u64,
    pub scatter: Vec3,
    pub launch: bool,
    pub start: f32,
    pub stop: f32,
    pub pause: f32,
    pub hold: f32,
    pub sweep: f32,
    pub color: Vec3,
    pub rainbow: f32,
    pub ribbons: u64,
    pub rays: u64,
    pub parent: String,
    pub on: Trigger,
    pub inherit_velocity: f32,
    pub inherit_color: f32,
}

impl Default for Emitter {
    fn default() -> Self {
        Self {
            name: String::new(),
            shape: Shape::Point,
            position: Vec3::ZERO,
            rotation: Vec3::ZERO,
            inner_radius: 0.0,
            radius: 0.5,
            size: Vec3::ONE,
            angle: 25.0,
            length: 1.0,
            text: "Text".into(),
            font: String::new(),
            bold: 0.3,
            height: 1.0,
            file: String::new(),
            width: 2.0,
            scale: 1.0,
            velocity: Vec3::new(0.0, 0.0, 3.0),
            blast: 0.0,
            spread: 0.0,
            life: 1.0,
            life_spread: 0.0,
            dies_on_hit: false,
            rate: 1.0,
            count: 0,
            bursts: 0,
            scatter: Vec3::ZERO,
            launch: false,
            start: 0.0,
            stop: 0.0,
            pause: 0.0,
            hold: 0.0,
            sweep: 0.0,
            color: Vec3::ONE,
            rainbow: 0.0,
            ribbons: 0,
            rays: 0,
            parent: String::new(),
            on: Trigger::Death,
            inherit_velocity: 1.0,
            inherit_color: 1.0,
        }
    }
}

impl Emitter {
    /// The steps from one birth to the next. A particle lives on while it has any life left,
    /// so a life of exactly 100 steps' length ends in step 101.
    pub fn life_steps(&self, dt: f32) -> u32 {
        (f64::from(self.life) / f64::from(dt) * (1.0 + 2e-7)) as u32 + 1
    }

    pub fn is_named(&self, name: &str) -> bool {
        !name.trim().is_empty() && self.name.trim().eq_ignore_ascii_case(name.trim())
    }

    pub fn is_child(&self) -> bool {
        !self.parent.trim().is_empty()
    }

    /// The font, image, mesh or particle file that its shape is read from, if it has such a shape.
    pub fn source_file(&self) -> Option<&str> {
        match self.shape {
            Shape::Text => Some(&self.font),
            Shape::Image | Shape::Mesh | Shape::Particles => Some(&self.file),
            _ => None,
        }
    }

    /// The first of its keys that only the stateful path supports.
    pub fn stateful_key(&self) -> Option<&'static str> {
        let keys = [
            ("shape", self.shape as u32 > Shape::Box as u32),
            ("parent", self.is_child()),
            ("rotation", self.rotation != Vec3::ZERO),
            ("life_spread", self.life_spread > 0.0),
            ("dies_on_hit", self.dies_on_hit),
            ("count", self.count > 0),
            ("start", self.start > 0.0),
            ("stop", self.stop > 0.0),
            ("pause", self.pause > 0.0),
            ("hold", self.hold > 0.0),
            ("sweep", self.sweep > 0.0),
        ];
        keys.into_iter().find_map(|(key, is_used)| is_used.then_some(key))
    }

    fn describe_shape(&mut self, v: &mut dyn Visitor) {
        v.pick(key("shape", "", "The region in which particles are born"), &mut self.shape);
        let shape = self.shape;
        let position = "The region's centre; for children, its offset from the parent";
        v.vector(key("position", "m", position), &mut self.position, ANY);
        let is_round = matches!(shape, Shape::Ring | Shape::Sphere | Shape::Cone);
        let can_turn =
            !matches!(shape, Shape::Point | Shape::Sphere) || self.rotation != Vec3::ZERO;
        let rotation = key("rotation", "°", "Turns the region about x, then y, then z");
        v.vector(rotation.shown_if(can_turn), &mut self.rotation, ANY);
        let radius = key("radius", "m", "The radius of a ring, a sphere or a cone's base");
        v.number(radius.shown_if(is_round), &mut self.radius, NOT_NEGATIVE);
        let inner_radius =
            key("inner_radius", "m", "The radius of the hole in a ring, a sphere or a cone");
        v.number(inner_radius.shown_if(is_round), &mut self.inner_radius, NOT_NEGATIVE);
        let size = key("size", "m", "The sides of a box");
        v.vector(size.shown_if(shape == Shape::Box), &mut self.size, NOT_NEGATIVE);

        let is_scaled = matches!(shape, Shape::Mesh | Shape::Particles);
        let text = key("text", "", "The words of a text shape, on one line or several");
        let font =
            "A text shape's TrueType or OpenType file, or `builtin:mono`; empty for the default";
        let file = "The file of an image, mesh or particles shape, relative to the scene file";
        let texts = [
            (shape == Shape::Text, text, &mut self.text),
            (shape == Shape::Text, key("font", "", font), &mut self.font),
            (shape == Shape::Image || is_scaled, key("file", "", file), &mut self.file),
        ];
        for (applies, key, value) in texts {
            if v.applies(key, applies) {
                v.text(key.restarts(), value);
            }
        }
        let angle = key("angle", "°", "How far a cone's blast fans out from its axis");
        let length = key("length", "m", "The length of a line");
        let bold = key("bold", "", "Thickens the strokes of a text shape");
        let height = key("height", "m", "The font size of a text shape");
        let width = key("width", "m", "The width of an image shape");
        let scale = key("scale", "", "Multiplies the coordinates of a mesh or particles shape");
        let numbers = [
            (shape == Shape::Cone, angle, &mut self.angle, 0.0..=180.0),
            (shape == Shape::Line, length, &mut self.length, NOT_NEGATIVE),
            (shape == Shape::Text, bold, &mut self.bold, FRACTION),
            (shape == Shape::Text, height, &mut self.height, POSITIVE),
            (shape == Shape::Image, width, &mut self.width, POSITIVE),
            (is_scaled, scale, &mut self.scale, POSITIVE),
        ];
        for (applies, key, value, range) in numbers {
            if v.applies(key, applies) {
                v.number(key, value, range);
            }
        }
    }

    fn describe_births(&mut self, v: &mut dyn Visitor) {
        v.heading("Birth and death", true);
        v.number(key("life", "s", "How long a particle lives"), &mut self.life, POSITIVE);
        let spread = key("life_spread", "", "Shortens each life at random, by up to this fraction");
        v.number(spread, &mut self.life_spread, FRACTION);
        let dies = key("dies_on_hit", "", "A particle dies when it hits a solid");
        v.flag(dies, &mut self.dies_on_hit);
        let count = "A fixed number of particles, or of children per parent; 0 uses `rate` instead";
        v.integer(key("count", "", count).zero_is("by rate"), &mut self.count, 0..=u32::MAX.into());
        let rate = key("rate", "", "This emitter's birth rate, relative to the other emitters");
        v.number(rate.shown_if(self.count == 0), &mut self.rate, 1e-6..=1e12);
        let bursts = key("bursts", "", "The number of bursts per `life`; 0 is a steady stream");
        v.integer(
            bursts.zero_is("steady").shown_if(!self.is_child() || self.bursts > 0),
            &mut self.bursts,
            0..=1000,
        );
        let scatter = key(
            "scatter",
            "m",
            "The sides of a box in which each burst gets a new random position",
        );
        v.vector(scatter, &mut self.scatter, NOT_NEGATIVE);
    }

    fn describe_timing(&mut self, v: &mut dyn Visitor) {
        let is_timed = self.start + self.stop + self.pause + self.hold + self.sweep > 0.0;
        v.heading("Timing", is_timed);
        let is_own = !self.is_child();
        let launch = key(
            "launch",
            "",
            "Emit every particle at once at the start, each with only part of its life left",
        );
        v.flag(launch.labelled("Start full").shown_if(is_own).restarts(), &mut self.launch);
        let start = key("start", "s", "The time of the first birth");
        let stop = key("stop", "s", "The time at which births end; 0 is never");
        let pause = key("pause", "s", "The wait from a particle's death to its rebirth");
        let hold = "How long a newborn particle stays still before its life begins";
        let sweep =
            "Adds up to this to `hold` along the region's x, so that it crumbles from the left";
        let times = [
            (start, &mut self.start),
            (stop, &mut self.stop),
            (pause.shown_if(is_own || self.pause > 0.0), &mut self.pause),
            (key("hold", "s", hold), &mut self.hold),
            (key("sweep", "s", sweep), &mut self.sweep),
        ];
        for (key, value) in times {
            v.number(key, value, NOT_NEGATIVE);
        }
    }

    fn describe_parent(&mut self, v: &mut dyn Visitor) {
        let parent = "The name of an earlier emitter, whose particles give birth to this one's";
        v.text(key("parent", "", parent).restarts(), &mut self.parent);
        let is_child = self.is_child();
        let on =
            key("on", "", "With a `parent`: the event at which the parent's particles give birth");
        if v.applies(on, is_child) {
            v.pick(on.labelled("Born on").restarts(), &mut self.on);
        }
        let velocity =
            "With a `parent`: the fraction of the parent's velocity that a child starts with";
        let color = "With a `parent`: how strongly the parent's colour tints a child";
        let shares = [
            (key("inherit_velocity", "", velocity), &mut self.inherit_velocity, -10.0..=10.0),
            (key("inherit_color", "", color), &mut self.inherit_color, FRACTION),
        ];
        for (key, value, range) in shares {
            if v.applies(key, is_child) {
                v.number(key, value, range);
            }
        }
    }
}

impl Describe for Emitter {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.text(key("name", "", "What another emitter's `parent` calls it"), &mut self.name);
        self.describe_parent(v);
        self.describe_shape(v);
        v.heading("Motion", true);
        v.vector(key("velocity", "m/s", "The velocity at birth"), &mut self.velocity, ANY);
        v.number(key("blast", "m/s", "Adds this speed outwards"), &mut self.blast, ANY);
        let spread = key("spread", "m/s", "Adds up to this speed in a random direction");
        v.number(spread, &mut self.spread, NOT_NEGATIVE);
        let ribbons = key(
            "ribbons",
            "",
            "Gathers new particles into this many twisting sheets; 0 spreads them evenly",
        );
        v.integer(ribbons.labelled("Sheets").zero_is("none"), &mut self.ribbons, 0..=100);
        let rays =
            key("rays", "", "Gathers a burst's `blast` into this many rays; 0 spreads it evenly");
        v.integer(rays.zero_is("none").shown_if(self.blast != 0.0), &mut self.rays, 0..=10_000);
        self.describe_births(v);
        v.heading("Colour", true);
        let color = key("color", "", "Red, green and blue, to tint the palette");
        v.vector(color.labelled("Tint"), &mut self.color, FRACTION);
        let rainbow = key("rainbow", "", "How strongly each burst is tinted with a hue of its own");
        v.number(rainbow, &mut self.rainbow, FRACTION);
        self.describe_timing(v);
    }

    fn title(&self) -> Option<&str> {
        Some(self.name.trim()).filter(|name| !name.is_empty())
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        let is_text = self.shape == Shape::Text;
        let timed_by_parent = "does not apply to children, whose parent decides when they are born";
        Some(if self.inner_radius > self.radius {
            ("inner_radius", format!("must be at most `radius`, which is {}", self.radius))
        } else if self.stop > 0.0 && self.stop <= self.start {
            ("stop", format!("must be after `start`, which is {}; 0 means never", self.start))
        } else if is_text && self.text.trim().is_empty() {
            ("text", "is empty; give it some words".into())
        } else if is_text && self.text.chars().count() > LONGEST_TEXT {
            ("text", format!("may have up to {LONGEST_TEXT} characters"))
        } else if !is_text && self.source_file() == Some("") {
            ("file", "is needed for this shape; name a file to emit from".into())
        } else if self.is_child() && self.bursts > 0 {
            ("bursts", timed_by_parent.into())
        } else if self.is_child() && self.pause > 0.0 {
            ("pause", timed_by_parent.into())
        } else {
            return None;
        })
    }
}
