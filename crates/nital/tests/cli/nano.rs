//! Nanoalloys, against published minima.

use crate::Folder;

#[test]
fn the_search_finds_the_truncated_octahedron_of_38_atoms() {
    let folder = Folder::new();
    let summary = folder.run("nano search Ar38 --potential lj --rounds 60 -o out");
    // Wales and Doye (1997).
    assert!((summary["energy"].as_f64().unwrap() + 173.928_427).abs() < 1e-5, "{summary}");
}

#[test]
fn a_sweep_is_the_same_on_any_number_of_threads() {
    let folder = Folder::new();
    for threads in [1, 3] {
        folder.run(&format!(
            "nano sweep Ag,Cu --atoms 13 --rounds 2 --threads {threads} -o {threads}"
        ));
    }
    assert_eq!(folder.read("1/minima.xyz"), folder.read("3/minima.xyz"));
    let mixing = folder.numbers("1/mixing.csv", "mixing_energy");
    assert_eq!(mixing.len(), 14);
    assert!(mixing[0].abs() < 1e-9 && mixing[13].abs() < 1e-9, "{mixing:?}");
}

#[test]
fn the_crusts_of_a_hundred_atoms_have_the_papers_names() {
    let folder = Folder::new();
    for (formula, crust) in [("Ag10Cu90", "Mackay"), ("Ag45Cu55", "anti-Mackay")] {
        folder.run(&format!(
            "nano search {formula} --rounds 12 --keep 3 --interval 1 --no-report -o {formula}"
        ));
        folder.run(&format!("nano families {formula}/minima.xyz --no-report --force -o out"));
        assert_eq!(folder.column("out/families.csv", "crust")[0], crust);
    }
}

#[test]
fn what_cannot_be_searched_or_weighed_is_refused() {
    let folder = Folder::new();
    let triangle = |third: &str| format!("3\n\nAg 0 0 0\nAg 2.7 0 0\n{third} 1.3 2.3 0\n");
    folder.write("mixed.xyz", triangle("Ag") + &triangle("Cu"));
    for (arguments, message) in [
        ("search Ag5Xx3", "`Xx` is not a chemical element"),
        ("search 5Ag", "formula"),
        ("search Ag2.5Cu3", "whole"),
        ("sweep Ag,Nb --atoms 13", "no built-in potential covers Ag-Nb"),
        ("thermo mixed.xyz", "isomers of one composition"),
        ("families mixed.xyz", "too few structures"),
    ] {
        folder.refuse(&format!("nano {arguments} -o out"), 1, message);
    }
}
