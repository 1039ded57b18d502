//! A picture of a scene with its axes, scale and key, rendered without a browser or a GPU.

use maud::{Markup, html};
use nital_core::{Cell, Frame, Vector};
use rayon::prelude::*;

use super::canvas::{Canvas, Rod};
use super::key::Key;
use super::{Scene, Shot, bounds, edges_of, radius_of, view};
use crate::figure::tick;
use crate::palette::Color;
use crate::raster::{Raster, printable};

/// The most pixels of a scene's picture. It takes the shape of what it shows.
const PICTURE: [u32; 2] = [1200, 1000];
/// The least width, which the axes, the label and the scale need.
const LEAST_WIDTH: f64 = 520.0;
/// The pixels around the drawing, and the rows under it that hold the axes and the scale.
const MARGIN: f64 = 8.0;
const FOOTER: u32 = 84;
/// The rows of pixels that one thread draws at a time.
const BAND: usize = 100;

impl Scene {
    pub fn to_png(&self) -> Vec<u8> {
        let shot = &self.shots[self.first];
        let label = [shot.label.as_str(), shot.remark].join("  ");
        let rods = shot.rods(self.hidden_share, self.radius);
        Still { rods, edges: shot.edges(), label, key: Key::of(shot), size: PICTURE }.to_png()
    }
}

pub struct Still {
    rods: Vec<Rod>,
    edges: Vec<[Vector; 2]>,
    label: String,
    key: Key,
    /// The most pixels of the drawing.
    size: [u32; 2],
}

/// The largest of 1, 2 and 5 times a power of ten that is at most a length.
fn round_length(most: f64) -> f64 {
    let power = 10f64.powf(most.log10().floor());
    [5.0, 2.0]
        .into_iter()
        .map(|factor| factor * power)
        .find(|&length| length <= most)
        .unwrap_or(power)
}

impl Still {
    /// A cluster coloured by element, beside a copy whose near half is cut away.
    pub fn with_cutaway(frame: &Frame) -> Still {
        let view = view();
        let center = frame.positions.iter().sum::<Vector>() / frame.len() as f64;
        let radius = radius_of(frame);
        let shot = Shot::of_frame(frame, &[], &[]);
        let mut rods = shot.rods(0.0, radius);
        let reach = rods.iter().map(|atom| (atom.ends[0] - center).norm()).fold(0.0, f64::max);
        let shift = view.row(0).transpose() * 2.1 * (radius + reach);
        let half = rods.iter().filter(|atom| (view * (atom.ends[0] - center)).z < 0.6 * radius);
        let half: Vec<Rod> =
            half.map(|atom| Rod::sphere(atom.ends[0] + shift, radius, atom.color)).collect();
        rods.extend(half);
        Still {
            rods,
            edges: Vec::new(),
            label: String::new(),
            key: Key::of(&shot),
            size: [640, 320],
        }
    }

    /// All atoms of a frame but the eighth that is nearest to the eye. `cell` is the box to draw.
    pub fn with_corner_cut(
        frame: &Frame,
        cell: &Cell,
        radius: f64,
        color_of_row: impl Fn(usize) -> Color,
        key: Key,
    ) -> Still {
        let view = view();
        let edges = edges_of(cell);
        let (low, high) = bounds(edges.as_flattened().iter().map(|corner| view * corner));
        let middle = cell.origin + cell.vectors * Vector::repeat(0.5);
        let eye = view.row(2).transpose();
        // Only the nearest atom in each small square of the picture can show.
        let side = radius.max((high - low).max() / 500.0);
        let [columns, rows] = [0, 1].map(|axis| ((high - low)[axis] / side) as usize + 1);
        let mut nearest = vec![(f64::NEG_INFINITY, usize::MAX, Vector::zeros()); columns * rows];
        let wrap = frame.cell.unwrap_or(*cell).wrapper();
        for (row, position) in frame.positions.iter().map(wrap).enumerate() {
            let seen = (view * position - low) / side;
            let square =
                (seen.y as usize).min(rows - 1) * columns + (seen.x as usize).min(columns - 1);
            if seen.z > nearest[square].0 && (position - middle).component_mul(&eye).min() < 0.0 {
                nearest[square] = (seen.z, row, position);
            }
        }
        let shown = nearest.into_iter().filter(|(depth, ..)| depth.is_finite());
        let rods = shown
            .map(|(_, row, position)| Rod::sphere(position, 1.25 * side, color_of_row(row)))
            .collect();
        Still { rods, edges, label: String::new(), key, size: [760, 560] }
    }

    /// The axes, the label and the scale, for so many pixels to the Å.
    fn footer(&self, width: f64, scale: f64) -> Markup {
        let view = view();
        let length = round_length(0.22 * width / scale);
        let right = width - 20.0;
        html! {
            g transform="translate(46 52)" text-anchor="middle" {
                @for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
                    @let [x, y] = [view[(0, axis)], -view[(1, axis)]];
                    line x2=(30.0 * x) y2=(30.0 * y) stroke="#444" stroke-width="2" {}
                    text x=(42.0 * x) y=(42.0 * y + 5.0) { (name) }
                }
            }
            text x="116" y="58" { (self.label) }
            line x1=(right - length * scale) x2=(right) y1="60" y2="60" stroke="#222" stroke-width="4" {}
            text x=(right - length * scale / 2.0) y="50" text-anchor="middle" { (tick(length)) " Å" }
        }
    }

    /// The picture in parallel projection.
    pub fn to_png(&self) -> Vec<u8> {
        let view = view();
        let around = |rod: &Rod| {
            [-1.0, 1.0].map(|side| (view * rod.ends[0]).add_scalar(side * rod.radii[0]))
        };
        let corners = self.edges.as_flattened().iter().map(|corner| view * corner);
        let (low, high) = bounds(self.rods.iter().flat_map(around).chain(corners));
        let extent = (high - low).add_scalar(1e-6);
        let [most_width, most_height] = self.size.map(|pixels| f64::from(pixels) - 2.0 * MARGIN);
        let scale = (most_width / extent.x).min(most_height / extent.y);
        let width = (extent.x * scale + 2.0 * MARGIN).max(LEAST_WIDTH).ceil();
        let height = (extent.y * scale + 2.0 * MARGIN).ceil();
        let place = |point: Vector| {
            (view * point - (low + high) / 2.0) * scale + Vector::new(width, height, 0.0) / 2.0
        };
        let placed = |rod: &Rod| Rod {
            ends: rod.ends.map(place),
            radii: rod.radii.map(|radius| (radius * scale).max(0.8)),
            ..*rod
        };
        let (mut solids, discs): (Vec<Rod>, Vec<Rod>) =
            self.rods.iter().map(placed).partition(|rod| rod.opacity.is_none());
        // Nearest first, so that hidden pixels are never shaded.
        solids.par_sort_by(|a, b| b.ends[0].z.total_cmp(&a.ends[0].z));

        let [columns, rows] = [width as usize, height as usize];
        let (key, key_height) = self.key.lay_out(columns);
        let size = [columns as u32, rows as u32 + FOOTER + key_height];
        let mut raster = Raster::white(size);
        let bands = raster.pixels()[..columns * rows].par_chunks_mut(BAND * columns);
        bands.enumerate().for_each(|(band, pixels)| {
            let top = rows - band * BAND;
            let mut canvas = Canvas::new(columns, top.saturating_sub(BAND)..top, pixels);
            for rod in &solids {
                canvas.solid(rod, 0.3 * (0.5 - rod.ends[0].z / (extent.z * scale)));
            }
            self.edges.iter().for_each(|&[from, to]| canvas.line(place(from), place(to)));
            if !discs.is_empty() {
                canvas.veil(&discs);
            }
        });
        let document = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(size[0]) height=(size[1]) font-family="sans-serif" font-size="20" {
                g transform={ "translate(0 " (rows) ")" } { (self.footer(width, scale)) }
                g transform={ "translate(0 " (rows as u32 + FOOTER) ")" } { (key) }
            }
        };
        raster.draw(&printable(&document.into_string()), 1.0);
        raster.to_png()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_takes_the_shape_of_what_it_shows() {
        let positions =
            (0..80).map(|atom| view().row(0).transpose() * 2.5 * f64::from(atom)).collect();
        let png =
            Scene::of_frame("", &Frame::from_elements(None, positions, &["Cu"], [0; 80])).to_png();
        let reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
        assert!(reader.info().width >= PICTURE[0] && reader.info().height < 200);
    }

    #[test]
    fn a_scale_bar_has_a_round_length() {
        assert_eq!([0.7, 19.0, 23.0, 640.0].map(round_length), [0.5, 10.0, 20.0, 500.0]);
    }
}
