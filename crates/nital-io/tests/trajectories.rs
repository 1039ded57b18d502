//! XDATCAR, CFG and binary dumps, which nital reads and does not write: seeded frames are written
//! here as their programs write them, and must come back.

use nital_core::{Cell, Frame, Matrix, Result, Silent, Vector, random};
use nital_io::{Lines, Reader};
use rand::RngExt;

const SYMBOLS: [&str; 2] = ["Zr", "Cu"];
const MASSES: [f64; 2] = [91.224, 63.546];

fn read(bytes: impl Into<Vec<u8>>) -> Result<Vec<Frame>> {
    Reader::new(Lines::new(std::io::Cursor::new(bytes.into()), "file".as_ref())?, &Silent)?
        .collect()
}

/// Three frames in tilted cells, which are all the same for an even seed.
fn frames(seed: u64) -> Vec<Frame> {
    let random = &mut random::stream(seed, &[]);
    let count = if seed == 0 { 30_000 } else { random.random_range(2..40) };
    let tilts = Matrix::from_fn(|_, _| random.random_range(-2.0..2.0)).upper_triangle();
    let frame = |index: u64| {
        let cell = Cell::periodic(tilts + Matrix::identity() * (9.0 + (index * (seed % 2)) as f64));
        let positions = (0..count).map(|_| 5.0 * random::normal_vector(random)).collect();
        let kinds = (0..count).map(|row| usize::from(row > 0));
        let velocities = Some((0..count).map(|_| random::normal_vector(random)).collect());
        Frame { velocities, ..Frame::from_elements(Some(cell), positions, &SYMBOLS, kinds) }
    };
    (0..3).map(frame).collect()
}

fn words(vector: Vector) -> String {
    format!("{} {} {}", vector.x, vector.y, vector.z)
}

fn xdatcar(frames: &[Frame]) -> String {
    let mut text = String::new();
    for (index, frame) in frames.iter().enumerate() {
        let cell = frame.cell.unwrap();
        if index == 0 || frame.cell != frames[0].cell {
            let edges: Vec<_> = cell.vectors.column_iter().map(|edge| words(edge / 2.0)).collect();
            text +=
                &format!("unknown system\n2\n{}\nZr Cu\n1 {}\n", edges.join("\n"), frame.len() - 1);
        }
        text += &format!("Direct configuration= {:5}\n", index + 1);
        text.extend(frame.positions.iter().map(|position| words(cell.inverse() * position) + "\n"));
    }
    text
}

fn cfg(frame: &Frame, is_extended: bool) -> String {
    let cell = frame.cell.unwrap();
    let mut text = format!(
        "Number of particles = {}\n# remark\nA = 2 Angstrom (basic length-scale)\n",
        frame.len()
    );
    for (edge, axis) in (0..9).map(|index| (index / 3, index % 3)) {
        text +=
            &format!("H0({},{}) = {} A\n", edge + 1, axis + 1, cell.vectors[(axis, edge)] / 2.0);
    }
    text += if is_extended {
        "R = 500 [ns^-1]\nentry_count = 7\nauxiliary[0] = id\n"
    } else {
        "R = 500\n"
    };
    for row in 0..frame.len() {
        let (mass, symbol) = (MASSES[row.min(1)], SYMBOLS[row.min(1)]);
        let place = words(cell.inverse() * frame.positions[row]);
        let rate = words(cell.inverse() * frame.velocities.as_ref().unwrap()[row] * 2.0);
        text += &match (is_extended, row) {
            (true, 0 | 1) => format!("{mass}\n{symbol}\n{place} {rate} {}\n", row + 1),
            (true, _) => format!("{place} {rate} {}\n", row + 1),
            (false, _) => format!("{mass} {symbol} {place} {rate}\n"),
        };
    }
    text
}

/// In the units `real`, which the first frame alone names, and in two chunks.
fn binary_dump(frames: &[Frame]) -> Vec<u8> {
    let mut out = Vec::new();
    let integers =
        |out: &mut Vec<u8>, values: &[i32]| out.extend(values.iter().flat_map(|x| x.to_le_bytes()));
    let reals =
        |out: &mut Vec<u8>, values: &[f64]| out.extend(values.iter().flat_map(|x| x.to_le_bytes()));
    let text = |out: &mut Vec<u8>, text: &str| {
        integers(out, &[text.len() as i32]);
        out.extend(text.bytes());
    };
    for (index, frame) in frames.iter().enumerate() {
        out.extend((-10i64).to_le_bytes());
        out.extend(b"DUMPCUSTOM");
        integers(&mut out, &[1, 2]);
        out.extend([index as i64, frame.len() as i64].iter().flat_map(|x| x.to_le_bytes()));
        integers(&mut out, &[2, 0, 0, 0, 0, 0, 0]);
        reals(&mut out, frame.cell.unwrap().vectors.as_slice());
        reals(&mut out, &[0.0; 3]);
        integers(&mut out, &[9]);
        text(&mut out, if index == 0 { "real" } else { "" });
        out.push(0);
        text(&mut out, "id type mass x y z vx vy vz");
        integers(&mut out, &[2]);
        for rows in [0..1, 1..frame.len()] {
            integers(&mut out, &[9 * rows.len() as i32]);
            for row in rows {
                reals(&mut out, &[(row + 1) as f64, frame.types[row].into(), MASSES[row.min(1)]]);
                reals(&mut out, frame.positions[row].as_slice());
                reals(&mut out, (frame.velocities.as_ref().unwrap()[row] / 1000.0).as_slice());
            }
        }
    }
    out
}

#[test]
fn random_trajectories_come_back() {
    let is_close =
        |a: &[Vector], b: &[Vector]| a.iter().zip(b).all(|(a, b)| (a - b).amax() < 1e-11);
    for seed in 0..8 {
        let frames = frames(seed);
        let configurations =
            |is_extended| frames.iter().map(|frame| cfg(frame, is_extended)).collect::<String>();
        let files = [
            xdatcar(&frames).into(),
            configurations(true).into(),
            configurations(false).into(),
            binary_dump(&frames),
        ];
        for (kind, bytes) in files.into_iter().enumerate() {
            let back = read(bytes).unwrap();
            assert_eq!(back.len(), 3);
            for (back, frame) in back.iter().zip(&frames) {
                assert_eq!(
                    (&back.ids, back.elements().unwrap()),
                    (&frame.ids, frame.elements().unwrap())
                );
                assert!((back.cell.unwrap().vectors - frame.cell.unwrap().vectors).amax() < 1e-12);
                assert!(is_close(&back.positions, &frame.positions), "{kind}");
                match &back.velocities {
                    Some(velocities) => {
                        assert!(is_close(velocities, frame.velocities.as_ref().unwrap()))
                    }
                    None => assert_eq!(kind, 0),
                }
            }
        }
    }
}

#[test]
fn a_trajectory_that_is_cut_gives_its_whole_frames() {
    let frames = frames(1);
    let configurations: String = frames.iter().map(|frame| cfg(frame, true)).collect();
    for bytes in [xdatcar(&frames).into(), configurations.into(), binary_dump(&frames)] {
        let bytes: Vec<u8> = bytes;
        assert_eq!(read(&bytes[..bytes.len() - 9]).unwrap().len(), 2);
        assert!(read(&bytes[..200]).is_err());
    }
}

#[test]
fn a_header_is_not_trusted_with_memory() {
    let frame = &frames(1)[..1];
    let message = |bytes: Vec<u8>| read(bytes).unwrap_err().to_string();
    let count = format!("particles = {}", frame[0].len());
    assert!(
        message(cfg(&frame[0], true).replace(&count, "particles = 1999999999").into())
            .contains("but only")
    );
    assert!(
        message(cfg(&frame[0], true).replace(&count, "particles = 3000000000").into())
            .contains("2000000000")
    );
    for (atoms, cause) in [(1_999_999_999i64, "but only"), (1 << 40, "2000000000")] {
        let mut bytes = binary_dump(frame);
        bytes[34..42].copy_from_slice(&atoms.to_le_bytes());
        assert!(message(bytes).contains(cause));
    }
}

#[test]
fn a_foreign_format_is_named_and_never_printed() {
    for (bytes, name) in [
        (&b"data_Cu\n_cell_length_a 3.6\n"[..], "a CIF file"),
        (b"- of UlmASE-Trajectory  \x03\0\0", "an ASE trajectory"),
        (b"\x01\x02\0\xff\xfe\x1b[2J", "bytes that are not text"),
    ] {
        let message = read(bytes).unwrap_err().to_string();
        assert!(
            message.contains(name) && message.contains("ase convert") && message.is_ascii(),
            "{message}"
        );
    }
}
