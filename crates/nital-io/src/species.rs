//! Which element each type is, from the file's names, its masses, and what the user says.

use nital_core::{Frame, Result, Species, elements, ensure, invalid};

/// What LAMMPS calls every type until `dump_modify element` says otherwise.
const PLACEHOLDER: &str = "C";

fn element_by_mass(species: &Species) -> Option<&'static str> {
    elements::from_mass(species.mass?)
}

/// Makes a type of each of the atoms' own masses, lightest first, unless all are carbon's. A file
/// without type numbers has only one type until then.
fn split_by_mass(frame: &mut Frame) {
    let Some(masses) = frame.masses.as_deref().filter(|_| frame.species.len() == 1) else { return };
    let mut distinct = masses.to_vec();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    if distinct.iter().all(|&mass| elements::from_mass(mass) == Some(PLACEHOLDER)) {
        return;
    }
    let type_of = |mass: &f64| 1 + distinct.partition_point(|lighter| lighter < mass) as u32;
    frame.types = masses.iter().map(type_of).collect();
    let species = |mass| Species { name: Some(PLACEHOLDER.to_owned()), mass: Some(mass) };
    frame.species = (1..).zip(distinct.into_iter().map(species)).collect();
    frame.masses = None;
}

/// Forgets the names if they are LAMMPS's placeholder, and something else tells the elements.
fn drop_placeholders(frame: &mut Frame, given: Option<&[String]>) {
    let are_all_placeholders =
        frame.species.values().all(|species| species.name.as_deref() == Some(PLACEHOLDER));
    if !are_all_placeholders {
        return;
    }
    split_by_mass(frame);
    let has_other_mass =
        |species: &Species| species.mass.is_some() && element_by_mass(species) != Some(PLACEHOLDER);
    if given.is_some() || frame.species.values().any(has_other_mass) {
        frame.species.values_mut().for_each(|species| species.name = None);
    }
}

/// Names types 1, 2, ... as `given`, and refuses names, masses and `given` elements that contradict
/// each other. A mass that is no element's contradicts nothing.
pub fn settle(frame: &mut Frame, given: Option<&[String]>, is_from_lammps: bool) -> Result<()> {
    if is_from_lammps {
        drop_placeholders(frame, given);
    }
    for number in frame.present_types() {
        let species = frame.species.get(&number).cloned().unwrap_or_default();
        let named = species.name.as_deref().and_then(elements::from_label);
        let weighed = element_by_mass(&species).filter(|_| !frame.is_reduced());
        let asked = given.map(|symbols| symbol_of(number, symbols)).transpose()?;
        match (named, weighed, asked) {
            (Some(named), _, Some(asked)) => ensure!(
                named == asked,
                "the file says that type {number} is {named}, and ‹elements› that it is {asked}; leave ‹elements› out, or give them in the file's order"
            ),
            (None, Some(weighed), Some(asked)) => ensure!(
                weighed == asked,
                "type {number} has the mass of {weighed}, and ‹elements› says that it is {asked}; give the elements in the order of the types, or correct the masses"
            ),
            (Some(named), Some(weighed), None) => ensure!(
                named == weighed,
                "type {number} is called {named} but has the mass of {weighed}; correct the file, or confirm its names with ‹elements›"
            ),
            _ => {}
        }
    }
    for (number, symbol) in (1..).zip(given.unwrap_or_default()) {
        frame.species.entry(number).or_default().name = Some(symbol.clone());
    }
    Ok(())
}

fn symbol_of(number: u32, symbols: &[String]) -> Result<&str> {
    let symbol = (number as usize).checked_sub(1).and_then(|index| symbols.get(index));
    symbol.map(String::as_str).ok_or_else(|| {
        invalid!(
            "there are atoms of type {number}, but ‹elements› names only {} types",
            symbols.len()
        )
    })
}
