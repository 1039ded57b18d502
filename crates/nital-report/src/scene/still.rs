//! A picture of a scene, rendered without a browser or a GPU.

use std::ops::Range;

use nital_core::{Frame, Vector};
use rayon::prelude::*;

use super::key::Key;
use super::{Scene, Shot, bounds, radius_of, view};
use crate::palette::Color;
use crate::raster::Raster;

const PICTURE: [u32; 2] = [1100, 800];

/// The rows of pixels that one thread draws at a time.
const BAND: usize = 100;

/// A band of a picture and its depth buffer. View coordinates have x to the right, y up
/// and z towards the eye.
struct Canvas<'a> {
    width: usize,
    /// The y of its rows.
    rows: Range<usize>,
    depths: Vec<f32>,
    pixels: &'a mut [[u8; 4]],
}

impl Canvas<'_> {
    fn plot(&mut self, x: f64, y: f64, depth: f64, color: impl FnOnce() -> [u8; 3]) {
        if x >= 0.0 && y >= 0.0 && (x as usize) < self.width && self.rows.contains(&(y as usize)) {
            let index = (self.rows.end - 1 - y as usize) * self.width + x as usize;
            if depth as f32 > self.depths[index] {
                self.depths[index] = depth as f32;
                self.pixels[index][..3].copy_from_slice(&color());
            }
        }
    }

    fn sphere(&mut self, center: Vector, radius: f64, color: [u8; 3], haze: f64) {
        if center.y + radius < self.rows.start as f64 || center.y - radius > self.rows.end as f64 {
            return;
        }
        let light = Vector::new(-0.35, 0.45, 0.82);
        let span = |middle: f64| {
            ((middle - radius) as i64..=(middle + radius) as i64).map(|pixel| pixel as f64 + 0.5)
        };
        for y in span(center.y) {
            for x in span(center.x) {
                let (u, v) = ((x - center.x) / radius, (y - center.y) / radius);
                if u * u + v * v < 1.0 {
                    let normal = Vector::new(u, v, (1.0 - u * u - v * v).sqrt());
                    self.plot(x, y, center.z + radius * normal.z, || {
                        let lit = normal.dot(&light).max(0.0);
                        let shade = |part: u8| {
                            (f64::from(part) * (0.35 + 0.7 * lit) + 80.0 * lit.powi(40))
                                * (1.0 - haze)
                                + 255.0 * haze
                        };
                        color.map(|part| shade(part) as u8)
                    });
                }
            }
        }
    }

    fn line(&mut self, from: Vector, to: Vector) {
        let steps = (to - from).xy().norm().ceil().max(1.0);
        for step in 0..=steps as usize {
            let point = from.lerp(&to, step as f64 / steps);
            self.plot(point.x, point.y, point.z, || [110; 3]);
        }
    }
}

impl Scene {
    pub fn to_png(&self) -> Vec<u8> {
        let shot = &self.shots[self.first];
        let still = Still::of_shot(shot, self.hidden_share, self.radius);
        let key = Key::of(shot, PICTURE[0] as usize);
        let mut raster = still.render(PICTURE, key.height);
        raster.draw(&key.to_svg([PICTURE[0], PICTURE[1] + key.height]), 1.0);
        raster.to_png()
    }
}

pub struct Still {
    atoms: Vec<(Vector, Color)>,
    edges: Vec<[Vector; 2]>,
    radius: f64,
}

impl Still {
    /// A shot in the colours of its first layer.
    pub fn of_shot(shot: &Shot, hidden_share: f64, radius: f64) -> Still {
        Still { atoms: shot.visible(hidden_share), edges: shot.edges(), radius }
    }

    /// A cluster coloured by element, beside a copy whose near half is cut away.
    pub fn with_cutaway(frame: &Frame) -> Still {
        let (view, center, radius) =
            (view(), frame.positions.iter().sum::<Vector>() / frame.len() as f64, radius_of(frame));
        let whole: Vec<_> = Shot::of_frame(frame, &[], &[])
            .visible(0.0)
            .into_iter()
            .map(|(position, color)| (position - center, color))
            .collect();
        let shift = view.row(0).transpose()
            * 2.1
            * (radius + whole.iter().map(|atom| atom.0.norm()).fold(0.0, f64::max));
        let half = whole
            .iter()
            .filter(|atom| (view * atom.0).z < 0.6 * radius)
            .map(|(position, color)| (position + shift, *color));
        Still { atoms: whole.iter().copied().chain(half).collect(), edges: Vec::new(), radius }
    }

    /// The picture in parallel projection, with `margin` blank rows under it.
    pub fn render(&self, [width, height]: [u32; 2], margin: u32) -> Raster {
        let (size, mut raster) =
            ([width as usize, height as usize], Raster::white([width, height + margin]));
        let view = view();

        let all = self
            .atoms
            .iter()
            .map(|atom| &atom.0)
            .chain(self.edges.as_flattened())
            .map(|point| view * point);
        let (low, high) = bounds(all);
        let extent = (high - low).add_scalar(2.0 * self.radius);
        let scale = 0.96 * (size[0] as f64 / extent.x).min(size[1] as f64 / extent.y);
        let place = |point: &Vector| {
            (view * point - (low + high) / 2.0) * scale
                + Vector::new(size[0] as f64, size[1] as f64, 0.0) / 2.0
        };

        // Nearest first, so that hidden pixels are never shaded.
        let mut atoms: Vec<(Vector, &Color)> =
            self.atoms.iter().map(|(position, color)| (place(position), color)).collect();
        atoms.par_sort_by(|a, b| b.0.z.total_cmp(&a.0.z));
        let bands = raster.pixels()[..size[0] * size[1]].par_chunks_mut(BAND * size[0]);
        bands.enumerate().for_each(|(band, pixels)| {
            let top = size[1] - band * BAND;
            let depths = vec![f32::NEG_INFINITY; pixels.len()];
            let mut canvas =
                Canvas { width: size[0], rows: top.saturating_sub(BAND)..top, depths, pixels };
            for &(center, color) in &atoms {
                let haze = 0.3 * (0.5 - center.z / (extent.z * scale));
                canvas.sphere(center, (self.radius * scale).max(0.8), *color, haze);
            }
            self.edges.iter().for_each(|[from, to]| canvas.line(place(from), place(to)));
        });

        raster
    }
}
