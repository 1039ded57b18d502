//! What format version 1 stored, which every later release must open. Never regenerate
//! `tests/format_1`: add a folder for a new version.

use crate::Folder;
use crate::detect::class;

/// The labels of the fixture under a stored model, and those that the model gave when it was made.
fn labels_now_and_then(
    folder: &Folder,
    method: &str,
) -> (serde_json::Value, Vec<String>, Vec<String>) {
    let summary = folder.run(&format!("crystal detect faulted.xyz.gz --model models/{method}.json --format csv --no-report -o {method}"));
    (
        summary,
        folder.column(&format!("{method}/atoms.csv"), "class"),
        folder.column("labels.csv", method),
    )
}

#[test]
fn each_model_of_the_papers_gives_the_labels_that_it_gave() {
    let folder = Folder::with("format_1");
    for method in ["bond-angle", "steinhardt"] {
        let (_, now, then) = labels_now_and_then(&folder, method);
        assert_eq!(now, then);
    }
}

#[test]
fn an_auto_model_keeps_its_ids() {
    let (summary, now, then) = labels_now_and_then(&Folder::with("format_1"), "auto");
    for (id, name) in
        ["surface", "fcc", "stacking fault", "dislocation core"].into_iter().enumerate()
    {
        assert_eq!(class(&summary, name)["id"], id);
    }
    // It holds ids and no rules, and the lattice map draws the rim of a surface or a core a little differently.
    let changed =
        |id: &str| now.iter().zip(&then).filter(|(now, then)| *then == id && now != then).count();
    assert_eq!([changed("1"), changed("2")], [0, 0]);
    assert!(changed("0") + changed("3") < then.len() / 25);
}

#[test]
fn an_auto_model_from_before_chemical_order_sees_the_plain_lattice() {
    let folder = Folder::with("format_1");
    let cell = "Lattice=\"3.57 0 0 0 3.57 0 0 0 3.57\"";
    folder.write(
        "ordered.xyz",
        format!("4\n{cell}\nAl 0 0 0\nNi 0 1.785 1.785\nNi 1.785 0 1.785\nNi 1.785 1.785 0\n"),
    );
    assert_eq!(class(&folder.run("crystal detect ordered.xyz -o new"), "L12 fcc")["count"], 4);
    assert_eq!(
        class(&folder.run("crystal detect ordered.xyz --model models/auto.json -o old"), "fcc")["count"],
        4
    );
}

#[test]
fn the_glass_model_and_run_still_serve() {
    let folder = Folder::with("format_1");
    let predict = "glass predict shear/atoms.dump --potential CuZr-Borovikov2016 --direction +xy --model models/glass.json --no-report";
    folder.run(&format!("{predict} --format csv -o out"));
    let (now, then) =
        (folder.numbers("out/atoms.csv", "softness"), folder.numbers("softness.csv", "softness"));
    assert!(
        now.len() == then.len()
            && now.iter().zip(then).all(|(now, then)| (now - then).abs() < 0.05)
    );
    assert_eq!(folder.run("glass learn shear --folds-by-atom --no-report -o learned")["events"], 1);
}

#[test]
fn a_sweep_and_a_trajectory_go_on_where_they_stopped() {
    let folder = Folder::with("format_1");
    let (before, sweep) = (
        folder.numbers("sweep/mixing.csv", "energy"),
        "nano sweep Ag,Cu --atoms 6 --stride 3 --keep 2 --no-report -o sweep",
    );
    assert_eq!(folder.run(&format!("{sweep} --rounds 1"))["rounds"], 2);
    assert!(
        folder
            .numbers("sweep/mixing.csv", "energy")
            .iter()
            .zip(before)
            .all(|(now, then)| (now - then).abs() < 1e-8)
    );
    assert_eq!(folder.run(&format!("{sweep} --rounds 3"))["rounds"], 3);
    let md = "md start.xyz --potential AgCu-Baletto2003 --temperature 300 --checkpoint-every 50 --no-report -o md.xyz";
    folder.refuse(&format!("{md} --steps 200"), 0, "Resuming from step 100");
}

#[test]
fn a_newer_run_is_refused_and_left_alone() {
    let folder = Folder::with("format_1");
    let newer =
        folder.read("sweep/state/run.json").replace("\"format_version\":1", "\"format_version\":2");
    folder.write("sweep/state/run.json", &newer);
    folder.refuse(
        "nano sweep Ag,Cu --atoms 6 --stride 3 --keep 2 -o sweep",
        1,
        "format version 2, and this nital reads up to 1; upgrade nital",
    );
    assert_eq!(folder.read("sweep/state/run.json"), newer);
}
