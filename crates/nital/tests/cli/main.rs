//! The program as a user runs it, in a scratch folder.

mod auto;
mod detect;
mod files;
mod glass;
mod inputs;
mod lost_data;
mod manual;
mod nano;
mod releases;
mod simulation;
mod wrong_numbers;

use std::path::{Path, PathBuf};

use serde_json::Value;

const NICKEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/nickel.dump.gz");

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// A scratch folder with a copy of one under `tests`.
    fn with(source: &str) -> Self {
        fn copy(from: &Path, to: &Path) {
            std::fs::create_dir_all(to).unwrap();
            for entry in from.read_dir().unwrap().map(Result::unwrap) {
                match (entry.path(), to.join(entry.file_name())) {
                    (from, to) if from.is_dir() => copy(&from, &to),
                    (from, to) => drop(std::fs::copy(from, to).unwrap()),
                }
            }
        }
        let folder = Folder::new();
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(source), folder.0.path());
        folder
    }

    fn numbers(&self, name: &str, column: &str) -> Vec<f64> {
        self.column(name, column).iter().map(|text| text.parse().unwrap()).collect()
    }

    fn command(&self, line: &str) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_nital"));
        command
            .current_dir(self.0.path())
            .args(line.split(' ').map(|word| if word == "NICKEL" { NICKEL } else { word }));
        command
    }

    /// Runs a command that must succeed, and returns its JSON.
    fn run(&self, line: &str) -> Value {
        serde_json::from_slice(
            &self.command(line).arg("--json").assert().success().get_output().stdout,
        )
        .unwrap()
    }

    #[track_caller]
    fn refuse(&self, line: &str, status: i32, message: &str) {
        let errors =
            String::from_utf8(self.command(line).assert().code(status).get_output().stderr.clone())
                .unwrap();
        assert!(errors.contains(message), "{errors}");
    }

    /// One column of a CSV file.
    fn column(&self, name: &str, column: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        let index = reader.headers().unwrap().iter().position(|header| header == column).unwrap();
        reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
    }

    /// Writes close-packed copper with one layer of 36 atoms for each letter of `stacking`.
    fn stack(&self, name: &str, stacking: &str) {
        let (a, row, layer) = (2.556, 2.556 * 0.75f64.sqrt(), 2.556 * (2.0f64 / 3.0).sqrt());
        let (count, height) = (36 * stacking.len(), layer * stacking.len() as f64);
        let mut text =
            format!("{count}\nLattice=\"{} 0 0 0 {} 0 0 0 {height}\"\n", 6.0 * a, 6.0 * row);
        for (z, letter) in stacking.bytes().enumerate() {
            for (x, y) in (0..36).map(|site| (f64::from(site % 6), f64::from(site / 6))) {
                let shift = f64::from(letter - b'A') * 2.0 / 3.0;
                text += &format!(
                    "Cu {} {} {}\n",
                    (x + y / 2.0) * a,
                    (y + shift) * row,
                    z as f64 * layer
                );
            }
        }
        self.write(name, text);
    }
}
