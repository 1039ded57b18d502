//! Spheres, tubes and cones as pixels. View coordinates have x to the right, y up and z towards the
//! eye, all in pixels. assets/renderer.js draws the same shapes.

use std::ops::Range;

use nital_core::Vector;

use crate::palette::Color;

/// A veil is smooth, and is summed on squares of so many pixels.
const VEIL_GRAIN: usize = 3;
/// The share of a veil that lies in front of the solids.
const VEIL_IN_FRONT: f32 = 0.3;

/// A tube with round ends, a sphere if those are one, or a cone with a flat base if the radii differ.
#[derive(Clone, Copy)]
pub struct Rod {
    pub ends: [Vector; 2],
    pub radii: [f64; 2],
    pub color: Color,
    /// `None` for a solid one.
    pub opacity: Option<f64>,
}

impl Rod {
    pub fn sphere(center: Vector, radius: f64, color: Color) -> Rod {
        Rod { ends: [center; 2], radii: [radius; 2], color, opacity: None }
    }

    /// The pixels that it may cover along x or y.
    fn span(&self, axis: usize, within: &Range<usize>) -> Range<usize> {
        let [first, second] = self.ends.map(|end| end[axis]);
        let low = (first.min(second) - self.radii[0]) as usize;
        let high = (first.max(second) + self.radii[0] + 1.0) as usize;
        low.max(within.start)..high.min(within.end)
    }

    /// The point of its axis whose sphere shows at a pixel, and that sphere's radius.
    #[inline]
    fn sphere_at(&self, x: f64, y: f64) -> Option<(Vector, f64)> {
        let axis = self.ends[1] - self.ends[0];
        if axis == Vector::zeros() {
            return Some((self.ends[0], self.radii[0]));
        }
        let length = axis.xy().norm().max(1e-6);
        let [right, up] = [x - self.ends[0].x, y - self.ends[0].y];
        let along = (right * axis.x + up * axis.y) / length;
        let across_squared = right * right + up * up - along * along;
        let steepness = axis.z / axis.norm();
        let is_cone = self.radii[0] != self.radii[1];
        let rest = self.radii[0].powi(2) - across_squared;
        if is_cone && along * along < rest * steepness * steepness {
            return Some((self.ends[0], self.radii[0]));
        }
        let ahead = if is_cone { 0.0 } else { rest.max(0.0).sqrt() * steepness };
        let share = ((along + ahead) / length).clamp(0.0, 1.0);
        let radius = self.radii[0] + share * (self.radii[1] - self.radii[0]);
        (!is_cone || along > 0.0).then_some((self.ends[0] + axis * share, radius))
    }
}

/// A band of a picture, and its depth buffer.
pub struct Canvas<'a> {
    width: usize,
    /// The y of its rows.
    rows: Range<usize>,
    depths: Vec<f32>,
    pixels: &'a mut [[u8; 4]],
}

impl<'a> Canvas<'a> {
    pub fn new(width: usize, rows: Range<usize>, pixels: &'a mut [[u8; 4]]) -> Self {
        Canvas { width, rows, depths: vec![f32::NEG_INFINITY; pixels.len()], pixels }
    }

    fn index(&self, x: usize, y: usize) -> usize {
        (self.rows.end - 1 - y) * self.width + x
    }

    fn plot(&mut self, x: usize, y: usize, depth: f64, color: impl FnOnce() -> Color) {
        let index = self.index(x, y);
        if depth as f32 > self.depths[index] {
            self.depths[index] = depth as f32;
            self.pixels[index][..3].copy_from_slice(&color());
        }
    }

    /// `fading` is the share of white that its distance gives it.
    pub fn solid(&mut self, rod: &Rod, fading: f64) {
        let light = Vector::new(-0.35, 0.45, 0.82);
        for row in rod.span(1, &self.rows) {
            for column in rod.span(0, &(0..self.width)) {
                let [x, y] = [column as f64 + 0.5, row as f64 + 0.5];
                let Some((center, radius)) = rod.sphere_at(x, y) else { continue };
                let rest = radius * radius - (x - center.x).powi(2) - (y - center.y).powi(2);
                if rest > 0.0 {
                    self.plot(column, row, center.z + rest.sqrt(), || {
                        let normal = Vector::new(x - center.x, y - center.y, rest.sqrt()) / radius;
                        let lit = normal.dot(&light).max(0.0);
                        let shade =
                            |part: u8| f64::from(part) * (0.35 + 0.7 * lit) + 80.0 * lit.powi(40);
                        rod.color.map(|part| (shade(part) * (1.0 - fading) + 255.0 * fading) as u8)
                    });
                }
            }
        }
    }

    pub fn line(&mut self, from: Vector, to: Vector) {
        let steps = (to - from).xy().norm().ceil().max(1.0);
        for point in (0..=steps as usize).map(|step| from.lerp(&to, step as f64 / steps)) {
            let [x, y] = [point.x as usize, point.y as usize];
            if x < self.width && self.rows.contains(&y) {
                self.plot(x, y, point.z, || [110; 3]);
            }
        }
    }

    /// Lays the veil of these discs over all that has been drawn.
    pub fn veil(&mut self, discs: &[Rod]) {
        let squares =
            |pixels: Range<usize>| pixels.start / VEIL_GRAIN..pixels.end.div_ceil(VEIL_GRAIN);
        let columns = self.width.div_ceil(VEIL_GRAIN);
        let rows = squares(self.rows.clone());
        let middle = |square: usize| (square as f32 + 0.5) * VEIL_GRAIN as f32;
        // The three colours weighted by the optical depth, and that depth.
        let mut sums = vec![[0.0f32; 4]; columns * rows.len()];
        for disc in discs.iter().filter(|disc| !disc.span(1, &self.rows).is_empty()) {
            let [x, y, _] = disc.ends[0].cast::<f32>().into();
            let inverse_square = disc.radii[0].powi(-2) as f32;
            let [red, green, blue] = disc.color.map(f32::from);
            let weights =
                [red, green, blue, 1.0].map(|part| part * disc.opacity.unwrap_or(1.0) as f32);
            for row in squares(disc.span(1, &self.rows)) {
                for column in squares(disc.span(0, &(0..self.width))) {
                    let square = (middle(column) - x).powi(2) + (middle(row) - y).powi(2);
                    let share = (1.0 - square * inverse_square).max(0.0);
                    let sum = &mut sums[(row - rows.start) * columns + column];
                    sum.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += share * weight);
                }
            }
        }
        for sum in sums.iter_mut().filter(|sum| sum[3] > 0.0) {
            *sum = [sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], 1.0 - (-sum[3]).exp()];
        }
        for y in self.rows.clone() {
            for x in 0..self.width {
                let [color @ .., opacity] =
                    sums[(y / VEIL_GRAIN - rows.start) * columns + x / VEIL_GRAIN];
                let index = self.index(x, y);
                let opacity =
                    opacity * if self.depths[index].is_finite() { VEIL_IN_FRONT } else { 1.0 };
                for (part, tint) in self.pixels[index].iter_mut().zip(color) {
                    *part = (f32::from(*part) + opacity * (tint - f32::from(*part))) as u8;
                }
            }
        }
    }
}
