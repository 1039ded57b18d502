//! The dimension of the region that a class fills.

use nital_core::{Matrix, Vector};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    #[default]
    Point,
    Line,
    Sheet,
    Volume,
}

impl Shape {
    pub const ALL: [Shape; 4] = [Shape::Point, Shape::Line, Shape::Sheet, Shape::Volume];

    pub fn name(self) -> &'static str {
        ["point", "line", "sheet", "volume"][self as usize]
    }

    /// The shape of the points that a ball of `radius` cuts from a region. Along a direction in
    /// which the region leaves the ball their variance is a fifth to a third of radius², and
    /// half a ball, as at a surface, still has a seventeenth.
    pub(super) fn in_ball(points: &[Vector], radius: f64) -> Shape {
        let mean = points.iter().sum::<Vector>() / points.len() as f64;
        let spread =
            points.iter().map(|point| (point - mean) * (point - mean).transpose()).sum::<Matrix>();
        let variances = (spread / points.len() as f64).symmetric_eigenvalues();
        Shape::ALL[variances.iter().filter(|&&variance| variance > radius * radius / 18.0).count()]
    }
}
