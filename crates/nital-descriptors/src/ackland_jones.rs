use nital_core::neighbors::Neighbor;

use crate::{Chi, Structure};

/// The bond-angle classifier of Ackland and Jones (2006), from the 14 nearest neighbours in
/// order. It follows OVITO, which keeps to the paper; LAMMPS's default differs.
pub fn ackland_jones(nearest: &[Neighbor]) -> Structure {
    let Some(six) = nearest.get(..6) else { return Structure::Other };
    let scale = six.iter().map(|near| near.distance_squared).sum::<f64>() / 6.0;
    let within =
        |factor: f64| nearest.partition_point(|near| near.distance_squared < factor * scale);
    let outer = within(1.55);
    // The classifier has eight ranges: the fourth and fifth of χ are one.
    let [a0, a1, a2, a3_low, a3_high, a4, a5, a6, a7] =
        Chi::of(&nearest[..within(1.45)]).counts.map(f64::from);
    let mut from_bcc = 0.35 * a4 / (a5 + a6 - a4);
    let from_close_packed = (1.0 - a6 / 24.0).abs();
    let mut from_fcc = 0.61 * ((a0 + a1 - 6.0).abs() + a2) / 6.0;
    let mut from_hcp = ((a0 - 3.0).abs() + (a0 + a1 + a2 + a3_low + a3_high - 9.0).abs()) / 12.0;
    match a0 {
        7.0 => from_bcc = 0.0,
        6.0 => from_fcc = 0.0,
        ..=3.0 => from_hcp = 0.0,
        _ => {}
    }
    let (structure, shell_fits) = if a4 < 3.0 {
        (Structure::Ico, (11..=13).contains(&outer))
    } else if from_bcc <= from_close_packed {
        (Structure::Bcc, outer >= 11)
    } else {
        (
            if from_fcc < from_hcp { Structure::Fcc } else { Structure::Hcp },
            (11..=12).contains(&outer),
        )
    };
    if shell_fits && a7 == 0.0 { structure } else { Structure::Other }
}
