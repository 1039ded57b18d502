//! A frame's microstructure in words, tables and figures.

use std::collections::BTreeMap;

use nital_crystal::microstructure::{
    Boundary, Defect, Grain, Measures, Microstructure, WarrenCowley, family_color,
};

use crate::figure::{Figure, Series, Style};
use crate::palette::{self, BLUE};
use crate::scene::{Focus, Target};
use crate::{TextTable, counted, grouped};

/// The most rows of a table that the page lists.
const LISTED: usize = 200;
/// A click on a defect shows at least so many Å around it.
const LEAST_FOCUS: f64 = 5.0;
/// The largest cluster that gets a bar of its own, if any is larger.
const CLUSTER_BARS: u64 = 8;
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
    in_a_list(&parts.into_iter().flatten().collect::<Vec<_>>())
        .unwrap_or_else(|| "no defects".to_owned())
}

/// As in "a, b and c".
pub fn in_a_list(parts: &[String]) -> Option<String> {
    match parts {
        [] => None,
        [only] => Some(only.clone()),
        [most @ .., last] => Some(format!("{} and {last}", most.join(", "))),
    }
}

/// Those that the page lists, largest first.
pub fn listed_defects(found: &Microstructure) -> Vec<&Defect> {
    let mut largest: Vec<&Defect> = found.defects.iter().collect();
    largest.sort_by_key(|defect| std::cmp::Reverse(defect.atoms));
    largest.truncate(LISTED);
    largest
}

pub fn decimal(value: impl Into<Option<f64>>, places: usize) -> String {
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
        self.table_of(rows.len(), plural, header, rows)
    }

    /// The same for the first rows of a `total`.
    fn table_of(
        &self,
        total: usize,
        plural: &str,
        header: &[&str],
        rows: impl Iterator<Item = Vec<String>>,
    ) -> TextTable {
        let title = match total {
            ..=LISTED => plural[..1].to_uppercase() + &plural[1..],
            _ => format!("The {LISTED} largest of {} {plural}", grouped(total as u64)),
        };
        TextTable::new(&(title + self.when), header, rows.take(LISTED))
    }

    fn defects(&self) -> TextTable {
        let largest = listed_defects(self.found);
        let row = |defect: &&Defect| {
            let excess = defect.excess_atoms.map_or(String::new(), |excess| excess.to_string());
            let sizes =
                [defect.length, defect.area, Some(defect.x), Some(defect.y), Some(defect.z)];
            let cells =
                [defect.id.to_string(), defect.kind.clone(), defect.atoms.to_string(), excess];
            cells.into_iter().chain(sizes.map(|size| decimal(size, 1))).collect()
        };
        let header = [
            "id",
            "kind",
            "atoms",
            "excess atoms",
            "length (Å)",
            "area (Å²)",
            "x (Å)",
            "y (Å)",
            "z (Å)",
        ];
        let target = |(defect, group): (&&Defect, u8)| {
            let name = format!("{} (defect {})", defect.kind, defect.id);
            let place = [defect.x, defect.y, defect.z].into();
            let focus = Focus { name, place, group: Some(group), radius: LEAST_FOCUS };
            Some(Target { shot: self.shot?, layer: Some("class"), focus: Some(focus) })
        };
        TextTable {
            targets: largest.iter().zip(1..=u8::MAX).map(target).collect(),
            ..self.table_of(self.found.defects.len(), "defects", &header, largest.iter().map(row))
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
fn histogram(figure: Figure, values: impl Iterator<Item = (f64, f64)>, width: f64) -> Figure {
    let mut bins = BTreeMap::<i64, f64>::new();
    values.for_each(|(value, weight)| *bins.entry((value / width) as i64).or_default() += weight);
    let last = bins.keys().last().copied().unwrap_or(0);
    let bars =
        (0..=last).map(|bin| [(bin as f64 + 0.5) * width, bins.get(&bin).copied().unwrap_or(0.0)]);
    Figure { bin_width: Some(width), ..figure }.with([Series::new("", Style::Bars, BLUE, bars)])
}

/// By family, or by single vector if there is only one family.
fn line_lengths(found: &Microstructure, when: &str) -> Option<Figure> {
    let families = families(found);
    let mut bars: Vec<(&str, &str, f64)> =
        families.iter().map(|&(family, (_, length, _))| (family, family, length)).collect();
    if let [(family, _)] = families[..] {
        let mut lengths = BTreeMap::<&str, f64>::new();
        found.dislocations.iter().for_each(|line| {
            *lengths.entry(&line.segment.burgers).or_default() += line.segment.length
        });
        bars = lengths.into_iter().map(|(vector, length)| (vector, family, length)).collect();
        bars.sort_by(|a, b| b.2.total_cmp(&a.2));
    }
    bars.truncate(BARS);
    let bar = |(x, &(_, family, length)): (usize, &(&str, &str, f64))| {
        Series::new("", Style::Bars, family_color(family), [[x as f64, length]])
    };
    let caption = format!("The length of the dislocations by their Burgers vector{when}.");
    let categories = bars.iter().map(|(name, ..)| name.to_string()).collect();
    let figure =
        Figure { categories, ..Figure::new("families", ["", "line length (Å)"], &caption) };
    (!bars.is_empty()).then(|| figure.with(bars.iter().enumerate().map(bar)))
}

/// Those of vacancies and of interstitials, with voids and loops. Large ones share a bar with those up to twice their size.
fn cluster_sizes(found: &Microstructure, when: &str) -> Option<Figure> {
    let excesses = || {
        found.defects.iter().filter_map(|defect| defect.excess_atoms).filter(|&excess| excess != 0)
    };
    let bin_of = |size: u64| {
        if size <= CLUSTER_BARS {
            size - 1
        } else {
            CLUSTER_BARS + u64::from(((size - 1) / CLUSTER_BARS).ilog2())
        }
    };
    let bins = 1 + bin_of(excesses().map(i64::unsigned_abs).max()?);
    let name = |bin: u64| match bin.checked_sub(CLUSTER_BARS) {
        None => (bin + 1).to_string(),
        Some(doublings) => {
            format!("≤{}", (2 * CLUSTER_BARS) << doublings)
        }
    };
    let series = |(label, class, sign): (&str, &str, i64)| {
        let mut counts = vec![0.0; bins as usize];
        excesses()
            .filter(|excess| excess.signum() == sign)
            .for_each(|excess| counts[bin_of(excess.unsigned_abs()) as usize] += 1.0);
        let color = palette::of_name(class)?;
        counts
            .iter()
            .any(|&count| count > 0.0)
            .then(|| Series::new(label, Style::Bars, color, crate::figure::numbered(0, &counts)))
    };
    let caption = format!(
        "The clusters{when}, by the atoms that each has too few or too many. Voids and loops count too."
    );
    let figure = Figure {
        categories: (0..bins).map(name).collect(),
        ..Figure::new("cluster_sizes", ["defects in the cluster", "clusters"], caption)
    };
    Some(
        figure.with(
            [("vacancies", "vacancy shell", -1), ("interstitials", "interstitial", 1)]
                .into_iter()
                .filter_map(series),
        ),
    )
}

fn grain_figures(found: &Microstructure, when: &str) -> Vec<Figure> {
    let mut figures = Vec::new();
    if found.grains.len() >= FEWEST_FOR_FIGURE {
        let diameters = || found.grains.iter().map(|grain| grain.row.diameter);
        let caption = format!("The grains{when}, by the diameter of a sphere of their volume.");
        let figure = Figure::new("grain_sizes", ["diameter (Å)", "grains"], &caption);
        figures.push(histogram(
            figure,
            diameters().map(|diameter| (diameter, 1.0)),
            diameters().fold(0.0, f64::max) / 15.5,
        ));
    }
    let angles =
        || found.boundaries.iter().filter_map(|boundary| Some((boundary.angle?, boundary.area)));
    if angles().count() >= FEWEST_FOR_FIGURE {
        let caption = format!("The area of the boundaries{when}, by their disorientation.");
        figures.push(histogram(
            Figure::new("disorientations", ["disorientation (°)", "area (Å²)"], &caption),
            angles(),
            3.5,
        ));
    }
    figures.extend(super::texture::pole_figure(found, when));
    figures
}

/// Those of the defects that have most atoms come first.
pub fn figures(found: &Microstructure, when: &str) -> Vec<Figure> {
    let atoms_in = |kinds: &[&str]| -> usize {
        found
            .defects
            .iter()
            .filter(|defect| kinds.contains(&defect.kind.as_str()))
            .map(|defect| defect.atoms)
            .sum()
    };
    let mut groups = [
        (atoms_in(&["dislocation", "stacking fault"]), Vec::from_iter(line_lengths(found, when))),
        (
            atoms_in(&["vacancy", "interstitial", "void", "solute", "disordered"]),
            Vec::from_iter(cluster_sizes(found, when)),
        ),
        (atoms_in(&["grain boundary", "twin boundary"]), grain_figures(found, when)),
    ];
    groups.sort_by_key(|(atoms, _)| std::cmp::Reverse(*atoms));
    groups.into_iter().flat_map(|(_, figures)| figures).collect()
}
