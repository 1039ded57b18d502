//! What the user may say about a sample. None of it is stored in a model.

use nital_core::{Frame, Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AtomProperty {
    /// `phase`, the class id of the atom's lattice, and `site`, its site in the primitive cell
    Site,
    /// `qw`, `qx`, `qy` and `qz`, from the lattice's axes to the sample's
    Orientation,
    /// `strain_xx` to `strain_xy`, the elastic Green strain in the sample's axes
    Strain,
}

impl AtomProperty {
    pub fn names(self) -> &'static [&'static str] {
        match self {
            AtomProperty::Site => &["phase", "site"],
            AtomProperty::Orientation => &["qw", "qx", "qy", "qz"],
            AtomProperty::Strain => {
                &["strain_xx", "strain_yy", "strain_zz", "strain_yz", "strain_xz", "strain_xy"]
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MicrostructureSettings {
    /// Analyse only the atoms of these types, by number or name; the others get the class `ignored`
    pub types: Vec<String>,
    /// Use the positions as they are, however hot the sample
    pub no_denoise: bool,
    /// Further columns for each atom
    pub with: Vec<AtomProperty>,
}

impl MicrostructureSettings {
    /// The numbers of the frame's types that are to be analysed.
    pub fn chosen_types(&self, frame: &Frame) -> Result<Vec<u32>> {
        if self.types.is_empty() {
            return Ok(frame.present_types());
        }
        let chosen = frame.types_called(&self.types, "types")?;
        ensure!(!chosen.is_empty(), "‹types={}› leaves no atom to analyse", self.types.join(","));
        Ok(chosen)
    }
}
