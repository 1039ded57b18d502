//! The kinds of work that a remote worker can be sent.

use nital_core::campaign::{self, Job, Work};
use nital_core::{Result, invalid};
use nital_crystal::detect::Labelling;
use nital_glass::campaigns::{Analyses, Responses, Shears};
use nital_glass::cooling::Quench;
use nital_nano::search::Round;
use nital_nano::tempering::Tempering;

pub fn job(kind: &str, work: &str) -> Result<Job> {
    match kind {
        Labelling::KIND => campaign::job::<Labelling>(work),
        Quench::KIND => campaign::job::<Quench>(work),
        Shears::KIND => campaign::job::<Shears>(work),
        Analyses::KIND => campaign::job::<Analyses>(work),
        Responses::KIND => campaign::job::<Responses>(work),
        Round::KIND => campaign::job::<Round>(work),
        Tempering::KIND => campaign::job::<Tempering>(work),
        _ => Err(invalid!("this worker knows no work of the kind `{kind}`")),
    }
}
