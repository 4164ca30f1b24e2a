use super::round_trips::{chunks, labelled, save, spiral};
use super::*;
use checkpoint::{Header, LayerHeader, Reader, Writer};

#[test]
fn layers_keep_their_own_columns_and_clocks() {
    let mut first = labelled(7).particles;
    first.extra = (0..14).map(|value| value as f32).collect();
    let bare = Particles { position: spiral(4).particles.position, ..Particles::default() };
    let layers = [first, Particles::default(), bare];
    let header = |(layer, step): (&Particles, u64)| {
        let time = step as f64 / 61.0;
        LayerHeader {
            count: layer.len(),
            step,
            time,
            origin: [1e6, -time, 0.0],
            filled_volume: Some(0.1),
        }
    };
    let headers = layers.iter().zip(u64::MAX - 3..).map(header).collect();
    let header = Header { scene: "dt = 1\n".into(), step: 7, time: 0.1 + 0.2, layers: headers };
    with_file("", |path| {
        assert!(Writer::create(path, &header).unwrap().finish().is_err());
        let mut writer = Writer::create(path, &header).unwrap();
        layers.iter().flat_map(|layer| chunks(layer, 3)).for_each(|c| writer.write(&c).unwrap());
        assert!(writer.write(&layers[2]).is_err());
        writer.finish().unwrap();
        let mut reader = Reader::open(path).unwrap();
        assert_eq!(reader.header, header);
        for (layer, range) in [(2, 0..4), (0, 2..5), (1, 0..0), (0, 0..7)] {
            assert_eq!(reader.read(layer, range.clone()).unwrap(), layers[layer].slice(range));
        }
        assert!(reader.read(2, 0..5).is_err() && reader.read(3, 0..0).is_err());
    });
}

#[test]
fn version_1_is_one_layer() {
    let mut bytes = b"\x89SPARK\r\n\x01\0\0\0\0\x01\0\0".to_vec();
    bytes.extend([1, 2_u32].map(u32::to_le_bytes).as_flattened());
    bytes.extend([1, 9_u64].map(u64::to_le_bytes).as_flattened());
    bytes.extend([0.5, 6.0, 7.0, 8.0].map(f64::to_le_bytes).as_flattened());
    bytes.extend(
        b"#\n".iter().chain([1.0, 2.0, 3.0, 4.0, 5.0].map(f32::to_le_bytes).as_flattened()),
    );
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    with_file(bytes, |path| {
        let mut reader = Reader::open(path).unwrap();
        let layers = vec![LayerHeader {
            count: 1,
            step: 9,
            time: 0.5,
            origin: [6.0, 7.0, 8.0],
            filled_volume: None,
        }];
        assert_eq!(reader.header, Header { scene: "#\n".into(), step: 9, time: 0.5, layers });
        let Particles { position, mass, extra, .. } = reader.read(0, 0..1).unwrap();
        assert_eq!((position, mass, extra), (vec![[1.0, 2.0, 3.0]], vec![4.0], vec![5.0]));
    });
}

#[test]
fn a_checkpoint_cut_or_changed_at_any_byte_is_refused() {
    let bytes = save(&labelled(2), "spark", 2);
    let open = |bytes: &[u8]| with_file(bytes, |path| Reader::open(path).map(drop));
    let refusal = |bytes: &[u8]| format!("{:#}", open(bytes).unwrap_err());
    for at in 0..bytes.len() {
        assert!(refusal(&bytes[..at]).contains(&format!("at byte {at}")));
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        assert_eq!(refusal(&changed).contains("install a newer one"), (8..12).contains(&at));
    }
    // A count that is wrong under a right checksum.
    let mut wrong = bytes[..bytes.len() - 4].to_vec();
    let at = memchr::memmem::find(&wrong, b"\"count\":2").unwrap();
    wrong[at + 8] = b'9';
    wrong.extend(crc32fast::hash(&wrong).to_le_bytes());
    assert!(refusal(&wrong).contains("its header is damaged"));
}
