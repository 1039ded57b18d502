//! From the lines of a repeated cell back to those of the frame's own.

use nital_core::Vector;

use super::Segment;
use super::network::{length_of, point_at};
use crate::microstructure::map::{LatticeMap, NONE};

/// A line that is within this many spacings of another's image, with the same Burgers vector, is
/// its copy.
const SAME_PLACE: f64 = 1.2;

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { common_divisor(b, a % b) }
}

/// Cuts a line that runs through several copies of the cell, and closes on itself, to one of them.
fn shorten(map: &LatticeMap, segment: &mut Segment) {
    let cell = &map.points.cell;
    let first = segment.points[0];
    let chord = segment.points[segment.points.len() - 1] - first;
    let copies = (cell.inverse() * chord)
        .iter()
        .fold(0, |divisor, part| common_divisor(divisor, part.round() as i64));
    if segment.ends[0] == NONE || segment.ends[0] != segment.ends[1] || copies < 2 {
        return;
    }
    // The copies differ a little, so the piece is sheared until it closes.
    let period = chord / copies as f64;
    let length = length_of(&segment.points) / copies as f64;
    let pieces = (segment.points.len() - 1).div_ceil(copies as usize);
    let gap = first + period - point_at(&segment.points, length);
    let point = |piece: usize| {
        let share = piece as f64 / pieces as f64;
        point_at(&segment.points, length * share) + gap * share
    };
    segment.points = (0..=pieces).map(point).collect();
}

pub fn without_copies(map: &LatticeMap, mut segments: Vec<Segment>) -> Vec<Segment> {
    if map.points.copies == 1 {
        return segments;
    }
    let tolerance = SAME_PLACE * f64::from(map.points.spacing);
    let shortest = map.points.cell.shortener();
    let is_at = |first: &Vector, second: &Vector| shortest(first - second).norm() < tolerance;
    segments.iter_mut().for_each(|segment| shorten(map, segment));
    segments.sort_by(|a, b| length_of(&b.points).total_cmp(&length_of(&a.points)));
    let mut kept: Vec<Segment> = Vec::new();
    for segment in segments {
        let is_copy_of = |known: &Segment| {
            let is_alike = (known.spatial - segment.spatial)
                .norm()
                .min((known.spatial + segment.spatial).norm())
                < 0.2 * segment.spatial.norm();
            let near = || {
                segment
                    .points
                    .iter()
                    .filter(|point| known.points.iter().any(|theirs| is_at(point, theirs)))
            };
            is_alike && 4 * near().count() >= 3 * segment.points.len()
        };
        match kept.iter().position(is_copy_of) {
            Some(index) => kept[index].core.extend(segment.core),
            None => kept.push(segment),
        }
    }
    // A junction keeps its arms only if they still are all there.
    let mut places: Vec<(Vector, u32)> = Vec::new();
    for segment in kept.iter_mut().filter(|segment| segment.ends[0] != segment.ends[1]) {
        for end in (0..2).filter(|&end| segment.ends[end] != NONE).collect::<Vec<_>>() {
            let tip = segment.points[end * (segment.points.len() - 1)];
            match places.iter().find(|(place, _)| is_at(place, &tip)) {
                Some(&(_, junction)) => segment.ends[end] = junction,
                None => places.push((tip, segment.ends[end])),
            }
        }
    }
    for arms in super::network::arms(kept.iter().map(|segment| segment.ends)).into_values() {
        let sum: Vector =
            arms.iter().map(|&(line, end)| kept[line].spatial * (1.0 - 2.0 * end as f64)).sum();
        if sum.norm() > 0.1 * f64::from(map.points.spacing) {
            arms.iter().for_each(|&(line, end)| kept[line].ends[end] = NONE);
        }
    }
    kept
}
