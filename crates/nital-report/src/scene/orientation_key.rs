//! The colours of an inverse pole figure, and their key: the standard triangle in stereographic projection.

use maud::html;
use nital_core::Vector;
use nital_crystal::microstructure::texture::StandardTriangle;

use crate::palette::{Color, hex};

/// The pixels of one triangle with its labels, and of the triangle's base.
const WIDTH: usize = 250;
pub const HEIGHT: usize = 170;
const BASE: f64 = 120.0;
/// The tiles along each side.
const TILES: usize = 12;

/// Red, green and blue for the shares of the three corners.
pub fn orientation_color(shares: &Vector) -> Color {
    shares.map(|share| (255.0 * (share.max(0.0) / shares.max()).sqrt()) as u8).into()
}

/// An SVG document with these triangles side by side.
pub fn orientation_key(triangles: &[StandardTriangle]) -> String {
    let place = |triangle: &StandardTriangle, shares: Vector| {
        let project = |direction: Vector| direction.xy() / (direction.norm() + direction.z);
        let mixed =
            triangle.corners.iter().zip(&shares).map(|(corner, share)| corner * *share).sum();
        let point = project(mixed) * BASE / project(triangle.corners[1]).x;
        [50.0 + point.x, 142.0 - point.y]
    };
    let shares = |second: usize, third: usize| {
        Vector::new((TILES - second - third) as f64, second as f64, third as f64)
    };
    let mut tiles = Vec::new();
    for (second, third) in
        (0..TILES).flat_map(|second| (0..TILES - second).map(move |third| (second, third)))
    {
        let between = [shares(second + 1, third), shares(second, third + 1)];
        tiles.push([shares(second, third), between[0], between[1]]);
        tiles.extend(
            (second + third + 1 < TILES)
                .then(|| [shares(second + 1, third + 1), between[0], between[1]]),
        );
    }
    let document = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH * triangles.len()) height=(HEIGHT) font-family="sans-serif" font-size="18" text-anchor="middle" {
            @for (index, triangle) in triangles.iter().enumerate() { g transform={ "translate(" (index * WIDTH) " 0)" } {
                @for tile in &tiles {
                    @let color = hex(orientation_color(&tile.iter().sum()));
                    @let points = tile.map(|corner| place(triangle, corner)).map(|[x, y]| format!("{x:.1},{y:.1}"));
                    polygon points=(points.join(" ")) fill=(color) stroke=(color) stroke-linejoin="round" {}
                }
                @for (corner, name) in triangle.names.iter().enumerate() {
                    @let [x, y] = place(triangle, Vector::ith(corner, 1.0));
                    text x=(x) y=(y + if corner == 2 { -7.0 } else { 21.0 }) { "[" (name) "]" }
                }
            } }
        }
    };
    document.into_string()
}
