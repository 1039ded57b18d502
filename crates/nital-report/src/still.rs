//! A picture of a scene, rendered without a browser or a GPU.

use nital_core::{Cell, Frame, Matrix, Vector};

use crate::palette::Color;
use crate::scene::{Scene, Shot, radius_of};

/// The canvas of a picture and its depth buffer. View coordinates have x to the right, y up
/// and z towards the eye.
struct Canvas {
    size: [usize; 2],
    depths: Vec<f32>,
    pixels: Vec<[u8; 3]>,
}

impl Canvas {
    fn plot(&mut self, x: f64, y: f64, depth: f64, color: impl FnOnce() -> [u8; 3]) {
        if x >= 0.0 && y >= 0.0 && (x as usize) < self.size[0] && (y as usize) < self.size[1] {
            let index = (self.size[1] - 1 - y as usize) * self.size[0] + x as usize;
            if depth as f32 > self.depths[index] {
                (self.depths[index], self.pixels[index]) = (depth as f32, color());
            }
        }
    }

    fn sphere(&mut self, center: Vector, radius: f64, color: [u8; 3], haze: f64) {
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

/// The twelve edges of a cell.
pub(crate) fn edges(cell: &Cell) -> impl Iterator<Item = [Vector; 2]> {
    let corner = |bits: usize| {
        cell.origin + cell.vectors * Vector::from_fn(|axis, _| (bits >> axis & 1) as f64)
    };
    (0..8).flat_map(move |bits| {
        [1, 2, 4]
            .into_iter()
            .filter(move |axis| bits & axis == 0)
            .map(move |axis| [corner(bits), corner(bits | axis)])
    })
}

/// From above and to the side, with z up.
pub(crate) fn view() -> Matrix {
    let eye = Vector::new(0.5, -1.0, 0.42).normalize();
    let right = Vector::z().cross(&eye).normalize();
    Matrix::from_columns(&[right, eye.cross(&right), eye]).transpose()
}

impl Scene {
    pub(crate) fn to_png(&self, size: [usize; 2]) -> Vec<u8> {
        let shot = &self.shots[self.first];
        Still { atoms: shot.visible(self.hidden_share), cell: shot.cell, radius: self.radius }
            .to_png(size)
    }
}

pub(crate) struct Still {
    atoms: Vec<(Vector, Color)>,
    cell: Option<Cell>,
    radius: f64,
}

impl Still {
    /// A cluster coloured by element, beside a copy whose near half is cut away.
    pub fn with_cutaway(frame: &Frame) -> Still {
        let (view, center, radius) =
            (view(), frame.positions.iter().sum::<Vector>() / frame.len() as f64, radius_of(frame));
        let whole: Vec<_> = Shot::of_frame(String::new(), frame, &[])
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
        Still { atoms: whole.iter().copied().chain(half).collect(), cell: None, radius }
    }

    /// A PNG image in parallel projection.
    pub fn to_png(&self, size: [usize; 2]) -> Vec<u8> {
        let view = view();
        let outline: Vec<[Vector; 2]> = self.cell.iter().flat_map(edges).collect();
        let all = self
            .atoms
            .iter()
            .map(|atom| &atom.0)
            .chain(outline.as_flattened())
            .map(|point| view * point);
        let (low, high) = all
            .map(|point| (point, point))
            .reduce(|a, b| (a.0.inf(&b.0), a.1.sup(&b.1)))
            .unwrap_or_default();
        let extent = (high - low).add_scalar(2.0 * self.radius);
        let scale = 0.96 * (size[0] as f64 / extent.x).min(size[1] as f64 / extent.y);
        let place = |point: &Vector| {
            (view * point - (low + high) / 2.0) * scale
                + Vector::new(size[0] as f64, size[1] as f64, 0.0) / 2.0
        };

        let area = size[0] * size[1];
        let mut canvas =
            Canvas { size, depths: vec![f32::NEG_INFINITY; area], pixels: vec![[255; 3]; area] };
        for (position, color) in &self.atoms {
            let center = place(position);
            canvas.sphere(
                center,
                (self.radius * scale).max(0.8),
                *color,
                0.3 * (0.5 - center.z / (extent.z * scale)),
            );
        }
        outline.iter().for_each(|[from, to]| canvas.line(place(from), place(to)));

        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, size[0] as u32, size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let written = encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(canvas.pixels.as_flattened()));
        written.expect("the pixels fit the header");
        bytes
    }
}
