/// The answer of a classifier that knows a fixed list of structures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Structure {
    #[default]
    Other,
    Fcc,
    Hcp,
    Bcc,
    Ico,
}

impl Structure {
    /// In the order of the variants, which is also OVITO's numbering.
    pub const NAMES: [&str; 5] = ["other", "fcc", "hcp", "bcc", "ico"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}
