//! Where an image's texels lie in a buffer, and whether they fit. No driver is involved.

use crate::{Error, Result};

/// How to copy between a buffer and an image. The default is the whole image, tightly packed from
/// the buffer's first byte, without waiting.
///
/// ```
/// # use ocl_share::ImageCopy;
/// // A 100x50 patch of RGB texels, in rows of 512 bytes that follow a 54-byte header.
/// let copy = ImageCopy::new().region([8, 8, 0], [100, 50, 1]).offset(54).row_pitch(512).rgb();
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct ImageCopy<'a> {
    region: Option<([usize; 3], [usize; 3])>,
    offset: usize,
    row_pitch: Option<usize>,
    slice_pitch: Option<usize>,
    rgb: bool,
    pub(super) blocking: bool,
    pub(super) after: &'a [ocl::Event],
}

/// What an image says of itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct ImageFacts {
    pub size: [usize; 3],
    pub texel_bytes: usize,
    pub is_rgba: bool,
}

/// A copy that has been checked. Origin and size are in texels, and the rest in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Layout {
    pub origin: [usize; 3],
    pub size: [usize; 3],
    pub offset: usize,
    /// One texel in the buffer, which for RGB is smaller than in the image.
    pub texel_bytes: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl<'a> ImageCopy<'a> {
    /// The whole image, tightly packed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only `size` texels from `origin`. In a 2D image the origin's z is 0 and the depth is 1.
    pub fn region(self, origin: [usize; 3], size: [usize; 3]) -> Self {
        Self { region: Some((origin, size)), ..self }
    }

    /// The first texel lies this many bytes into the buffer.
    pub fn offset(self, bytes: usize) -> Self {
        Self { offset: bytes, ..self }
    }

    /// Rows in the buffer start this many bytes apart.
    pub fn row_pitch(self, bytes: usize) -> Self {
        Self { row_pitch: Some(bytes), ..self }
    }

    /// Slices in the buffer start this many bytes apart.
    pub fn slice_pitch(self, bytes: usize) -> Self {
        Self { slice_pitch: Some(bytes), ..self }
    }

    /// The buffer has three channels to the RGBA image's four. Alpha becomes 1, or is dropped.
    pub fn rgb(self) -> Self {
        Self { rgb: true, ..self }
    }

    /// Returns only when the copy is done.
    pub fn blocking(self) -> Self {
        Self { blocking: true, ..self }
    }

    /// Starts only when these events, of any queue of the context, have completed.
    pub fn after(self, events: &'a [ocl::Event]) -> Self {
        Self { after: events, ..self }
    }

    pub(super) fn check(&self, image: ImageFacts, buffer_bytes: usize) -> Result<Layout> {
        let invalid = |message: String| Err(Error::Invalid(message));
        let (origin, size) = self.region.unwrap_or(([0; 3], image.size));
        for (axis, name) in ["width", "height", "depth"].into_iter().enumerate() {
            let (start, length, limit) = (origin[axis], size[axis], image.size[axis]);
            if length == 0 {
                return invalid(format!("the region's {name} is 0, and must be at least 1"));
            }
            if start.saturating_add(length) > limit {
                return invalid(format!(
                    "the region's {name} of {length} from {start} passes the image's {name} of {limit}"
                ));
            }
        }
        if self.rgb && !image.is_rgba {
            return invalid("RGB data needs an RGBA image, and this one has other channels".into());
        }
        let texel_bytes = if self.rgb { image.texel_bytes / 4 * 3 } else { image.texel_bytes };
        let row = size[0] * texel_bytes;
        let row_pitch = self.row_pitch.unwrap_or(row);
        if row_pitch < row {
            return invalid(format!(
                "the row pitch of {row_pitch} bytes is less than a row's {row}"
            ));
        }
        let slice = row_pitch.saturating_mul(size[1]);
        let slice_pitch = self.slice_pitch.unwrap_or(slice);
        if slice_pitch < slice {
            return invalid(format!(
                "the slice pitch of {slice_pitch} bytes is less than a slice's {slice}"
            ));
        }
        let parts =
            [row, row_pitch.saturating_mul(size[1] - 1), slice_pitch.saturating_mul(size[2] - 1)];
        let end = parts.into_iter().fold(self.offset, usize::saturating_add);
        if end > buffer_bytes {
            return invalid(format!(
                "the copy ends at byte {end}, and the buffer has {buffer_bytes}"
            ));
        }
        Ok(Layout { origin, size, offset: self.offset, texel_bytes, row_pitch, slice_pitch })
    }
}

impl Layout {
    /// The same texels in the image's own format, with no gaps, from the first byte.
    pub(super) fn packed(self, image: ImageFacts) -> Self {
        let row_pitch = self.size[0] * image.texel_bytes;
        let slice_pitch = row_pitch * self.size[1];
        Self { offset: 0, texel_bytes: image.texel_bytes, row_pitch, slice_pitch, ..self }
    }

    /// Whether OpenCL's own copy takes it: packed, at an offset that drivers accept.
    pub(super) fn is_plain(self, image: ImageFacts) -> bool {
        Self { offset: 0, ..self } == self.packed(image)
            && self.offset.is_multiple_of(self.texel_bytes)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const IMAGE: ImageFacts = ImageFacts { size: [17, 9, 5], texel_bytes: 4, is_rgba: true };

    #[test]
    fn each_refusal_names_the_value_and_the_limit() {
        let copy = ImageCopy::new();
        for (copy, message) in [
            (
                copy.region([10, 0, 0], [8, 1, 1]),
                "the region's width of 8 from 10 passes the image's width of 17",
            ),
            (copy.region([0; 3], [1, 1, 0]), "the region's depth is 0, and must be at least 1"),
            (copy.row_pitch(67), "the row pitch of 67 bytes is less than a row's 68"),
            (copy.slice_pitch(611), "the slice pitch of 611 bytes is less than a slice's 612"),
            (copy.offset(1), "the copy ends at byte 3061, and the buffer has 3060"),
        ] {
            assert_eq!(copy.check(IMAGE, 3060).unwrap_err().to_string(), message);
        }
        assert!(copy.rgb().check(ImageFacts { is_rgba: false, ..IMAGE }, 3060).is_err());
        assert!(copy.check(IMAGE, 3060).unwrap().is_plain(IMAGE));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn an_accepted_copy_stays_inside_both(
            origin in prop::array::uniform3(prop_oneof![9 => 0..3_usize, 1 => Just(usize::MAX)]),
            size in prop::array::uniform3(0..6_usize),
            offset in prop_oneof![9 => 0..600_usize, 1 => Just(usize::MAX)],
            pitch in prop_oneof![9 => 0..64_usize, 1 => usize::MAX / 2..usize::MAX],
        ) {
            let copy = ImageCopy::new().region(origin, size).offset(offset).row_pitch(pitch);
            if let Ok(layout) = copy.check(IMAGE, 1000) {
                let [x, y, z] = size.map(|side| side - 1);
                prop_assert!(origin[0] + x < 17 && origin[1] + y < 9 && origin[2] + z < 5);
                prop_assert!(offset + z * layout.slice_pitch + y * pitch + 4 * x + 3 < 1000);
            }
        }
    }
}
