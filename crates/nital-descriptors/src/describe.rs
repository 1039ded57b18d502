//! Descriptors of a whole frame as named columns.

use clap::{Args, ValueEnum};
use nital_core::neighbors::{Neighbor, NeighborSearch, Query};
use nital_core::{Column, Frame, Result, Values, ensure, invalid};
use serde::{Deserialize, Serialize};

use crate::{Chi, Structure, ackland_jones, centrosymmetry, cna, steinhardt};
use crate::{EntropySettings, VoronoiCell, VoronoiSettings, d2min, entropy, voronoi};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Descriptor {
    /// Adaptive common neighbour analysis
    Cna,
    /// Interval common neighbour analysis
    #[value(alias = "interval-cna")]
    IntervalCna,
    /// The bond-angle classifier of Ackland and Jones
    #[value(alias = "ackland-jones")]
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
    /// The non-affine displacement from a --reference, in Å²
    D2min,
}

#[derive(Args, Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescribeSettings {
    /// The descriptors to compute
    #[arg(long, value_delimiter = ',', default_value = "cna")]
    pub with: Vec<Descriptor>,
    /// The degrees l of the Steinhardt parameters
    #[arg(long, value_delimiter = ',', default_value = "4,6,8", value_name = "L,...")]
    pub degrees: Vec<usize>,
    /// Use this many nearest neighbours for Steinhardt [default: the adaptive shell] and
    /// centrosymmetry [default: 12; bcc needs 8]
    #[arg(long, value_name = "N")]
    pub neighbors: Option<usize>,
    /// Use all neighbours within this distance for Steinhardt, and for D²min [default: 3.8]
    #[arg(long, value_name = "Å")]
    pub cutoff: Option<f64>,
    #[command(flatten)]
    pub voronoi: VoronoiSettings,
    #[command(flatten)]
    pub entropy: EntropySettings,
}

pub fn describe(
    frame: &Frame,
    reference: Option<&Frame>,
    settings: &DescribeSettings,
) -> Result<Vec<Column>> {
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
            Descriptor::Steinhardt => {
                let query =
                    settings.cutoff.map(Query::Within).or(settings.neighbors.map(Query::Nearest));
                for &degree in &settings.degrees {
                    let order =
                        steinhardt(&search, query.unwrap_or(Query::SHELL), degree, |_| true)?;
                    columns.push(Column::real(format!("q{degree}"), order.plain));
                    columns.push(Column::real(format!("q{degree}_averaged"), order.averaged));
                }
            }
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
                let reference = reference.ok_or_else(|| invalid!("d2min needs a --reference"))?;
                columns.push(Column::real(
                    "d2min",
                    d2min(frame, reference, settings.cutoff.unwrap_or(3.8))?,
                ));
            }
            Descriptor::Centrosymmetry => {
                let count = settings.neighbors.unwrap_or(12);
                ensure!(
                    count.is_multiple_of(2),
                    "centrosymmetry needs an even number of neighbours, not {count}"
                );
                let values = search.map(Query::Nearest(count), |_, near| centrosymmetry(near))?;
                columns.push(Column::real("centrosymmetry", values));
            }
        }
    }
    Ok(columns)
}
