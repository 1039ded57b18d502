//! The potentials that are compiled in.

use std::path::Path;

use nital_core::{Result, elements, ensure, invalid};
use nital_io::Lines;

use super::{Potential, Source, eam_file, gupta_file, zhou};
use crate::embedded::{EmbeddedAtom, Form, Power};

#[derive(serde::Serialize)]
pub struct Builtin {
    pub name: &'static str,
    /// EAM, Gupta, Sutton-Chen or Lennard-Jones.
    pub form: &'static str,
    pub elements: &'static [&'static str],
    pub citation: &'static str,
    #[serde(skip)]
    definition: Definition,
}

enum Definition {
    Table(&'static [u8]),
    Zhou,
    Gupta(&'static str),
    SuttonChen { epsilon: f64, a: f64, c: f64 },
    LennardJones,
}

macro_rules! table {
    ($file:literal) => {
        Definition::Table(include_bytes!(concat!("../../potentials/", $file, ".gz")))
    };
}

const fn builtin(
    name: &'static str,
    elements: &'static [&'static str],
    citation: &'static str,
    definition: Definition,
) -> Builtin {
    let form = match definition {
        Definition::Table(_) | Definition::Zhou => "EAM",
        Definition::Gupta(_) => "Gupta",
        Definition::SuttonChen { .. } => "Sutton-Chen",
        Definition::LennardJones => "Lennard-Jones",
    };
    Builtin { name, form, elements, citation, definition }
}

const GENOA: &str = "Ferrando group, as given with the GOrGONA program";

pub static BUILTINS: [Builtin; 15] = [
    builtin("Ni-Adams1989", &["Ni"], "Adams, Foiles and Wolfer (1989)", table!("Ni_u6.eam")),
    builtin(
        "Cu-Zhou2004",
        &["Cu"],
        "Zhou, Johnson and Wadley (2004)",
        table!("Cu_Zhou04.eam.alloy"),
    ),
    builtin(
        "Fe-Mendelev2003",
        &["Fe"],
        "Mendelev et al. (2003), potential 2",
        table!("Fe_Mendelev2003.eam.fs"),
    ),
    builtin("Mg-Wilson2016", &["Mg"], "Wilson and Mendelev (2016)", table!("Mg_Wilson2016.eam.fs")),
    builtin(
        "CuZr-Borovikov2016",
        &["Cu", "Zr"],
        "Borovikov, Mendelev and King (2016)",
        table!("CuZr_Borovikov2016.eam.fs"),
    ),
    builtin(
        "FeNiCr-Bonny2013",
        &["Fe", "Ni", "Cr"],
        "Bonny, Castin and Terentyev (2013)",
        table!("FeNiCr_Bonny2013.eam.alloy"),
    ),
    builtin(
        "Zhou2004",
        &[
            "Cu", "Ag", "Au", "Ni", "Pd", "Pt", "Al", "Pb", "Fe", "Mo", "Ta", "W", "Mg", "Co",
            "Ti", "Zr",
        ],
        "Zhou, Johnson and Wadley (2004); a general mixing rule, fitted to no alloy",
        Definition::Zhou,
    ),
    builtin(
        "AgCu-Baletto2003",
        &["Ag", "Cu"],
        "Baletto, Mottet and Ferrando (2003)",
        Definition::Gupta("genoa-AgCu"),
    ),
    builtin("AgNi-Genoa", &["Ag", "Ni"], GENOA, Definition::Gupta("genoa-AgNi")),
    builtin("AuCu-Genoa", &["Au", "Cu"], GENOA, Definition::Gupta("genoa-AuCu")),
    builtin("PdPt-Genoa", &["Pd", "Pt"], GENOA, Definition::Gupta("genoa-PdPt")),
    builtin("PtCo-Genoa", &["Pt", "Co"], GENOA, Definition::Gupta("genoa-PtCo")),
    builtin(
        "CleriRosato1993",
        &["Ni", "Cu", "Rh", "Pd", "Ag", "Ir", "Pt", "Au", "Al", "Pb"],
        "Cleri and Rosato (1993); no cutoff; of the alloys only Au-Cu",
        Definition::Gupta("cleri-rosato"),
    ),
    builtin(
        "Ag-SuttonChen1990",
        &["Ag"],
        "Sutton and Chen (1990); no cutoff",
        Definition::SuttonChen { epsilon: 2.5415e-3, a: 4.09, c: 144.41 },
    ),
    builtin("lj", &["Ar"], "Lennard-Jones in reduced units; no cutoff", Definition::LennardJones),
];

impl Builtin {
    pub fn named(name: &str) -> Option<&'static Builtin> {
        BUILTINS.iter().find(|builtin| builtin.name.eq_ignore_ascii_case(name))
    }

    /// Whether its alloys come from a mixing rule.
    pub fn is_general(&self) -> bool {
        matches!(self.definition, Definition::Zhou)
    }

    /// The first built-in potential that covers these elements, among those of the `preferred`
    /// form if there is one. A [general](Self::is_general) one comes last.
    pub fn default_for(symbols: &[String], preferred: &str) -> Result<&'static Builtin> {
        for symbol in symbols {
            ensure!(elements::is_symbol(symbol), "`{symbol}` is not a chemical element");
        }
        let covers = |builtin: &&Builtin| {
            symbols.iter().all(|symbol| builtin.elements.contains(&symbol.as_str()))
        };
        let complete = |builtin: &&Builtin| {
            builtin.form != "Gupta"
                || builtin.load().is_ok_and(|potential| potential.select(symbols).is_ok())
        };
        let best = BUILTINS
            .iter()
            .filter(covers)
            .filter(complete)
            .min_by_key(|builtin| (builtin.is_general(), builtin.form != preferred));
        best.ok_or_else(|| {
            invalid!(
                "no built-in potential covers {}; give a file with ‹potential›",
                symbols.join("-")
            )
        })
    }

    pub fn load(&self) -> Result<Potential> {
        let power = |power| {
            let elements = vec![self.elements[0].to_owned()];
            EmbeddedAtom::potential(self.name, self.citation, elements, None, Form::Power(power))
        };
        let potential = match self.definition {
            Definition::Table(bytes) => eam_file::read(&[(
                Lines::new(bytes, Path::new(self.name))?.rest()?.into(),
                Path::new(self.name),
            )]),
            Definition::Zhou => zhou::potential(self.name, self.citation),
            Definition::Gupta(set) => gupta_file::builtin(set, self.name, self.citation),
            Definition::SuttonChen { epsilon, a, c } => power(Power::sutton_chen(epsilon, a, c)),
            Definition::LennardJones => power(Power::LENNARD_JONES),
        }?;
        Ok(Potential { citation: self.citation.to_owned(), source: Source::Builtin, ..potential })
    }
}
