//! Copies between buffers and images.

use ocl_share::ocl::enums::{ImageChannelDataType as Channel, MemObjectType};
use ocl_share::{Compute, ImageCopy, devices, ocl};

use crate::pattern;

#[test]
fn copies_place_every_byte() {
    everything(&Compute::new(&devices().unwrap()[0]).unwrap());
}

pub fn everything(compute: &Compute) {
    let channels: [(_, &[u8]); 4] = [
        (Channel::UnormInt8, &[255]),
        (Channel::HalfFloat, &0x3C00_u16.to_ne_bytes()),
        (Channel::Float, &1_f32.to_ne_bytes()),
        (Channel::UnsignedInt32, &1_u32.to_ne_bytes()),
    ];
    let regions = [
        ([1, 1, 1], [0, 0, 0], [1, 1, 1]),
        ([641, 479, 1], [300, 7, 0], [341, 250, 1]),
        ([17, 9, 5], [2, 1, 3], [15, 7, 2]),
    ];
    for (channel, one) in channels {
        for (whole, origin, size) in regions {
            for (offset, padding, rgb) in
                [(0, 0, false), (48, 0, true), (54, 5, false), (3, 1, true)]
            {
                let image = image(compute, channel, whole);
                Case { whole, origin, size, offset, padding, rgb, one }.check(compute, &image);
            }
        }
    }
}

struct Case<'a> {
    whole: [usize; 3],
    origin: [usize; 3],
    size: [usize; 3],
    offset: usize,
    /// Spare bytes after each row, and spare rows after each slice.
    padding: usize,
    rgb: bool,
    /// The bytes of a channel's 1.
    one: &'a [u8],
}

impl Case<'_> {
    fn check(&self, compute: &Compute, image: &ocl::Image<u8>) {
        let Self { whole, origin, size, offset, padding, rgb, one } = *self;
        let (rgba, texel) = (4 * one.len(), if rgb { 3 } else { 4 } * one.len());
        let row_pitch = size[0] * texel + padding;
        let slice_pitch = row_pitch * (size[1] + padding);
        let copy = ImageCopy::new().region(origin, size).offset(offset);
        let copy = copy.row_pitch(row_pitch).slice_pitch(slice_pitch);
        let copy = if rgb { copy.rgb().blocking() } else { copy };

        let len =
            offset + (size[2] - 1) * slice_pitch + (size[1] - 1) * row_pitch + size[0] * texel;
        // Whole channels come from the pattern wherever they lie, so all are normal numbers.
        let source = pattern(len, 3);
        let mut in_image = vec![0; whole.iter().product::<usize>() * rgba];
        let mut copied_back = vec![0; len];
        image.write(&in_image).enq().unwrap();
        for index in 0..size.iter().product() {
            let (x, y, z) = (index % size[0], index / size[0] % size[1], index / size[0] / size[1]);
            let from = offset + z * slice_pitch + y * row_pitch + x * texel;
            let to =
                (((origin[2] + z) * whole[1] + origin[1] + y) * whole[0] + origin[0] + x) * rgba;
            in_image[to + 3 * one.len()..to + rgba].copy_from_slice(one);
            in_image[to..to + texel].copy_from_slice(&source[from..from + texel]);
            copied_back[from..from + texel].copy_from_slice(&source[from..from + texel]);
        }

        let case = format!("{size:?} of {whole:?}, {texel}-byte texels from byte {offset}");
        let [there, back] = [(); 2].map(|()| compute.buffer::<u8>(len).unwrap());
        there.write(&source).enq().unwrap();
        let _ = compute.copy_to_image(&there, image, copy).unwrap();
        let mut read = vec![0; in_image.len()];
        compute.read_image(image, &mut read, ImageCopy::new()).unwrap();
        assert!(read == in_image, "into the image: {case}");

        let _ = compute.copy_from_image(image, &back, copy).unwrap();
        let mut read = vec![0; len];
        back.read(&mut read).enq().unwrap();
        assert!(read == copied_back, "out of the image: {case}");

        read.fill(0);
        compute.read_image(image, &mut read, copy).unwrap();
        assert!(read == copied_back, "mapped: {case}");
    }
}

#[test]
fn a_copy_waits_for_its_events() {
    let compute = Compute::new(&devices().unwrap()[0]).unwrap();
    let (buffer, image) =
        (compute.buffer::<u32>(4).unwrap(), image(&compute, Channel::UnormInt8, [2, 2, 1]));
    let gate = [ocl::Event::user(compute.context()).unwrap()];
    let done = compute.copy_to_image(&buffer, &image, ImageCopy::new().after(&gate)).unwrap();
    compute.queue().flush().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(50));
    assert!(!done.is_complete().unwrap());
    gate[0].set_complete().unwrap();
    done.wait_for().unwrap();

    let error = compute.copy_to_image(&buffer, &image, ImageCopy::new().offset(4)).unwrap_err();
    assert_eq!(error.to_string(), "the copy ends at byte 20, and the buffer has 16");
}

fn image(compute: &Compute, channel: Channel, size: [usize; 3]) -> ocl::Image<u8> {
    ocl::Image::builder()
        .image_type(if size[2] > 1 { MemObjectType::Image3d } else { MemObjectType::Image2d })
        .channel_data_type(channel)
        .dims(size)
        .queue(compute.queue().clone())
        .build()
        .unwrap()
}
