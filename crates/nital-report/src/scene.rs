use nital_core::{Cell, Frame, Vector};

use crate::palette::{self, Color};

/// Atoms to be drawn as spheres.
pub struct Scene {
    /// The stem of its picture's file.
    pub(crate) name: String,
    pub(crate) caption: String,
    pub(crate) cell: Option<Cell>,
    /// In Å.
    pub(crate) radius: f64,
    pub(crate) atoms: Vec<(Vector, Color)>,
}

impl Scene {
    /// A cluster coloured by element, beside a copy whose near half is cut away.
    pub(crate) fn of_cluster(name: &str, caption: String, frame: &Frame) -> Scene {
        let (view, center) = (crate::still::view(), frame.positions.iter().sum::<Vector>() / frame.len() as f64);
        let (radius, toward) = (radius_of(frame), view.row(2).transpose());
        let color = |atom: usize| palette::of_element(frame.element_of(frame.types[atom]).unwrap_or(""));
        let whole: Vec<_> = (0..frame.len()).map(|atom| (frame.positions[atom] - center, color(atom))).collect();
        let shift = view.row(0).transpose() * 2.1 * (radius + whole.iter().map(|atom| atom.0.norm()).fold(0.0, f64::max));
        let half = whole.iter().filter(|atom| atom.0.dot(&toward) < 0.6 * radius).map(|(position, color)| (position + shift, *color));
        let atoms = whole.iter().copied().chain(half).collect();
        Scene { name: name.to_owned(), caption: caption + " On the right, its near half is cut away.", cell: None, radius, atoms }
    }
}

/// The radius at which close neighbours nearly touch.
pub(crate) fn radius_of(frame: &Frame) -> f64 {
    use nital_core::neighbors::{NeighborSearch, Query};
    let search = NeighborSearch::new(&frame.positions[..frame.len().min(2000)], None);
    let spacings = search.and_then(|search| search.map(Query::Nearest(1), |_, near| near.first().map_or(2.5, |near| near.distance())));
    let mut spacings = spacings.unwrap_or_default();
    spacings.sort_by(f64::total_cmp);
    0.5 * spacings.get(spacings.len() / 8).unwrap_or(&2.5)
}
