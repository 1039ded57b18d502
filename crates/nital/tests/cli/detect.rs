//! `crystal detect` with the methods of the papers.

use serde_json::{Value, json};

use crate::Folder;

pub fn class<'a>(summary: &'a Value, name: &str) -> &'a Value {
    let found = summary["classes"].as_array().unwrap().iter().find(|class| class["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {}", summary["classes"]))
}

#[test]
fn nickel_gives_the_papers_parameters_on_any_number_of_threads() {
    let folder = Folder::new();
    let summary = folder.run("crystal detect NICKEL -o one --method bond-angle --threads 1");
    assert_eq!(summary["selected"], json!([4, 5, 7]));
    // OVITO's CNA finds 78,289 fcc and 4,172 hcp atoms.
    for (name, shape, expected) in [("fcc", "volume", 78_289.0), ("hcp", "sheet", 4_172.0)] {
        assert_eq!(class(&summary, name)["shape"], shape);
        assert!((class(&summary, name)["count"].as_f64().unwrap() / expected - 1.0).abs() < 0.03);
    }
    assert_eq!(class(&summary, "13 neighbours")["shape"], "line");
    folder.run("crystal detect NICKEL -o three --method bond-angle --threads 3");
    folder.run("crystal detect NICKEL -o applied --model one/model.json");
    for file in ["atoms.dump", "model.json"] {
        for other in ["three", "applied"] {
            assert!(
                folder.read(&format!("one/{file}")) == folder.read(&format!("{other}/{file}")),
                "{other}/{file}"
            );
        }
    }
}

#[test]
fn a_model_keeps_its_class_ids_on_a_trajectory() {
    let folder = Folder::new();
    folder.stack("faulted.xyz", "ABCABABC");
    folder.stack("hcp.xyz", "ABAB");
    folder.stack("fcc.xyz", "ABC");
    let fitted = folder.run("crystal detect faulted.xyz -o fit --method bond-angle");
    assert_eq!(class(&fitted, "hcp")["count"], 72);
    folder.run("crystal detect hcp.xyz fcc.xyz -o out --model fit/model.json --format csv");
    let id = |name| class(&fitted, name)["id"].to_string();
    assert_eq!(
        folder.column("out/atoms.csv", "class"),
        [vec![id("hcp"); 144], vec![id("fcc"); 108]].concat()
    );
    assert_eq!(folder.column("out/atoms.csv", "frame"), [vec!["0"; 144], vec!["1"; 108]].concat());
}

#[test]
fn a_perfect_crystal_is_one_class_and_a_faulted_one_is_parted() {
    let folder = Folder::new();
    folder.stack("fcc.xyz", "ABC");
    folder.stack("mixed.xyz", "ABCABCABCABABABABC");
    for method in ["bond-angle", "steinhardt"] {
        let summary =
            folder.run(&format!("crystal detect fcc.xyz -o out --force --method {method}"));
        assert_eq!(class(&summary, "fcc")["count"], 108);
        folder.run(&format!(
            "crystal detect mixed.xyz -o out --force --method {method} --format csv"
        ));
        let classes = folder.column("out/atoms.csv", "class");
        assert_ne!(classes[4 * 36], classes[13 * 36], "{method}");
    }
}

#[test]
fn bad_settings_and_models_are_refused() {
    let folder = Folder::new();
    folder.stack("a.xyz", "ABC");
    folder.run("crystal detect a.xyz -o fit --method bond-angle");
    let model = folder.read("fit/model.json");
    folder.write("newer.json", model.replace("\"format_version\":1", "\"format_version\":2"));
    folder.write("damaged.json", model.replace("\"selected\":[", "\"selected\":[11,"));
    folder.write("lone.xyz", "1\n\nCu 0 0 0\n");
    for (arguments, status, message) in [
        ("a.xyz --model newer.json", 1, "format version 2"),
        ("a.xyz --model damaged.json", 1, "damaged"),
        ("a.xyz --model fit/summary.json", 1, "expected a crystal model, got a summary"),
        ("a.xyz --model fit/model.json --clusters 3", 2, "cannot be used with"),
        ("a.xyz --method bond-angle --bottleneck 10", 1, "--bottleneck must be 1 to 9"),
        ("lone.xyz --method bond-angle", 1, "all count as surface"),
        ("missing.xyz", 1, "missing.xyz: No such file"),
    ] {
        folder.refuse(&format!("crystal detect {arguments} -o out"), status, message);
    }
}
