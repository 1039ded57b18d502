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
    let mixing: Vec<f64> = folder
        .column("1/mixing.csv", "mixing_energy")
        .iter()
        .map(|text| text.parse().unwrap())
        .collect();
    assert_eq!(mixing.len(), 14);
    assert!(mixing[0].abs() < 1e-9 && mixing[13].abs() < 1e-9, "{mixing:?}");
}
