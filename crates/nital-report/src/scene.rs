use nital_core::{Cell, Vector};

use crate::palette::Color;

/// Atoms to be drawn as spheres.
pub struct Scene {
    pub(crate) caption: String,
    pub(crate) cell: Option<Cell>,
    /// In Å.
    pub(crate) radius: f64,
    pub(crate) atoms: Vec<(Vector, Color)>,
}
