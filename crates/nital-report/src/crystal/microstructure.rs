//! A frame's microstructure in words, tables and figures.

use std::collections::BTreeMap;

use nital_crystal::microstructure::{
    Boundary, Defect, Grain, Measures, Microstructure, WarrenCowley, family_color,
};

use crate::figure::{Figure, Series, Style};
use crate::palette::BLUE;
use crate::scene::Target;
use crate::{TextTable, counted, grouped};

/// The most rows of a table that the page lists.
const LISTED: usize = 200;
/// The most families of Burgers vectors that get a bar.
const BARS: usize = 8;
/// Fewer grains or boundaries than this make no distribution.
const FEWEST_FOR_FIGURE: usize = 5;

/// Everything that was found, as the object of a sentence.
pub fn in_words(measures: &Measures) -> String {
    let sized = |size: f64, what: &str| {
        (size > 0.0).then(|| format!("{} {what}", grouped(size.round() as u64)))
    };
    let some = |count: usize, noun: &str| (count > 0).then(|| counted(count, noun));
    let density = format!("Å of dislocation ({:.1e} m⁻²)", measures.dislocation_density);
    let parts = [
        (measures.grains == 0).then(|| "no crystal lattice".to_owned()),
        some(measures.grains, "grain").filter(|_| measures.grains > 1),
        sized(measures.line_length, &density),
        sized(measures.fault_area, "Å² of stacking fault"),
        sized(measures.twin_area, "Å² of twin boundary"),
        sized(measures.grain_boundary_area, "Å² of grain boundary"),
        sized(measures.phase_boundary_area, "Å² of phase boundary"),
        sized(measures.antiphase_boundary_area, "Å² of antiphase boundary"),
        sized(measures.planar_defect_area, "Å² of other planar defects"),
        some(measures.voids, "void"),
        some(measures.vacancies, "vacancy"),
        some(measures.interstitials, "interstitial"),
        some(measures.antisites, "antisite"),
        some(measures.other_point_defects, "other point defect"),
        some(measures.disordered_atoms, "disordered atom"),
    ];
    match &parts.into_iter().flatten().collect::<Vec<_>>()[..] {
        [] => "no defect".to_owned(),
        [only] => only.clone(),
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}

fn decimal(value: impl Into<Option<f64>>, places: usize) -> String {
    value.into().map_or(String::new(), |value| format!("{value:.places$}"))
}

/// The families with their numbers of segments, their lengths and their screw lengths, longest first.
fn families(found: &Microstructure) -> Vec<(&str, (usize, f64, f64))> {
    let mut totals = BTreeMap::<&str, (usize, f64, f64)>::new();
    for segment in found.dislocations.iter().map(|line| &line.segment) {
        let (count, length, screw) = totals.entry(&segment.family).or_default();
        *count += 1;
        *length += segment.length;
        *screw += segment.screw_length;
    }
    let mut families: Vec<_> = totals.into_iter().collect();
    families.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
    families
}

pub struct Tables<'a> {
    pub found: &'a Microstructure,
    /// What follows each title.
    pub when: &'a str,
    /// The shot that shows this frame.
    pub shot: Option<usize>,
}

impl Tables<'_> {
    /// `plural` is in lower case. The rows come largest first.
    fn table(
        &self,
        plural: &str,
        header: &[&str],
        rows: impl ExactSizeIterator<Item = Vec<String>>,
    ) -> TextTable {
        let title = match rows.len() {
            ..=LISTED => plural[..1].to_uppercase() + &plural[1..],
            total => format!("The {LISTED} largest of {} {plural}", grouped(total as u64)),
        };
        TextTable::new(&(title + self.when), header, rows.take(LISTED))
    }

    fn defects(&self) -> TextTable {
        let mut largest: Vec<&Defect> = self.found.defects.iter().collect();
        largest.sort_by_key(|defect| std::cmp::Reverse(defect.atoms));
        let row = |defect: &&Defect| {
            let excess = defect.excess_atoms.map_or(String::new(), |excess| excess.to_string());
            let sizes =
                [defect.length, defect.area, Some(defect.x), Some(defect.y), Some(defect.z)];
            let cells = [defect.kind.clone(), defect.atoms.to_string(), excess];
            cells.into_iter().chain(sizes.map(|size| decimal(size, 1))).collect()
        };
        let header =
            ["kind", "atoms", "excess atoms", "length (Å)", "area (Å²)", "x (Å)", "y (Å)", "z (Å)"];
        let target = |defect: &&Defect| {
            Some(Target { shot: self.shot?, place: Some([defect.x, defect.y, defect.z].into()) })
        };
        TextTable {
            targets: largest.iter().take(LISTED).map(target).collect(),
            ..self.table("defects", &header, largest.iter().map(row))
        }
    }

    fn families(&self) -> TextTable {
        let families = families(self.found);
        let row = |&(family, (count, length, screw)): &(&str, (usize, f64, f64))| {
            vec![
                family.to_owned(),
                grouped(count as u64),
                decimal(length, 1),
                format!("{:.0}%", 100.0 * screw / length),
            ]
        };
        TextTable {
            colors: families.iter().map(|(family, _)| family_color(family)).collect(),
            ..self.table(
                "families of dislocations",
                &["Burgers vector", "segments", "length (Å)", "screw share"],
                families.iter().map(row),
            )
        }
    }

    fn grains(&self) -> TextTable {
        let row = |Grain { row, .. }: &Grain| {
            let cells = [
                row.id.to_string(),
                row.lattice.clone(),
                grouped(row.atoms as u64),
                decimal(row.diameter, 1),
            ];
            cells.into_iter().chain([row.a, row.b, row.c].map(|edge| decimal(edge, 3))).collect()
        };
        let header = ["grain", "lattice", "atoms", "diameter (Å)", "a (Å)", "b (Å)", "c (Å)"];
        self.table("grains", &header, self.found.grains.iter().map(row))
    }

    fn boundaries(&self) -> TextTable {
        let mut largest: Vec<&Boundary> = self.found.boundaries.iter().collect();
        largest.sort_by(|a, b| b.area.total_cmp(&a.area));
        let row = |boundary: &Boundary| {
            let plane =
                boundary.twin_plane.as_ref().map_or(String::new(), |plane| format!(" {plane}"));
            let grains = format!("{} and {}", boundary.grain_a, boundary.grain_b);
            vec![
                grains,
                boundary.kind.clone() + &plane,
                decimal(boundary.angle, 1),
                decimal(boundary.area, 0),
            ]
        };
        self.table(
            "boundaries",
            &["grains", "kind", "disorientation (°)", "area (Å²)"],
            largest.into_iter().map(row),
        )
    }

    fn short_range_order(&self) -> TextTable {
        let row = |pair: &WarrenCowley| {
            vec![
                pair.lattice.clone(),
                pair.shell.to_string(),
                pair.center.clone(),
                pair.neighbor.clone(),
                decimal(pair.alpha, 3),
            ]
        };
        let title = format!("Warren-Cowley parameters{}", self.when);
        TextTable::new(
            &title,
            &["lattice", "shell", "centre", "neighbour", "α"],
            self.found.short_range_order.iter().map(row),
        )
    }

    /// Those that have rows.
    pub fn all(&self) -> impl Iterator<Item = TextTable> {
        let tables = [
            self.families(),
            self.defects(),
            self.grains(),
            self.boundaries(),
            self.short_range_order(),
        ];
        tables.into_iter().filter(|table| !table.rows.is_empty())
    }
}

/// Bars of the summed weights of values, in bins of one width.
fn histogram(values: impl Iterator<Item = (f64, f64)>, width: f64) -> Series {
    let mut bins = BTreeMap::<i64, f64>::new();
    values.for_each(|(value, weight)| *bins.entry((value / width) as i64).or_default() += weight);
    let last = bins.keys().last().copied().unwrap_or(0);
    let bars =
        (0..=last).map(|bin| [(bin as f64 + 0.5) * width, bins.get(&bin).copied().unwrap_or(0.0)]);
    Series::new("", Style::Bars, BLUE, bars)
}

pub fn figures(found: &Microstructure, when: &str) -> Vec<Figure> {
    let mut figures = Vec::new();
    let mut families = families(found);
    families.truncate(BARS);
    if families.len() > 1 {
        let bar = |(x, (family, (_, length, _))): (usize, &(&str, (usize, f64, f64)))| {
            Series::new("", Style::Bars, family_color(family), [[x as f64, *length]])
        };
        let caption = format!("The length of the dislocations by their Burgers vector{when}.");
        let categories = families.iter().map(|(family, _)| family.to_string()).collect();
        let figure =
            Figure { categories, ..Figure::new("families", ["", "line length (Å)"], &caption) };
        figures.push(figure.with(families.iter().enumerate().map(bar)));
    }
    if found.grains.len() >= FEWEST_FOR_FIGURE {
        let diameters = || found.grains.iter().map(|grain| grain.row.diameter);
        let bars = histogram(
            diameters().map(|diameter| (diameter, 1.0)),
            diameters().fold(0.0, f64::max) / 15.5,
        );
        let caption = format!("The grains{when}, by the diameter of a sphere of their volume.");
        figures.push(Figure::new("grain_sizes", ["diameter (Å)", "grains"], &caption).with([bars]));
    }
    let angles =
        || found.boundaries.iter().filter_map(|boundary| Some((boundary.angle?, boundary.area)));
    if angles().count() >= FEWEST_FOR_FIGURE {
        let caption = format!("The area of the boundaries{when}, by their disorientation.");
        let figure = Figure::new("disorientations", ["disorientation (°)", "area (Å²)"], &caption);
        figures.push(figure.with([histogram(angles(), 3.5)]));
    }
    figures
}
