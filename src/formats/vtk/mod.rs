//! VTK's XML formats, for ParaView: `.vtp` for one state and `.pvd` for a series of them.

mod collection;
mod read;
mod write;
mod xml;

pub use collection::{Collection, members};
pub use read::{read, time};
pub use write::write;

/// The name under which ParaView looks for a file's time.
const TIME: &str = "TimeValue";
/// What starts the name of each of gravity's values.
const OWN_VALUE: &str = "Sparkfield ";

/// The `type` of a text's `VTKFile` element, such as `PolyData`.
pub fn file_type(start: &[u8]) -> Option<String> {
    let elements = xml::parse(start.trim_ascii_start(), 1).ok()?.0;
    Some(elements.first().filter(|root| root.name == "VTKFile")?.get("type")?.into())
}
