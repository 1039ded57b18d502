//! The legend or colour bar under a still picture.

use maud::{Markup, html};

use super::{Layer, Shot};
use crate::figure::tick;
use crate::palette::{RAMP, hex};
use crate::raster::printable;

const ROW: usize = 30;
/// A generous width of one letter, in pixels.
const LETTER: usize = 11;

/// What explains the colours of a shot, laid out for a picture of some width.
pub struct Key {
    marks: Markup,
    pub height: u32,
}

impl Key {
    pub fn of(shot: &Shot, width: usize) -> Key {
        let (name, layer) = &shot.layers[0];
        let (mut x, mut row) = (20, 0);
        let marks = match layer {
            Layer::Classes { legend, codes } => {
                let shown = (0..=255)
                    .zip(legend)
                    .filter(|(code, entry)| entry.visible && codes.contains(code))
                    .map(|(_, entry)| entry);
                let marks = shown.chain(&shot.lines.legend).take(24).map(|entry| {
                    let room = 44 + LETTER * entry.name.chars().count();
                    (x, row) = if x + room > width && x > 20 { (20 + room, row + 1) } else { (x + room, row) };
                    html! {
                        circle cx=(x - room + 9) cy=(row * ROW + 12) r="9" fill=(hex(entry.color)) {}
                        text x=(x - room + 24) y=(row * ROW + 19) { (entry.name) }
                    }
                });
                html! { @for mark in marks { (mark) } }
            }
            Layer::Values(values) => {
                let ends = [f32::min, f32::max]
                    .map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
                let [low, high] = ends.map(|end| tick(format!("{end:.2e}").parse().unwrap_or(0.0)));
                html! {
                    linearGradient #ramp { @for (step, &color) in (0..).zip(&RAMP) {
                        stop offset=(f64::from(step) / (RAMP.len() - 1) as f64) stop-color=(hex(color)) {}
                    } }
                    text x=(width / 2 - 160) y="19" text-anchor="end" { (name) ":  " (low) }
                    rect x=(width / 2 - 150) y="3" width="300" height="18" fill="url(#ramp)" {}
                    text x=(width / 2 + 160) y="19" { (high) }
                }
            }
        };
        Key { marks, height: ((row + 1) * ROW + 8) as u32 }
    }

    /// A document of this size with the key along its bottom.
    pub fn to_svg(&self, [width, height]: [u32; 2]) -> String {
        let document = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) font-family="sans-serif" font-size="20" {
                g transform={ "translate(0 " (height - self.height) ")" } { (self.marks) }
            }
        };
        printable(&document.into_string())
    }
}
