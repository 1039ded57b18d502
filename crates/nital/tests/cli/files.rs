//! `info`, `convert`, `describe`, and the care taken of users' files.

use serde_json::json;

use crate::Folder;

#[test]
fn a_fault_is_counted_the_same_after_each_conversion() {
    let folder = Folder::new();
    folder.stack("a.xyz", "ABCABABC");
    for (from, to) in [
        ("a.xyz", "b.dump.gz"),
        ("b.dump.gz", "c.data"),
        ("c.data", "POSCAR"),
        ("POSCAR", "d.extxyz.zst"),
    ] {
        folder.run(&format!("convert {from} {to}"));
        assert_eq!(
            folder.run(&format!("info {to}"))["types"],
            json!([{"type": 1, "name": "Cu", "count": 288}])
        );
        let counts =
            &folder.run(&format!("describe {to} --with cna,chi -o out.csv"))["counts"]["cna"];
        assert_eq!((&counts["fcc"], &counts["hcp"]), (&json!(216), &json!(72)));
    }
    assert!(folder.read("out.csv").starts_with("id,cna,neighbors,chi0,"));
}

#[test]
fn frames_are_chosen_as_in_python() {
    let folder = Folder::new();
    folder.write(
        "t.xyz",
        (1..=5)
            .map(|count| format!("{count}\n\n{}", "H 0 0 0\n".repeat(count)))
            .collect::<String>(),
    );
    for (range, atoms) in
        [("1::2", json!([2, 4])), ("-1", json!([5])), (":-3", json!([1, 2])), ("2", json!([3]))]
    {
        assert_eq!(folder.run(&format!("info t.xyz --frames {range}"))["atoms"], atoms);
    }
    folder.refuse("info t.xyz --frames 9:", 1, "selects none of the 5 frames");
    folder.refuse("info t.xyz --frames ::0", 2, "positive step");
    folder.refuse("convert t.xyz t.data", 1, "holds one frame");
    assert!(!folder.path("t.data").exists());
    folder.run("convert t.xyz t.csv --frames 0:2");
    assert_eq!(folder.column("t.csv", "frame"), ["0", "1", "1"]);
}

#[test]
fn inputs_and_other_runs_are_not_overwritten() {
    let folder = Folder::new();
    folder.stack("a.xyz", "ABCABABC");
    folder.refuse("convert a.xyz ./a.xyz", 1, "never overwritten");
    folder.run("crystal detect a.xyz -o out --format csv");
    folder.run("crystal detect a.xyz -o out --format csv");
    folder.refuse("crystal detect a.xyz -o out --seed 2", 1, "its seed is 1, not 2");
    folder.run("crystal detect a.xyz -o out --seed 2 --force");
    assert!(folder.path("out/atoms.xyz").exists() && !folder.path("out/atoms.csv").exists());
    folder.refuse("crystal detect out/atoms.xyz -o out --force", 1, "never overwritten");
    folder.write("report.html", "mine");
    folder.refuse("crystal detect a.xyz -o .", 1, "not from a run of nital");
    assert_eq!(folder.read("report.html"), "mine");
}

#[test]
fn a_fault_in_a_later_frame_leaves_nothing_behind() {
    let folder = Folder::new();
    folder.stack("a.xyz", "ABC");
    folder.write("bad.xyz", folder.read("a.xyz") + "1\n\nCu 0 x 0\n");
    folder.refuse(
        "describe bad.xyz -o out.csv",
        1,
        "bad.xyz, line 113: expected a finite number for `y`",
    );
    folder.refuse("crystal detect bad.xyz -o out", 1, "bad.xyz, line 113");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}
