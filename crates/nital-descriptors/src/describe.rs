//! Descriptors of a whole frame as named columns.

use nital_core::neighbors::{Neighbor, NeighborSearch, Query};
use nital_core::{Column, Frame, Result, Settings, Values, ensure, invalid};
use serde::{Deserialize, Serialize};

use crate::d2min::check_correspondence;
use crate::{Chi, Structure, ackland_jones, centrosymmetry, cna, steinhardt};
use crate::{EntropySettings, VoronoiCell, VoronoiSettings, d2min, entropy, voronoi};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Descriptor {
    /// Adaptive common neighbour analysis
    Cna,
    /// Interval common neighbour analysis
    #[serde(alias = "interval-cna")]
    IntervalCna,
    /// The bond-angle classifier of Ackland and Jones
    #[serde(alias = "ackland-jones")]
    AcklandJones,
    /// The number of neighbours, and their angles counted in nine ranges
    Chi,
    /// Plain and neighbour-averaged bond-orientational order
    Steinhardt,
    /// The centrosymmetry parameter in Å²
    Centrosymmetry,
    /// The Voronoi cell's faces, volume, share of pentagons, anisotropy and index
    Voronoi,
    /// The two-body excess entropy in kB
    Entropy,
    /// The non-affine displacement from a reference, in Å²
    D2min,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DescribeSettings {
    /// The descriptors to compute
    pub with: Vec<Descriptor>,
    /// The degrees l of the Steinhardt parameters
    pub degrees: Vec<usize>,
    /// Use this many nearest neighbours. `None` is the adaptive shell for Steinhardt, and the
    /// lattice's first shell for centrosymmetry
    pub neighbors: Option<usize>,
    /// Use all neighbours within this distance for Steinhardt, and for D²min in place of 3.8 Å
    pub cutoff: Option<f64>,
    pub voronoi: VoronoiSettings,
    pub entropy: EntropySettings,
}

/// The radius in Å of D²min's neighbourhood, which is the first shell of Cu-Zr.
const D2MIN_CUTOFF: f64 = 3.8;

impl Default for DescribeSettings {
    fn default() -> Self {
        DescribeSettings {
            with: vec![Descriptor::Cna],
            degrees: vec![4, 6, 8],
            neighbors: None,
            cutoff: None,
            voronoi: VoronoiSettings::default(),
            entropy: EntropySettings::default(),
        }
    }
}

impl Settings for DescribeSettings {
    fn check(&self) -> Result<()> {
        ensure!(
            self.cutoff.is_none_or(|cutoff| cutoff > 0.0 && cutoff.is_finite()),
            "‹cutoff› must be positive and finite"
        );
        if let Some(count) =
            self.neighbors.filter(|_| self.with.contains(&Descriptor::Centrosymmetry))
        {
            ensure!(
                count % 2 == 0,
                "centrosymmetry needs an even number of neighbours, not {count}"
            );
        }
        self.voronoi.check()?;
        self.entropy.check()
    }
}

/// The atoms without a neighbour within `cutoff`, which have no value. If those are most, the
/// cutoff is a mistake.
fn atoms_alone(search: &NeighborSearch, cutoff: f64) -> Result<Vec<bool>> {
    let alone = search.map(Query::Within(cutoff), |_, near| near.is_empty())?;
    ensure!(
        2 * alone.iter().filter(|&&is_alone| is_alone).count() <= alone.len(),
        "most atoms have no neighbour within {cutoff} Å; give a larger ‹cutoff›"
    );
    Ok(alone)
}

fn steinhardt_columns(search: &NeighborSearch, settings: &DescribeSettings) -> Result<Vec<Column>> {
    let alone = settings.cutoff.map(|cutoff| atoms_alone(search, cutoff)).transpose()?;
    let column = |name: String, mut values: Vec<f64>| {
        for (value, _) in values.iter_mut().zip(alone.iter().flatten()).filter(|pair| *pair.1) {
            *value = f64::NAN;
        }
        Column::real(name, values)
    };
    let query = settings.cutoff.map(Query::Within).or(settings.neighbors.map(Query::Nearest));
    let mut columns = Vec::new();
    for &degree in &settings.degrees {
        let order = steinhardt(search, query.unwrap_or(Query::SHELL), degree, |_| true)?;
        columns.push(column(format!("q{degree}"), order.plain));
        columns.push(column(format!("q{degree}_averaged"), order.averaged));
    }
    Ok(columns)
}

/// A column for each value of the chosen descriptors. D²min needs the `reference`.
///
/// ```
/// use nital_core::Frame;
/// use nital_core::lattice::Lattice;
/// use nital_descriptors::{DescribeSettings, Descriptor, describe};
///
/// let (cell, positions) = Lattice::Fcc.block(3.6, [1; 3]);
/// let copper = Frame::from_elements(Some(cell), positions, &["Cu"], [0; 4]);
/// let settings = DescribeSettings { with: vec![Descriptor::Steinhardt], degrees: vec![6], ..Default::default() };
/// let q6 = &describe(&copper, None, &settings)?[0];
/// // Steinhardt, Nelson and Ronchetti (1983).
/// assert!((q6.values.number(0).unwrap() - 0.574524).abs() < 1e-6);
/// # Ok::<(), nital_core::Error>(())
/// ```
pub fn describe(
    frame: &Frame,
    reference: Option<&Frame>,
    settings: &DescribeSettings,
) -> Result<Vec<Column>> {
    settings.check()?;
    let search = NeighborSearch::of(frame)?;
    let classify = |name: &str, classifier: fn(&[Neighbor]) -> Structure| -> Result<Column> {
        let codes =
            search.map(Query::Nearest(cna::NEIGHBORS), |_, near| classifier(near) as u32)?;
        let labels = Structure::NAMES.map(str::to_owned).to_vec();
        Ok(Column { name: name.to_owned(), values: Values::Text { labels, codes } })
    };
    let mut columns = Vec::new();
    for descriptor in &settings.with {
        match descriptor {
            Descriptor::Cna => columns.push(classify("cna", cna::adaptive)?),
            Descriptor::IntervalCna => columns.push(classify("interval_cna", cna::interval)?),
            Descriptor::AcklandJones => columns.push(classify("ackland_jones", ackland_jones)?),
            Descriptor::Chi => {
                let all = search.map(Query::SHELL, |_, near| Chi::of(near))?;
                columns
                    .push(Column::integer("neighbors", all.iter().map(|chi| chi.neighbors.into())));
                let range = |index| {
                    Column::integer(
                        format!("chi{index}"),
                        all.iter().map(move |chi: &Chi| i64::from(chi.counts[index])),
                    )
                };
                columns.extend((0..9usize).map(range));
            }
            Descriptor::Steinhardt => columns.extend(steinhardt_columns(&search, settings)?),
            Descriptor::Voronoi => {
                let cells = voronoi(frame, &search, &settings.voronoi)?;
                columns.push(Column::integer(
                    "coordination",
                    cells.iter().map(|cell| cell.faces as i64),
                ));
                columns.push(Column::real("volume", cells.iter().map(|cell| cell.volume)));
                columns.push(Column::real("f5", cells.iter().map(VoronoiCell::f5)));
                columns.push(Column::real("anisotropy", cells.iter().map(|cell| cell.anisotropy)));
                let index = |edges: usize| {
                    Column::integer(
                        format!("n{edges}"),
                        cells.iter().map(|cell| cell.index[edges - 3] as i64),
                    )
                };
                columns.extend((3..=6).map(index));
            }
            Descriptor::Entropy => {
                columns.push(Column::real("entropy", entropy(frame, &search, &settings.entropy)?))
            }
            Descriptor::D2min => {
                let reference = reference.ok_or_else(|| invalid!("d2min needs a ‹reference›"))?;
                let cutoff = settings.cutoff.unwrap_or(D2MIN_CUTOFF);
                atoms_alone(&NeighborSearch::of(reference)?, cutoff)?;
                check_correspondence(frame, reference, cutoff)?;
                columns.push(Column::real("d2min", d2min(frame, reference, cutoff)?));
            }
            Descriptor::Centrosymmetry => {
                let values = match settings.neighbors {
                    Some(count) => {
                        search.map(Query::Nearest(count), |_, near| centrosymmetry(near))?
                    }
                    None => centrosymmetry::in_first_shell(&search)?,
                };
                columns.push(Column::real("centrosymmetry", values));
            }
        }
    }
    Ok(columns)
}
