//! Inputs that are easily misread give the right number, or a refusal that names the cause.

use crate::Folder;

const CU: &str = "--potential Cu-Zhou2004";
const BOX: &str = "Lattice=\"8 0 0 0 8 0 0 0 8\"";

fn number(folder: &Folder, line: &str, key: &str) -> f64 {
    folder.run(line)[key].as_f64().unwrap()
}

fn dump(units: &str, edge: f64, columns: &str, rows: &[&str]) -> String {
    let bounds = format!("0 {edge}\n").repeat(3);
    format!(
        "ITEM: UNITS\n{units}\nITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n{}\nITEM: BOX BOUNDS pp pp pp\n{bounds}ITEM: ATOMS {columns}\n{}\n",
        rows.len(),
        rows.join("\n")
    )
}

/// A table with F = −ρ, f = 1 and rφ = 0.5, in which a dimer at 2.5 Å has −1.8.
fn flat_table(title: &str, header: &str, ending: &str) -> String {
    let arrays = ["0 -1 -2 -3 -4 -5", "1 1 1 1 1 1", "0.5 0.5 0.5 0.5 0.5 0.5"].join("\n");
    format!("{title}\n\n\n1 Cu\n6 1 6 1 4\n{header}\n{arrays}\n{ending}")
}

#[test]
fn a_table_is_read_as_lammps_reads_it_or_refused() {
    let folder = Folder::new();
    folder.write("dimer.xyz", "2\n\nCu 0 0 0\nCU 2.5 0 0\n");
    let plain = flat_table("", "29 63.546 3.6 fcc", "");
    for (text, expected) in [
        (plain.clone(), -1.8),
        (plain.replace("1 Cu", "1 CU"), -1.8),
        (plain.replace("-5\n1 1 ", "-5 1 1\n"), -1.8),
        (flat_table("", "29 63.546 3.6 1", "0 0 0\nthe end\n"), -1.8),
        (flat_table("UNITS: real", "29 63.546 3.6 fcc", ""), -1.8 / 23.060549),
        (
            "\n0 63.546 3.6 fcc\n7 1 7 1 4\n0 -1 -2 -3 -4 -5 -6\n0 0 0 0 0 0 0\n1 1 1 1 1 1 1\n"
                .to_owned(),
            -2.0,
        ),
    ] {
        folder.write("table", &text);
        assert!(
            (number(&folder, "energy dimer.xyz --potential table", "energy") - expected).abs()
                < 1e-12,
            "{text}"
        );
    }
    let angular = "0 0 0\n0.2 0.1 0\n";
    folder.write("table", flat_table("", "29 63.546 3.6 fcc", angular));
    folder.refuse("energy dimer.xyz --potential table", 1, "go on after the last table");
    folder.write("cut.adp", flat_table("", "29 63.546 3.6 fcc", angular));
    folder.refuse("energy dimer.xyz --potential cut.adp", 1, "cut short: the quadrupole function");
}

#[test]
fn fixed_atoms_stay_where_they_are() {
    let folder = Folder::new();
    let head = "\n1\n8 0 0\n0 8 0\n0 0 8\nCu\n3\nSelective dynamics\nCartesian\n";
    folder.write("POSCAR", format!("{head}1 1 1 F F F\n3.7 1 1 T T F\n2 3.2 1.5 T T T\n"));
    folder.run("convert POSCAR held.xyz");
    folder.write("free.xyz", format!("3\n{BOX}\nCu 1 1 1\nCu 3.7 1 1\nCu 2 3.2 1.5\n"));
    let jobs = [
        "relax",
        "md --steps 50 --temperature 300",
        "md --steps 50 --temperature 300 --ensemble langevin",
    ];
    for (index, job) in jobs.iter().enumerate() {
        for (input, is_half_held) in
            [("POSCAR", true), ("held.xyz", true), ("free.xyz --fix-region x,,1.5", false)]
        {
            let output = format!("{index}{}.dump", &input[..4]);
            folder.run(&format!("{job} {input} {CU} -o {output}"));
            folder.run(&format!("convert {output} --frames -1 last.csv"));
            let [x, y, z] = ["x", "y", "z"].map(|axis| folder.numbers("last.csv", axis));
            assert_eq!([x[0], y[0], z[0]], [1.0; 3]);
            assert!(x[1] != 3.7 && (z[1] == 1.0) == is_half_held, "{job} {input}");
        }
    }
    folder.refuse(
        &format!("relax free.xyz {CU} --fix-types Zr -o no.xyz"),
        1,
        "--fix-types holds no atom",
    );
    folder.write("POSCAR", format!("{head}1 1 1 Cu F F F\n3.7 1 1 Cu T T T\n2 3 1 Cu T T T\n"));
    folder.refuse("info POSCAR", 1, "line 10: expected three flags");
}

#[test]
fn velocities_and_masses_survive_every_dialect_and_conversion() {
    let folder = Folder::new();
    let xyz = |properties: &str, values: &str| {
        format!(
            "2\n{BOX} Properties=species:S:1:pos:R:3:{properties}\nCu 1 1 1 {values}\nCu 3.4 1 1 {values}\n"
        )
    };
    let moving = "id type element x y z vx vy vz";
    // Both atoms have 2 Å/ps, so the kinetic energy is 4 m / 9648.53 eV.
    for (text, mass) in [
        (xyz("momenta:R:3", "1.29386083 0 0"), 63.546),
        (xyz("Mass:R:1:Vel:R:3", "63.546 0 0.002 0"), 63.546),
        (xyz("masses:R:1:velo:R:3", "200 0 0 2"), 200.0),
        (
            dump("real", 8.0, moving, &["1 1 Cu 1 1 1 0.002 0 0", "2 1 Cu 3.4 1 1 0.002 0 0"]),
            63.546,
        ),
        (
            dump(
                "nano",
                0.8,
                moving,
                &["1 1 Cu 0.1 0.1 0.1 200 0 0", "2 1 Cu 0.34 0.1 0.1 200 0 0"],
            ),
            63.546,
        ),
    ] {
        folder.write("given", &text);
        for name in ["given", "a.xyz", "a.dump", "a.data"] {
            if name != "given" {
                folder.run(&format!("convert given {name}"));
            }
            let state = folder.run(&format!(
                "md {name} {CU} --ensemble nve --steps 0 --no-report --force -o t.xyz"
            ));
            assert!(
                (state["kinetic_energy"].as_f64().unwrap() - 4.0 * mass / 9648.533).abs() < 1e-6,
                "{name} {text}"
            );
            assert!((state["volume"].as_f64().unwrap() - 512.0).abs() < 1e-9);
        }
    }
}

#[test]
fn a_dumps_units_hold_for_all_its_frames_and_reduced_ones_suit_no_metal() {
    let folder = Folder::new();
    let first = dump("nano", 0.8, "id type x y z", &["1 1 0.1 0.1 0.1"]);
    folder.write("t.dump", first.clone() + &first.replace("ITEM: UNITS\nnano\n", ""));
    assert_eq!(folder.run("info t.dump --frames 1")["volume"], 512.0);
    folder.write("lj.dump", first.replace("nano", "lj").replace("0.8", "3"));
    for name in ["a.dump", "a.xyz", "a.data", "a.poscar"] {
        folder.run(&format!("convert lj.dump --elements Cu {name}"));
        folder.refuse(&format!("energy {name} {CU}"), 1, "reduced units");
    }
}

#[test]
fn coordinates_of_any_kind_are_placed_once() {
    let folder = Folder::new();
    folder.write("u.dump", dump("metal", 8.0, "id type xu yu zu ix iy iz", &["1 1 9 1 1 1 0 0"]));
    folder.run("convert u.dump u.data");
    assert!(folder.read("u.data").ends_with("\n1 1 9 1 1\n"));
    folder.write(
        "mixed.dump",
        dump("metal", 8.0, "id type xu y zs ix iy iz", &["1 1 9 1 0.25 1 2 3"]),
    );
    folder.run("convert mixed.dump mixed.data");
    assert!(folder.read("mixed.data").ends_with("\n1 1 9 1 2 0 2 3\n"));
    folder.write("POSCAR", "\n2.0 1.5\n8 0 0\n0 8 0\n0 0 8\nCu\n1\nDirect\n0 0 0\n");
    assert_eq!(folder.run("info POSCAR")["volume"], 4096.0);
    folder
        .write("XDATCAR", "\n1\n8 0 0\n0 8 0\n0 0 8\nCu\n1\n \n0.1 0 0\n \n0.2 0 0\n \n0.3 0 0\n");
    assert_eq!(folder.run("info XDATCAR")["frames"], 3);
}

#[test]
fn names_masses_and_elements_must_agree() {
    let folder = Folder::new();
    let columns = "id type element mass x y z";
    folder.write("named.xyz", "2\n\nZr 0 0 0\nCu 2.7 0 0\n");
    folder.write("weighed.dump", dump("metal", 8.0, "id type mass x y z", &["1 1 63.546 0 0 0"]));
    folder.write("both.dump", dump("metal", 8.0, columns, &["1 1 Ni 63.546 0 0 0"]));
    folder.refuse(
        "info named.xyz --elements Cu,Zr",
        1,
        "type 1 is Zr, and --elements that it is Cu",
    );
    folder.refuse("info weighed.dump --elements Ni", 1, "has the mass of Cu");
    folder.refuse("info both.dump", 1, "is called Ni but has the mass of Cu");
    folder.run("info both.dump --elements Ni");
    folder.write(
        "c.dump",
        dump("metal", 8.0, columns, &["1 1 C 63.546 1 1 1", "2 2 C 91.224 3.7 1 1"]),
    );
    let types = &folder.run("info c.dump")["types"];
    assert_eq!([&types[0]["name"], &types[1]["name"]], ["Cu", "Zr"]);
}

#[test]
fn a_slab_in_a_data_file_is_not_taken_for_periodic() {
    let folder = Folder::new();
    folder.stack("a.xyz", "ABCAB");
    folder.run("convert a.xyz whole.data");
    let text = folder.read("whole.data").replace(", boundary = p p p", "");
    folder.write("bulk.data", &text);
    folder.run("info bulk.data");
    let bounds = text.lines().find(|line| line.ends_with("zhi")).unwrap();
    folder.write("slab.data", text.replace(bounds, "-0.001 8.349 zlo zhi"));
    folder.refuse(&format!("energy slab.data {CU}"), 1, "--pbc TTF");
    assert!(number(&folder, &format!("energy slab.data {CU} --pbc TTF"), "energy") < -3.2 * 180.0);
}

#[test]
fn descriptors_suit_the_lattice_or_say_why_not() {
    let folder = Folder::new();
    let cube = "Lattice=\"2.87 0 0 0 2.87 0 0 0 2.87\"";
    folder.write("bcc.xyz", format!("2\n{cube}\nFe 0 0 0\nFe 1.435 1.435 1.435\n"));
    folder.write("cubic.xyz", format!("1\n{cube}\nPo 0 0 0\n"));
    for file in ["bcc.xyz", "cubic.xyz"] {
        let means = &folder.run(&format!("describe {file} --with centrosymmetry"))["means"];
        assert!(means["centrosymmetry"].as_f64().unwrap() < 1e-20);
    }
    folder.refuse("describe bcc.xyz --with steinhardt --cutoff 2", 1, "no neighbour within 2 Å");
    folder.refuse("describe bcc.xyz --with voronoi --face-threshold nan", 2, "finite");

    folder.stack("a.xyz", "ABCABC");
    let text = folder.read("a.xyz");
    let lines: Vec<&str> = text.lines().collect();
    let shuffled = (0..216).map(|row| lines[2 + row * 77 % 216]);
    folder.write(
        "b.xyz",
        lines[..2].iter().copied().chain(shuffled).collect::<Vec<_>>().join("\n") + "\n",
    );
    folder.refuse("describe b.xyz --reference a.xyz --with d2min", 1, "not the same atoms");
}

#[test]
fn a_small_cluster_has_the_temperature_of_its_thermostat() {
    let folder = Folder::new();
    folder.run("nano search Cu13 --steps 20 --no-report -o cluster");
    // Each degree of freedom has kT/2. Langevin's friction conserves neither drift nor spin.
    for (ensemble, freedoms) in [("nvt", 33.0), ("langevin", 39.0)] {
        let md = format!(
            "md cluster/best.xyz {CU} --temperature 300 --steps 60000 --every 20 --no-report"
        );
        folder.run(&format!("{md} --ensemble {ensemble} -o {ensemble}.data"));
        let mean = |column| {
            folder.numbers(&format!("{ensemble}.data.run/thermo.csv"), column).iter().sum::<f64>()
                / 3001.0
        };
        assert!((mean("temperature") - 300.0).abs() < 8.0);
        assert!((2.0 * mean("kinetic_energy") / (freedoms * 8.617e-5) - 300.0).abs() < 8.0);
    }
}

#[test]
fn a_hot_crystal_relaxes_with_every_built_in_potential() {
    let folder = Folder::new();
    folder.stack("copper.xyz", "ABCABC");
    for entry in folder.run("potentials")["potentials"].as_array().unwrap() {
        let [name, element] =
            [&entry["name"], &entry["elements"][0]].map(|text| text.as_str().unwrap());
        if name == "lj" {
            continue;
        }
        folder.write("a.xyz", folder.read("copper.xyz").replace("Cu", element));
        let has_cutoff = !entry["citation"].as_str().unwrap().contains("no cutoff");
        let system = format!("--potential {name} --pbc {}", if has_cutoff { "TTT" } else { "FFF" });
        folder.run(&format!(
            "md a.xyz {system} --temperature 900 --steps 100 --no-report -o {name}.data"
        ));
        assert!(
            number(&folder, &format!("relax {name}.data {system} -o b.xyz"), "max_force") <= 1e-6
        );
    }
}

#[test]
fn a_prediction_uses_its_models_settings_and_needs_a_bulk_glass() {
    let folder = Folder::with("format_1");
    let predict =
        "glass predict --potential CuZr-Borovikov2016 --format csv --no-report --force -o out";
    let softness = |model: &str| {
        folder.write("model.json", model);
        folder.run(&format!("{predict} shear/atoms.dump --model model.json"));
        folder.numbers("out/atoms.csv", "softness")
    };
    let mut model: serde_json::Value =
        serde_json::from_str(&folder.read("models/glass.json")).unwrap();
    let usual = softness(&model.to_string());
    model["settings"]["mode_share"] = 0.05.into();
    assert!(
        softness(&model.to_string())
            .iter()
            .zip(usual)
            .any(|(own, usual)| (own - usual).abs() > 0.3)
    );

    let text = folder.read("shear/atoms.dump");
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let mut bounds: Vec<&str> = lines[7].split(' ').collect();
    bounds[1] = "40";
    lines[7] = bounds.join(" ");
    folder.write("slab.dump", lines.join("\n") + "\n");
    folder.refuse(&format!("{predict} slab.dump"), 1, "free surfaces");
}

#[test]
fn a_users_text_is_no_formula_in_a_table() {
    let folder = Folder::new();
    folder.write(
        "a.dump",
        dump("metal", 8.0, "id type x y z =1+1 note", &["1 1 -1 0 0 -2 @SUM(A1)"]),
    );
    folder.run("convert a.dump a.csv");
    assert_eq!(folder.read("a.csv"), "id,type,x,y,z,'=1+1,note\n1,1,-1,0,0,-2,'@SUM(A1)\n");
}
