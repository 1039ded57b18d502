//! Feeds bytes to the parser of the sample that `NITAL_FUZZ` names. Errors are fine; a panic, a
//! hang, or a structure that does not survive being written and read again is a finding.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use nital_core::{Frame, Result, Silent};
use nital_io::{InputFile, InputTable, Reader, Writer};
use nital_sim::embedded::EmbeddedAtoms;
use nital_sim::{Potential, System};

static NAME: LazyLock<String> = LazyLock::new(|| std::env::var("NITAL_FUZZ").unwrap());
static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fn structures(path: &Path) -> Result<()> {
    let frames = Reader::open(path, &Silent)?.collect::<Result<Vec<Frame>>>()?;
    let copy = FOLDER.path().join("copy.xyz");
    Writer::save_frames(&copy, &frames[..1], &Silent)?;
    let again = Reader::open(&copy, &Silent).unwrap().next().unwrap().unwrap();
    assert_eq!((&again.positions, &again.ids), (&frames[0].positions, &frames[0].ids));
    Ok(())
}

fn potential(path: &Path) -> Result<()> {
    let potential = Potential::load(&path.to_string_lossy())?;
    let potential = potential.select(&potential.elements)?;
    let last = potential.elements.len().saturating_sub(1);
    let system =
        System::new(potential.clone(), Vec::from_iter(0..potential.elements.len()), false)?;
    let Some(atoms) = EmbeddedAtoms::of(&system) else { return Ok(()) };
    let functions = atoms.functions();
    for x in [0.0, 2.5, 1e4] {
        let values = [functions.pair(0, last, x), functions.density(last, 0, x)];
        std::hint::black_box((values, functions.embedding(last, x)));
    }
    Ok(())
}

fn table(path: &Path) -> Result<()> {
    InputTable::read(&InputFile::new(path)?, "m")?.numbers("m").map(drop)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FOLDER.path().join(&*NAME);
    std::fs::write(&path, bytes).unwrap();
    let _ = match NAME.rsplit('.').next() {
        Some("alloy" | "toml") => potential(&path),
        Some("csv") => table(&path),
        _ => structures(&path),
    };
});
