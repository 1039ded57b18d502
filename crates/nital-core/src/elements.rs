//! Chemical symbols and standard atomic weights.

use mendeleev::Element;

/// How far, in atomic mass units, a mass may be from a standard weight and still name the
/// element. Old tables give nickel as 58.71 for 58.693, and cobalt is only 0.24 further on.
const MASS_TOLERANCE: f64 = 0.05;

fn weight(element: &Element) -> f64 {
    element.atomic_weight().into()
}

fn find(symbol: &str) -> Option<&'static Element> {
    Element::list().iter().find(|element| element.symbol() == symbol)
}

pub fn is_symbol(symbol: &str) -> bool {
    find(symbol).is_some()
}

/// The element that a label stands for. Some programs write `CU` or `cu`, but a single small
/// letter is more likely a label of the user's own.
pub fn from_label(label: &str) -> Option<&'static str> {
    let mut symbols = Element::list().iter().map(Element::symbol);
    symbols
        .find(|symbol| *symbol == label || (label.len() == 2 && symbol.eq_ignore_ascii_case(label)))
}

pub fn mass(symbol: &str) -> Option<f64> {
    find(symbol).map(weight)
}

pub fn number(symbol: &str) -> Option<u32> {
    find(symbol).map(Element::atomic_number)
}

pub fn from_number(number: u32) -> Option<&'static str> {
    let mut all = Element::list().iter();
    all.find(|element| element.atomic_number() == number).map(Element::symbol)
}

/// The one element with this mass. Hydrogen is not inferred from exactly 1, which is what
/// files in reduced units hold.
pub fn from_mass(mass: f64) -> Option<&'static str> {
    let close = |element: &&Element| (weight(element) - mass).abs() < MASS_TOLERANCE;
    let mut matches = Element::list().iter().filter(close);
    match (matches.next(), matches.next()) {
        (Some(element), None) if mass != 1.0 => Some(element.symbol()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masses_name_an_element_only_when_they_are_close() {
        assert_eq!(from_mass(58.71), Some("Ni"));
        assert_eq!(from_mass(58.933), Some("Co"));
        assert_eq!(from_mass(58.8), None);
        assert_eq!(from_mass(1.0), None);
    }
}
