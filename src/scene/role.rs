//! What a key means in space, or what sort of value it holds. The editor draws its outlines, its
//! handles and its pickers from this, and so need not know whose key it is.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    None,
    Position,
    /// Degrees about x, then y, then z.
    Rotation,
    /// A rotation in two keys: degrees about x, and then degrees about z.
    Tilt,
    Turn,
    /// The sides of a box.
    Size,
    Radius,
    InnerRadius,
    /// The length along the object's own z.
    Height,
    /// The length along its own x.
    Length,
    /// Half the opening of a cone about its own z, in degrees.
    Opening,
    /// The words that give it its shape.
    Text,
    /// A factor on the size of a mesh.
    Scale,
    /// Radii and heights, turned about the object's own z.
    Profile,
    /// The way that the object points.
    Direction,
    Velocity,
    /// The opposite corners of a box, the low one first.
    Low,
    High,
    /// Linear red, green and blue.
    Color,
    /// A factor at each share of a particle's life.
    Curve,
    /// The same, for a factor that is at most 1.
    FractionCurve,
    File,
    /// Whole numbers of columns and rows.
    Grid,
    /// The name of an earlier object in the same list, without which this one does nothing.
    Parent,
}

impl Role {
    /// The role that goes with a key's name and unit, unless the key claims another.
    pub(super) fn usual(name: &str, unit: &str) -> Self {
        match (name, unit) {
            ("position", "m") => Self::Position,
            ("rotation", "°") => Self::Rotation,
            ("tilt", "°") => Self::Tilt,
            ("turn", "°") => Self::Turn,
            ("size", "m") => Self::Size,
            ("radius", "m") => Self::Radius,
            ("inner_radius", "m") => Self::InnerRadius,
            ("height", "m") => Self::Height,
            ("length" | "width", "m") => Self::Length,
            ("angle", "°") => Self::Opening,
            ("text", _) => Self::Text,
            ("parent", _) => Self::Parent,
            ("scale", _) => Self::Scale,
            ("profile", "m") => Self::Profile,
            ("direction" | "axis" | "normal", _) => Self::Direction,
            ("velocity", "m/s") => Self::Velocity,
            ("file" | "font", _) => Self::File,
            _ if name.ends_with("_file") => Self::File,
            (_, "m") if name.ends_with("_low") => Self::Low,
            (_, "m") if name.ends_with("_high") => Self::High,
            _ if ["color", "tint"].contains(&name) || name.ends_with("_color") => Self::Color,
            ("opacity_over_life", _) => Self::FractionCurve,
            _ if name.ends_with("_over_life") => Self::Curve,
            _ => Self::None,
        }
    }
}
