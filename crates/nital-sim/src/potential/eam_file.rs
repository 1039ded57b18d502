//! The three layouts of EAM tables: `funcfl`, `setfl` and `eam.fs`.
//!
//! A file does not say which it has. It has the one that accounts for all of its values, so the
//! tables of LAMMPS's other pair styles, which only begin alike, are refused.

use std::path::Path;
use std::sync::Arc;

use nital_core::{Error, Result, elements};
use nital_io::{Line, Lines, parse_real};

use super::Potential;
use crate::embedded::eam::{Eam, Spline};
use crate::embedded::{EmbeddedAtom, Form};

/// Hartree × Bohr radius in eV Å, rounded as in the original EAM code and in LAMMPS.
const COULOMB: f64 = 27.2 * 0.529;
/// kcal/mol in one eV, as LAMMPS converts a table.
const KCAL_PER_MOL: f64 = 23.060_549;

struct Grid {
    densities: usize,
    density_step: f64,
    distances: usize,
    distance_step: f64,
    cutoff: f64,
}

impl Grid {
    fn parse(line: &Line) -> Result<Grid> {
        const WHAT: &str = "Nrho, drho, Nr, dr and the cutoff of an EAM table";
        let [densities, density_step, distances, distance_step, cutoff] = line.reals(WHAT)?;
        if line.leading_reals().len() > 5 {
            return Err(line.error(
                "this is a table of LAMMPS's eam/he; only funcfl, setfl and eam.fs are supported",
            ));
        }
        let is_count = |count: f64| count.fract() == 0.0 && (6.0..1e8).contains(&count);
        if !(is_count(densities)
            && is_count(distances)
            && density_step.min(distance_step).min(cutoff) > 0.0)
        {
            return Err(line.unexpected(WHAT));
        }
        Ok(Grid {
            densities: densities as usize,
            density_step,
            distances: distances as usize,
            distance_step,
            cutoff,
        })
    }

    fn finish(
        &self,
        embeddings: Vec<Spline>,
        densities: Vec<Vec<Spline>>,
        pairs: Vec<Vec<Spline>>,
    ) -> Form {
        let max_density = (self.densities - 1) as f64 * self.density_step;
        Form::Eam(Eam { embeddings, densities, pairs, max_density, cutoff: self.cutoff })
    }
}

/// One way to read a file.
#[derive(Clone, Copy)]
struct Layout {
    /// Whether each element has a density for every other, as in `eam.fs`.
    has_pair_densities: bool,
    /// Whether an array goes on where the one before it ends, as ASE reads them. For LAMMPS each
    /// begins on a line of its own, and surplus values are ignored.
    is_continuous: bool,
}

struct Arrays {
    lines: Lines,
    layout: Layout,
    /// What the last line holds beyond the last array.
    surplus: Vec<f64>,
}

impl Arrays {
    /// The next `count` values, each times `unit`.
    fn next(&mut self, count: usize, unit: f64, what: &str) -> Result<Vec<f64>> {
        let mut values = std::mem::take(&mut self.surplus);
        while values.len() < count {
            if self.lines.peek_content()?.is_none() {
                let cause = format!(
                    "the table is cut short: {what} has {} of its {count} values",
                    values.len()
                );
                return Err(self.lines.error_at(self.lines.next_number(), cause));
            }
            let line = self.lines.expect(what)?;
            let wanted = if self.layout.is_continuous { usize::MAX } else { count - values.len() };
            for word in line.words().into_iter().take(wanted) {
                let value = parse_real(word).filter(|value| value.is_finite());
                values.push(
                    value.ok_or_else(|| line.unexpected(&format!("finite values of {what}")))?,
                );
            }
        }
        self.surplus = values.split_off(count);
        Ok(values.iter().map(|value| value * unit).collect())
    }

    /// Refuses further values. Zeros that fill the file up, and remarks, do no harm.
    fn check_end(&mut self) -> Result<()> {
        while self.lines.peek_content()?.is_some() {
            let line = self.lines.expect("the end")?;
            let values = line.leading_reals();
            if values.len() == line.words().len() && values.iter().any(|&value| value != 0.0) {
                return Err(line.error(
                    "the values go on after the last table, as in LAMMPS's adp and eam/cd; only funcfl, setfl and eam.fs are supported",
                ));
            }
        }
        Ok(())
    }
}

/// The atomic number and mass, if this can be the line that begins an element. The lattice constant
/// and the lattice may follow.
fn element_header(line: &Line) -> Option<(u32, f64)> {
    let numbers = line.leading_reals();
    let mass = *numbers.get(1).filter(|mass| **mass > 0.0 && numbers.len() <= 4)?;
    let is_atomic_number = numbers[0].fract() == 0.0 && (0.0..1000.0).contains(&numbers[0]);
    is_atomic_number.then_some((numbers[0] as u32, mass))
}

/// The file's unit of energy in eV, which LAMMPS's own files note in their first line.
fn energy_unit(title: &Line) -> Result<f64> {
    let mut after = title.text.split_whitespace().skip_while(|word| *word != "UNITS:");
    match after.nth(1) {
        None | Some("metal") => Ok(1.0),
        Some("real") => Ok(1.0 / KCAL_PER_MOL),
        Some(other) => Err(title.error(format!("expected the units metal or real, got `{other}`"))),
    }
}

pub fn read(text: &Arc<str>, path: &Path) -> Result<Potential> {
    let line_of = |error: &Error| if let Error::Parse { line, .. } = error { *line } else { 0 };
    let mut errors = Vec::new();
    for (has_pair_densities, is_continuous) in
        [(false, false), (true, false), (false, true), (true, true)]
    {
        let lines = Lines::new(std::io::Cursor::new(Arc::<[u8]>::from(text.clone())), path)?;
        let layout = Layout { has_pair_densities, is_continuous };
        match read_as(Arrays { lines, layout, surplus: Vec::new() }) {
            Ok(potential) => return Ok(potential),
            Err(error) => errors.push(error),
        }
    }
    // Of LAMMPS's two layouts, the file has the one that gets further.
    errors.truncate(2);
    Err(errors.into_iter().rev().max_by_key(line_of).expect("two layouts were tried"))
}

fn read_as(mut arrays: Arrays) -> Result<Potential> {
    let title = arrays.lines.expect("an EAM table")?;
    let second = arrays.lines.expect("an EAM table")?;
    let third = arrays.lines.expect("an EAM table")?;
    let unit = energy_unit(&title)?;
    let (elements, masses, form) = match (element_header(&second), Grid::parse(&third)) {
        (Some((number, mass)), Ok(grid)) => {
            let symbol = elements::from_number(number).or_else(|| elements::from_mass(mass));
            let symbol =
                symbol.ok_or_else(|| second.unexpected("an element's atomic number or mass"))?;
            (vec![symbol.to_owned()], vec![mass], read_funcfl(&mut arrays, &grid, unit)?)
        }
        _ => read_setfl(&mut arrays, unit)?,
    };
    arrays.check_end()?;
    let name = arrays.lines.path().file_name().unwrap_or_default().to_string_lossy();
    EmbeddedAtom::potential(&name, &title.text, elements, Some(masses), form)
}

fn read_funcfl(arrays: &mut Arrays, grid: &Grid, unit: f64) -> Result<Form> {
    let embedding = arrays.next(grid.densities, unit, "the embedding function")?;
    let charge = arrays.next(grid.distances, 1.0, "the effective charge")?;
    let density = arrays.next(grid.distances, 1.0, "the density")?;
    let pair: Vec<f64> = charge.iter().map(|charge| COULOMB * charge * charge * unit).collect();
    // LAMMPS drops the last point of these tables.
    let spline = |values: &[f64], step| vec![Spline::new(&values[..values.len() - 1], step)];
    let density = spline(&density, grid.distance_step);
    let pair = spline(&pair, grid.distance_step);
    Ok(grid.finish(spline(&embedding, grid.density_step), vec![density], vec![pair]))
}

fn read_symbols(lines: &mut Lines) -> Result<Vec<String>> {
    const NAMES: &str = "the number of elements and their names, as in an EAM table";
    let line = lines.expect_content(NAMES)?;
    let count: usize = line.integer(NAMES)?;
    let symbol = |word: &&str| elements::from_label(word).unwrap_or(word).to_owned();
    let symbols: Vec<String> = line.words()[1..].iter().map(symbol).collect();
    if count == 0 || symbols.len() != count {
        return Err(line.unexpected(NAMES));
    }
    Ok(symbols)
}

fn read_setfl(arrays: &mut Arrays, unit: f64) -> Result<(Vec<String>, Vec<f64>, Form)> {
    let symbols = read_symbols(&mut arrays.lines)?;
    let count = symbols.len();
    let grid = Grid::parse(&arrays.lines.expect_content("the sizes of the tables")?)?;
    let radial = |arrays: &mut Arrays, unit: f64, what: String| {
        arrays
            .next(grid.distances, unit, &what)
            .map(|values| Spline::new(&values, grid.distance_step))
    };

    let mut masses = Vec::new();
    let mut embeddings = Vec::new();
    let mut densities = Vec::new();
    for symbol in &symbols {
        let what = format!("the atomic number and mass of {symbol}");
        let header = arrays.lines.expect_content(&what)?;
        let found = element_header(&header).filter(|_| arrays.surplus.is_empty());
        let (_, mass) = found.ok_or_else(|| header.unexpected(&what))?;
        masses.push(mass);
        let embedding =
            arrays.next(grid.densities, unit, &format!("the embedding function of {symbol}"))?;
        embeddings.push(Spline::new(&embedding, grid.density_step));
        let mut row = vec![radial(arrays, 1.0, format!("the density of {symbol}"))?];
        for other in &symbols[1..] {
            row.push(match arrays.layout.has_pair_densities {
                true => radial(arrays, 1.0, format!("the density of {symbol} at {other}"))?,
                false => row[0].clone(),
            });
        }
        densities.push(row);
    }
    let mut lower: Vec<Vec<Spline>> = Vec::new();
    for a in 0..count {
        let row = (0..=a).map(|b| {
            radial(arrays, unit, format!("the pair function {}-{}", symbols[a], symbols[b]))
        });
        lower.push(row.collect::<Result<_>>()?);
    }
    let pairs = (0..count)
        .map(|a| (0..count).map(|b| lower[a.max(b)][a.min(b)].clone()).collect())
        .collect();
    Ok((symbols, masses, grid.finish(embeddings, densities, pairs)))
}
