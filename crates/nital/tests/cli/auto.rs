//! `crystal detect --method auto`, on crystals whose defects are known by construction.

use crate::Folder;
use crate::detect::class;

/// Moves each atom of `name` by up to 0.25 Å along each axis, and removes the atom `vacancy`.
fn heat(folder: &Folder, name: &str, vacancy: usize) {
    let text = folder.read(name);
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    lines.remove(2 + vacancy);
    lines[0] = (lines.len() - 2).to_string();
    for (atom, line) in lines[2..].iter_mut().enumerate() {
        let shaken = line.split(' ').skip(1).enumerate().map(|(axis, word)| {
            let phase = (3 * atom + axis) as f64;
            (word.parse::<f64>().unwrap() + 0.25 * (phase * phase).sin()).to_string()
        });
        *line = format!("Cu {}", shaken.collect::<Vec<_>>().join(" "));
    }
    folder.write(name, lines.join("\n") + "\n");
}

#[test]
fn a_vacancy_is_found_in_a_hot_crystal() {
    let folder = Folder::new();
    for (host, stacking) in [("fcc", "ABCABCABCABC"), ("hcp", "ABABABABABAB")] {
        folder.stack("hot.xyz", stacking);
        heat(&folder, "hot.xyz", 200);
        let summary = folder.run("crystal detect hot.xyz -o out --force");
        assert_eq!(summary["vacancies"], 1, "{host}");
        assert_eq!(class(&summary, "vacancy shell")["count"], 12);
        assert_eq!(class(&summary, host)["count"], 12 * 36 - 13);
    }
}

#[test]
fn the_dislocations_of_nickel_are_as_long_as_dxa_finds() {
    let summary = Folder::new().run("crystal detect NICKEL -o out");
    // OVITO's DXA finds 369 Å.
    assert!((summary["line_length"].as_f64().unwrap() / 369.0 - 1.0).abs() < 0.05);
    assert_eq!(class(&summary, "stacking fault")["shape"], "sheet");
}

#[test]
fn a_saved_model_calls_another_lattice_unknown() {
    let folder = Folder::new();
    folder.stack("fcc.xyz", "ABCABC");
    folder.run("crystal detect fcc.xyz -o fit");
    folder
        .write("bcc.xyz", "2\nLattice=\"2.9 0 0 0 2.9 0 0 0 2.9\"\nCu 0 0 0\nCu 1.45 1.45 1.45\n");
    let summary =
        folder.run("crystal detect fcc.xyz bcc.xyz --model fit/model.json --format csv -o out");
    assert_eq!(
        (&class(&summary, "fcc")["count"], &class(&summary, "unknown")["count"]),
        (&216.into(), &2.into())
    );
    assert_eq!(folder.numbers("out/atoms.csv", "novelty")[215..], [0.0, 1.0, 1.0]);
}

#[test]
fn a_named_class_has_the_same_id_in_every_fit() {
    let folder = Folder::new();
    folder.stack("fault.xyz", "ABCABCABABCABC");
    let small = folder.run("crystal detect fault.xyz -o small");
    let nickel = folder.run("crystal detect NICKEL --no-report -o nickel");
    for (name, id) in [("fcc", 1), ("stacking fault", 7)] {
        assert_eq!([&class(&small, name)["id"], &class(&nickel, name)["id"]], [id; 2]);
    }
}

#[test]
fn the_headline_counts_what_is_no_crystal_and_cites_no_paper() {
    let folder = Folder::new();
    let place = |index: u32| 20.0 * f64::from(index * index).sin();
    let rows = (0..500).map(|atom| {
        format!("Ar {} {} {}\n", place(3 * atom), place(3 * atom + 1), place(3 * atom + 2))
    });
    folder.write("gas.xyz", format!("500\n\n{}", rows.collect::<String>()));
    folder.run("crystal detect gas.xyz -o out");
    let page = folder.read("out/report.html");
    assert!(
        page.contains("has no crystal lattice and 500 disordered atoms")
            && !page.contains("Barbot")
    );
}

#[test]
fn the_options_of_auto_make_another_run_and_suit_no_other_method() {
    let folder = Folder::new();
    folder.stack("fcc.xyz", "ABCABC");
    folder.run("crystal detect fcc.xyz --no-denoise -o out");
    folder.refuse("crystal detect fcc.xyz -o out", 1, "holds a different run");
    folder.refuse(
        "crystal detect fcc.xyz --types Xx -o other",
        1,
        "`Xx`, which is no type of this file",
    );
    folder.refuse(
        "crystal detect fcc.xyz --method steinhardt --types 1 -o other",
        1,
        "belong to --method auto",
    );
}
