//! `energy`, `relax`, `md` and `crystal compress`.

use crate::Folder;

const DIMER: &str = "2\n\nAg 0 0 0\nAg 2.5 0 0\n";

#[test]
fn a_users_gupta_file_gives_the_analytic_dimer() {
    let folder = Folder::new();
    folder.write("dimer.xyz", DIMER);
    folder.write("own.toml", "[pairs.Ag-Ag]\np = 10\nq = 3\nA = 0.1\nxi = 1.2\nr0 = 2.9\n");
    let energy =
        |r: f64| 0.2 * (-10.0 * (r / 2.9 - 1.0)).exp() - 2.4 * (-3.0 * (r / 2.9 - 1.0)).exp();
    let found = |line: &str| folder.run(line)["energy"].as_f64().unwrap();
    assert!(
        (found("energy dimer.xyz --potential own.toml -o atoms.csv") - energy(2.5)).abs() < 1e-12
    );
    assert_eq!(folder.column("atoms.csv", "fy"), ["0", "0"]);
    let bond = 2.9 * (1.0 + (1.0f64 / 3.6).ln() / 7.0);
    assert!(
        (found("relax dimer.xyz --potential own.toml -o out.xyz") - energy(bond)).abs() < 1e-10
    );
    assert!((found("energy out.xyz --potential own.toml") - energy(bond)).abs() < 1e-10);
}

#[test]
fn bad_structures_and_potentials_are_refused_by_name() {
    let folder = Folder::new();
    folder.write("dimer.xyz", DIMER);
    folder.write("overlap.xyz", DIMER.replace("2.5", "0.2"));
    folder.write("numbered.xyz", DIMER.replace("Ag", "1"));
    folder.write("cut.eam.alloy", "\n\n\n1 Ag\n9 0.1 9 0.5 4\n47 107.9 4.09 fcc\n0 1 2 3 4\n");
    folder.write("typo.toml", "[pairs.Ag-Ag]\np = 10\nqq = 3\n");
    folder.write("silver.xyz", DIMER.replace("\n\n", "\nLattice=\"5 0 0 0 5 0 0 0 5\"\n"));
    for (arguments, message) in [
        ("overlap.xyz --potential AgCu-Baletto2003", "atoms 1 and 2 overlap"),
        ("dimer.xyz --potential Ni-Adams1989", "has no Ag; it covers Ni"),
        ("numbered.xyz --potential AgCu-Baletto2003", "--elements"),
        ("numbered.xyz --potential AgCu-Baletto2003 --elements Xx", "not a chemical element"),
        ("dimer.xyz --potential cut.eam.alloy", "line 8: the table is cut short"),
        ("dimer.xyz --potential typo.toml", "line 3: unknown field `qq`"),
        ("dimer.xyz --potential nothing", "neither a file nor a built-in"),
        ("silver.xyz --potential Ag-SuttonChen1990", "free clusters only"),
    ] {
        folder.refuse(&format!("energy {arguments}"), 1, message);
    }
    folder.refuse(
        "relax dimer.xyz --potential AgCu-Baletto2003 --max-evaluations 2 -o out.xyz",
        1,
        "did not converge",
    );
    assert!(!folder.path("out.xyz").exists());
}

#[test]
fn every_listed_potential_loads() {
    let folder = Folder::new();
    for entry in folder.run("potentials")["potentials"].as_array().unwrap() {
        let (name, element) =
            (entry["name"].as_str().unwrap(), entry["elements"][0].as_str().unwrap());
        folder.write("dimer.xyz", DIMER.replace("Ag", element));
        assert!(
            folder.run(&format!("energy dimer.xyz --potential {name}"))["energy"].as_f64().unwrap()
                < 0.0,
            "{name}"
        );
    }
}

#[test]
fn a_continued_run_equals_an_unbroken_one_on_any_threads() {
    let folder = Folder::new();
    folder.stack("a.xyz", &"ABC".repeat(12));
    for ensemble in ["npt", "langevin"] {
        let md = format!(
            "md a.xyz --potential Cu-Zhou2004 --ensemble {ensemble} --temperature 900 --every 40 --checkpoint-every 100"
        );
        folder.run(&format!("{md} --steps 330 --threads 1 -o whole_{ensemble}.dump"));
        folder.run(&format!("{md} --steps 150 --threads 3 -o {ensemble}.dump"));
        folder.refuse(&format!("{md} --steps 330 -o {ensemble}.dump"), 0, "Resuming from step 100");
        assert!(
            folder.read(&format!("{ensemble}.dump"))
                == folder.read(&format!("whole_{ensemble}.dump"))
        );
        assert_eq!(folder.run(&format!("info {ensemble}.dump"))["frames"], 10);
        folder.refuse(
            &format!("{md} --steps 400 --timestep 0.001 -o {ensemble}.dump"),
            1,
            "its timestep is 0.002, not 0.001",
        );
    }
}

#[test]
fn a_run_that_blows_up_keeps_its_last_checkpoint() {
    let folder = Folder::new();
    folder.stack("a.xyz", "ABC");
    let crush = "--pbc TTF --indenter z,above,30,-200,1e6 --checkpoint-every 20";
    folder.refuse(
        &format!("md a.xyz --potential Cu-Zhou2004 --ensemble nve {crush} --steps 500 -o t.dump"),
        1,
        "blew up at step 6",
    );
    let checkpoint: serde_json::Value =
        serde_json::from_str(&folder.read("t.dump.run/state/checkpoint.json")).unwrap();
    assert_eq!(checkpoint["state"]["step"], 60);
    assert!(!folder.path("t.dump").exists());
}

/// The strain at which more than `stray` bonds are first broken.
fn first_broken_bond(folder: &Folder, run: &str, stray: f64) -> f64 {
    let column = |name: &str| folder.numbers(&format!("{run}/stress_strain.csv"), name);
    column("strain")[column("broken_bonds").iter().position(|&count| count > stray).unwrap()]
}

#[test]
fn each_loading_finds_its_first_dislocation_between_dense_frames() {
    let folder = Folder::new();
    let common = "--edge 30 --rate 4e9 --equilibration 1 --strain 0.3 --quasistatic --past-yield 0.004 --no-report";
    for (run, options) in [
        ("compression", "--seed 3"),
        ("tension", "--mode tension --direction 1,1,1 --axis x"),
        ("shear", "--mode shear --direction 1,1,1 --across -1,-1,2"),
        ("indentation", "--mode indentation --radius 12"),
    ] {
        let summary = folder.run(&format!("crystal compress {common} {options} -o {run}"));
        let [strain, start, end] = ["yield_strain", "dynamics_from", "final_strain"]
            .map(|name| summary[name].as_f64().unwrap());
        assert!(
            summary["yield_cause"] == "dislocation" && summary["yield_stress"].as_f64() > Some(1.0),
            "{run}"
        );
        assert!(start > strain / 2.0 && (end - strain - 0.004).abs() < 2e-4, "{run}");
        // A shear of 11% stretches a few bonds at the steps of the faces by 30%, without any slip.
        let stray = if run == "shear" { 10.0 } else { 0.0 };
        let broken = first_broken_bond(&folder, run, stray);
        assert!(run == "indentation" || (strain - broken).abs() < 0.005, "{run}");
        let strains = folder.numbers(&format!("{run}/frames.csv"), "strain");
        let at = strains.iter().position(|&saved| saved == strain).unwrap();
        assert!(strain - strains[at - 1] < 6e-4 && strains[at + 1] - strain < 6e-4, "{run}");
        let sizes = ["line_length", "fault_area"]
            .map(|name| folder.numbers(&format!("{run}/measures.csv"), name));
        let first = (0..strains.len()).find(|&frame| sizes[0][frame] + sizes[1][frame] > 0.0);
        // Under an indenter, the embryo of a loop shows just before it breaks a bond.
        let lead = if run == "indentation" { 1e-3 } else { 0.0 };
        assert!((0.0..=lead).contains(&(strain - strains[first.unwrap()])), "{run}");
    }
}

#[test]
fn minimisation_yields_where_dynamics_does_and_a_turned_cube_has_its_modulus() {
    let folder = Folder::new();
    let run = |options: &str| {
        folder.run(&format!(
            "crystal compress --equilibration 2 --no-report --force -o out {options}"
        ))
    };
    let strains = ["", " --quasistatic"].map(|way| {
        run(&format!("--edge 28 --rate 4e9 --past-yield 0 --strain 0.2{way}"))["yield_strain"]
            .as_f64()
            .unwrap()
    });
    assert!((strains[0] - strains[1]).abs() < 0.003, "{strains:?}");

    // Adams's nickel has C11 = 233, C12 = 154 and C44 = 128 GPa. Surfaces make a small cube differ.
    for (direction, modulus) in [("0,0,1", 110.0), ("1,1,1", 311.0)] {
        run(&format!(
            "--edge 60 --rate 2e10 --mode tension --direction {direction} --strain 0.012 --frame-strain 0.005 --quasistatic"
        ));
        let stress = folder.numbers("out/stress_strain.csv", "stress")[1];
        assert!((stress / 0.005 / modulus - 1.0).abs() < 0.25, "{direction}: {stress}");
    }
    folder.refuse(
        "crystal compress --direction 1,1,1 --across 1,0,0 -o other",
        1,
        "not at a right angle",
    );
}

#[test]
fn a_small_cube_yields_by_faulting_and_can_be_carried_on() {
    let folder = Folder::new();
    let compress =
        "crystal compress --edge 28 --rate 4e9 --equilibration 1 --frame-strain 0.04 --no-report";
    assert!(folder.run(&format!("{compress} --strain 0.05 -o parts"))["yield_strain"].is_null());
    let summary = folder.run(&format!("{compress} --strain 0.15 -o parts"));
    let strain = summary["yield_strain"].as_f64().unwrap();
    assert!(
        (0.0..0.002).contains(&(strain - first_broken_bond(&folder, "parts", 0.0))),
        "{strain}"
    );
    let strains = folder.numbers("parts/frames.csv", "strain");
    assert!(
        strains.iter().filter(|saved| (-0.0032..0.0042).contains(&(*saved - strain))).count() >= 12
    );
    let faulted = |frame: &str| {
        folder.run(&format!("describe parts/atoms.dump --frames {frame}"))["counts"]["cna"]["hcp"]
            .as_u64()
            .unwrap()
    };
    assert!(faulted("1") == 0 && faulted("-2") > 30);
    // A checkpoint of format 1 has no course, and this one is past the first event.
    let mut checkpoint: serde_json::Value =
        serde_json::from_str(&folder.read("parts/state/checkpoint.json")).unwrap();
    checkpoint.as_object_mut().unwrap().remove("course").unwrap();
    folder.write("parts/state/checkpoint.json", checkpoint.to_string());
    assert_eq!(folder.run(&format!("{compress} --strain 0.15 -o parts"))["yield_strain"], strain);
    folder.run(&format!("{compress} --strain 0.15 -o whole"));
    for file in ["stress_strain.csv", "atoms.dump"] {
        assert!(
            folder.read(&format!("parts/{file}")) == folder.read(&format!("whole/{file}")),
            "{file}"
        );
    }
}
