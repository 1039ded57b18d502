//! From pierced triangles to smooth lines that meet in junctions.

use std::collections::BTreeMap;

use nital_core::Vector;

use super::flux::Crossing;
use crate::microstructure::geometry::Vec3;
use crate::microstructure::map::{DIFFERENT, NONE};
use crate::microstructure::points::Points;

/// Lines and junctions that are closer than this, in spacings, cannot be told apart.
const RESOLUTION: f64 = 0.75;
/// The circuit round an ordinary core has three to seven steps. One with more than this is wide.
const WIDE: u32 = 9;
/// A line that is outside again within this many spacings has only grazed a surface or a boundary.
const GRAZING: f64 = 2.0;

#[derive(Clone)]
pub struct Line {
    /// Not wrapped into the cell.
    pub points: Vec<Vector>,
    /// The steps of the Burgers circuit at each point, until the line is smoothed.
    steps: Vec<u32>,
    pub burgers: Vec3,
    /// The junctions at its start and end, or `NONE` where it leaves the crystal. A line that
    /// closes on itself has a junction of its own at both.
    pub ends: [u32; 2],
    /// The vertices of the mesh around it.
    pub vertices: Vec<u32>,
}

impl Line {
    pub fn reverse(&mut self) {
        self.points.reverse();
        self.steps.reverse();
        self.ends.reverse();
        self.burgers = -self.burgers;
    }

    /// How far it gets from its start.
    fn reach(&self) -> f64 {
        self.points.iter().map(|point| (point - self.points[0]).norm()).fold(0.0, f64::max)
    }
}

pub fn length_of(points: &[Vector]) -> f64 {
    points.windows(2).map(|pair| (pair[1] - pair[0]).norm()).sum()
}

/// The point at a distance along a line.
pub fn point_at(points: &[Vector], mut distance: f64) -> Vector {
    for pair in points.windows(2) {
        let step = (pair[1] - pair[0]).norm();
        if distance < step {
            return pair[0].lerp(&pair[1], distance / step);
        }
        distance -= step;
    }
    points[points.len() - 1]
}

/// For each junction: the lines that meet there, each with the end by which it does.
pub fn arms(ends: impl Iterator<Item = [u32; 2]>) -> BTreeMap<u32, Vec<(usize, usize)>> {
    let mut arms = BTreeMap::<u32, Vec<(usize, usize)>>::new();
    for (line, ends) in ends.enumerate() {
        for end in (0..2).filter(|&end| ends[end] != NONE) {
            arms.entry(ends[end]).or_default().push((line, end));
        }
    }
    arms
}

/// Joins the lines that are alone together at a junction, and frees an end that is alone at one.
fn chain(points: &Points, lines: Vec<Line>) -> Vec<Line> {
    let arms = arms(lines.iter().map(|line| line.ends));
    let is_passed = |junction: u32| arms.get(&junction).is_some_and(|arms| arms.len() == 2);
    // Chains are followed from their ends. What is then left are closed ones.
    let mut starts: Vec<(usize, usize)> =
        (0..lines.len()).flat_map(|line| [(line, 0), (line, 1)]).collect();
    starts.sort_by_key(|&(line, end)| is_passed(lines[line].ends[end]));
    let mut lines: Vec<Option<Line>> = lines.into_iter().map(Some).collect();
    let mut take = |(line, end): (usize, usize)| {
        let mut line = lines[line].take()?;
        if end == 1 {
            line.reverse();
        }
        Some(line)
    };
    let mut chains = Vec::new();
    for start in starts {
        let Some(mut whole) = take(start) else { continue };
        while is_passed(whole.ends[1]) {
            let Some(next) = arms[&whole.ends[1]].iter().find_map(|&arm| take(arm)) else { break };
            let last = whole.points[whole.points.len() - 1];
            let shift = last + points.shortest(next.points[0] - last) - next.points[0];
            whole.points.extend(next.points.iter().map(|point| point + shift));
            whole.steps.extend(next.steps);
            whole.vertices.extend(next.vertices);
            whole.ends[1] = next.ends[1];
        }
        whole.ends = whole
            .ends
            .map(|end| if arms.get(&end).is_some_and(|arms| arms.len() > 1) { end } else { NONE });
        chains.push(whole);
    }
    chains
}

/// Whether every point of one line is within `distance` of another.
fn runs_along(points: &Points, line: &Line, other: &Line, distance: f64) -> bool {
    line.points.iter().all(|point| {
        other.points.iter().any(|theirs| points.shortest(theirs - point).norm() < distance)
    })
}

/// Removes one kind of detail that is smaller than a core. Returns whether there was any.
fn simplify(points: &Points, lines: &mut Vec<Line>) -> bool {
    let core = RESOLUTION * f64::from(points.spacing);
    let before = lines.len();
    // Two lines side by side between the same junctions are one.
    lines.iter_mut().filter(|line| line.ends[0] > line.ends[1]).for_each(Line::reverse);
    lines.sort_by_key(|line| line.ends);
    lines.dedup_by(|line, kept| {
        let is_same = line.ends == kept.ends
            && line.ends[0] != NONE
            && line.ends[0] != line.ends[1]
            && runs_along(points, line, kept, core)
            && runs_along(points, kept, line, core);
        if is_same {
            kept.burgers += line.burgers;
            kept.vertices.append(&mut line.vertices);
        }
        is_same
    });
    lines.retain(|line| {
        line.burgers.norm() > DIFFERENT && (line.ends[0] != line.ends[1] || line.reach() > core)
    });
    if lines.len() < before {
        return true;
    }
    // Two junctions that a short line connects are one. Each takes part once in a round.
    let mut renamed = BTreeMap::new();
    lines.sort_by(|a, b| a.reach().total_cmp(&b.reach()));
    lines.retain(|line| {
        let is_short = line.reach() < core
            && line.ends.iter().all(|end| *end != NONE && !renamed.contains_key(end));
        if is_short {
            renamed.extend(line.ends.map(|end| (end, line.ends[0])));
        }
        !is_short
    });
    lines
        .iter_mut()
        .flat_map(|line| &mut line.ends)
        .for_each(|end| *end = renamed.get(end).copied().unwrap_or(*end));
    lines.len() < before
}

/// Cuts back the lines from where they leave the crystal, for as long as their circuits are wide:
/// there a line is lost in the surface or boundary, and has no place of its own. A junction that
/// loses an arm is lost too.
fn trim(lines: &mut Vec<Line>, spacing: f64) {
    let mut lost = std::collections::BTreeSet::new();
    loop {
        let before = lost.len();
        lines.retain_mut(|line| {
            line.ends = line.ends.map(|end| if lost.contains(&end) { NONE } else { end });
            // A line that is longer than the way round it just has a wide core.
            let narrowest = line.steps.iter().copied().min().unwrap_or(0);
            let is_long = line.reach() > f64::from(narrowest) * spacing / 2.0;
            let wide = if is_long { WIDE.max(3 * narrowest / 2) } else { WIDE };
            for _ in 0..2 {
                line.reverse();
                while line.ends[1] == NONE && line.steps.last().is_some_and(|&steps| steps > wide) {
                    line.steps.pop();
                    line.points.pop();
                }
            }
            if line.points.is_empty() {
                lost.extend(line.ends);
            }
            !line.points.is_empty()
        });
        if lost.len() == before {
            return;
        }
    }
}

/// Ends the arms of each junction in one point.
fn meet(points: &Points, lines: &mut [Line]) {
    for arms in arms(lines.iter().map(|line| line.ends)).into_values() {
        let tip = |lines: &[Line], (line, end): (usize, usize)| {
            lines[line].points[end * (lines[line].points.len() - 1)]
        };
        let first = tip(lines, arms[0]);
        let offsets = arms.iter().map(|&arm| points.shortest(tip(lines, arm) - first));
        let center = first + offsets.sum::<Vector>() / arms.len() as f64;
        for (line, end) in arms {
            let near = tip(lines, (line, end));
            let place = end * lines[line].points.len();
            lines[line].points.insert(place, near + points.shortest(center - near));
        }
    }
}

/// One pass that moves each point by `share` of the way to the middle of its neighbours. The ends
/// stay, unless the line closes on itself or on its periodic image.
fn relax(points: &mut [Vector], is_closed: bool, share: f64) {
    let last = points.len() - 1;
    let period = points[last] - points[0];
    let before = points.to_vec();
    for index in 1..last {
        points[index] += ((before[index - 1] + before[index + 1]) / 2.0 - before[index]) * share;
    }
    if is_closed && last > 1 {
        points[0] += ((before[last - 1] - period + before[1]) / 2.0 - before[0]) * share;
        points[last] = points[0] + period;
    }
}

/// Removes the zigzag from triangle to triangle, and leaves points about `step` apart. Passes
/// that push outward alternate with those that pull, so that a loop keeps its size (Taubin 1995).
fn smooth(points: &mut Vec<Vector>, is_closed: bool, step: f64) {
    (0..6).for_each(|_| relax(points, is_closed, 0.5));
    let length = length_of(points);
    let pieces = (length / step).round().max(if is_closed { 3.0 } else { 1.0 }) as usize;
    let mut even = vec![points[0]];
    let mut passed = 0.0;
    for pair in points.windows(2) {
        let here = (pair[1] - pair[0]).norm();
        while even.len() < pieces && length * even.len() as f64 / (pieces as f64) < passed + here {
            even.push(
                pair[0]
                    .lerp(&pair[1], (length * even.len() as f64 / pieces as f64 - passed) / here),
            );
        }
        passed += here;
    }
    even.push(points[points.len() - 1]);
    for _ in 0..3 {
        relax(&mut even, is_closed, 0.6);
        relax(&mut even, is_closed, -0.6);
    }
    *points = even;
}

pub fn lines(points: &Points, crossings: Vec<Crossing>) -> Vec<Line> {
    let line_of = |crossing: Crossing| Line {
        points: vec![crossing.point],
        steps: vec![crossing.steps],
        burgers: crossing.burgers,
        ends: crossing.sides,
        vertices: crossing.vertices.to_vec(),
    };
    let mut lines = chain(points, crossings.into_iter().map(line_of).collect());
    while simplify(points, &mut lines) {
        lines = chain(points, lines);
    }
    trim(&mut lines, points.spacing.into());
    lines.retain(|line| {
        line.ends != [NONE; 2] || line.reach() > GRAZING * f64::from(points.spacing)
    });
    meet(points, &mut lines);
    let arms = arms(lines.iter().map(|line| line.ends));
    for line in &mut lines {
        let is_closed = arms.get(&line.ends[0]).is_some_and(|arms| arms.len() == 2);
        smooth(&mut line.points, is_closed, points.spacing.into());
        line.vertices.sort_unstable();
        line.vertices.dedup();
    }
    lines
}
