//! Files as users really have them.

use serde_json::json;

use crate::Folder;

#[test]
fn one_structure_has_one_energy_in_every_format_and_spelling() {
    let folder = Folder::with("samples");
    let energy = |file: &str, potential: &str| {
        folder.run(&format!("energy {file} --potential {potential}"))["energy"].as_f64().unwrap()
    };
    let windows = |name: &str| {
        folder.write(
            &format!("windows_{name}"),
            format!("\u{feff}{}", folder.read(name).replace('\n', " \r\n")),
        );
        format!("windows_{name}")
    };
    let data = folder.read("alloy.data");
    folder.write("masses.data", data.replace("1 63.546\n2 91.224", "2 91.224\n1 63.546"));
    folder
        .write("hybrid.data", data.replace("# atomic", "# hybrid").replace(" 0 0 0\n", " 7 0.5\n"));
    let lattice = "Lattice velocities and vectors\n1\n".to_owned() + &"0 0 0\n".repeat(6);
    folder
        .write("CONTCAR", folder.read("alloy.poscar") + &lattice + "\n" + &"0.001 0 0\n".repeat(4));
    for potential in ["alloy.toml", "alloy.eam.alloy"] {
        let expected = energy("alloy.xyz", potential);
        for file in
            ["alloy.dump", "alloy.data", "alloy.poscar", "masses.data", "hybrid.data", "CONTCAR"]
        {
            assert!(
                (energy(&windows(file), &windows(potential)) - expected).abs() < 1e-10,
                "{file}"
            );
        }
    }
    folder.run("convert CONTCAR moving.csv");
    assert_eq!(folder.numbers("moving.csv", "vx"), [1.0; 4]);
    folder.write("mac.xyz", folder.read("alloy.xyz").replace('\n', "\r"));
    folder.refuse("info mac.xyz", 1, "carriage return");
}

#[test]
fn velocities_per_femtosecond_are_converted() {
    let folder = Folder::with("samples");
    let data = folder.read("alloy.data");
    let kinetic = |units: &str| {
        folder.write(
            "a.data",
            data.replace("Zr\n", &format!("Zr, units = {units}\n")).replace(" 0.3\n", " 0.0003\n"),
        );
        let md = "md a.data --potential alloy.toml --ensemble nve --steps 0 --no-report";
        folder.run(&format!("{md} -o {units}.dump"))["kinetic_energy"].as_f64().unwrap()
    };
    assert!((kinetic("real") / kinetic("metal") / 1e6 - 1.0).abs() < 1e-12);
    folder.run("convert a.data a.dump");
    assert!(folder.read("a.dump").starts_with("ITEM: TIMESTEP"));
}

#[test]
fn a_spreadsheets_table_gives_the_same_fit() {
    let folder = Folder::with("samples");
    let (clean, fit) = (folder.read("mixing.csv"), |name: &str| {
        folder.run(&format!("nano fit {name} -o out --force --no-report"))["splits"].clone()
    });
    let expected = fit("mixing.csv");
    for text in [
        clean.replace('\n', "\r"),
        clean.replace(',', ";").replace('.', ","),
        format!("\u{feff}My sweep\n\n{},,\n", clean.replace("mixing_energy", "Mixing Energy")),
    ] {
        folder.write("saved.csv", text);
        assert_eq!(fit("saved.csv"), expected);
    }
}

#[test]
fn numbered_files_are_read_in_numeric_order() {
    let folder = Folder::new();
    for step in [5, 10, 100] {
        folder.write(
            &format!("step{step}.xyz"),
            format!("{step}\n\n") + &(0..step).map(|x| format!("H {x} 0 0\n")).collect::<String>(),
        );
    }
    assert_eq!(folder.run("info step*.xyz")["atoms"], json!([5, 10, 100]));
    // The first is the order of a shell, and the second the user's own.
    for (files, first) in
        [("step10.xyz step100.xyz step5.xyz", 5), ("step100.xyz step5.xyz step10.xyz", 100)]
    {
        assert_eq!(folder.run(&format!("describe {files} --frames 0"))["atoms"], first);
    }
}

#[test]
fn atoms_are_followed_by_id_while_their_order_and_cell_change() {
    let folder = Folder::new();
    let frame = |edge: f64, rows: Vec<usize>| {
        let row = |&site: &usize| {
            let [x, y, z] = [site % 3, site / 3 % 3, site / 9].map(|index| index as f64 / 3.0);
            format!("{} 1 {x} {y} {z} 0 1 -2\n", 1000 * site + 7)
        };
        let bounds = format!("0 {edge}\n").repeat(3);
        format!(
            "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n27\nITEM: BOX BOUNDS pp pp pp\n{bounds}ITEM: ATOMS id type xs ys zs ix iy iz\n"
        ) + &rows.iter().map(row).collect::<String>()
    };
    folder.write(
        "t.dump",
        frame(8.4, (0..27).collect()) + &frame(9.0, (0..27).map(|row| row * 5 % 27).collect()),
    );
    folder.run("describe t.dump --with d2min,voronoi --reference t.dump -o out.csv");
    assert!(folder.numbers("out.csv", "d2min").iter().all(|value| *value < 1e-20));
    assert_eq!(folder.column("out.csv", "id")[28], "5007");
    assert!((folder.numbers("out.csv", "volume")[28] - 27.0).abs() < 1e-9);
}

#[test]
fn the_smallest_samples_get_their_results() {
    let folder = Folder::new();
    folder.write("primitive.xyz", "1\nLattice=\"0 1.8 1.8 1.8 0 1.8 1.8 1.8 0\"\nCu 0 0 0\n");
    folder.write("borders.xyz", "4\nLattice=\"3.6 0 0 0 3.6 0 0 0 3.6\"\nCu 3.6 0 3.6\nCu 0 1.8 1.8\nCu 1.8 3.6 1.8\nCu 1.8 1.8 -0.0\n");
    folder.write("alone.xyz", "1\n\nCu 0 0 0\n");
    let mut energies = Vec::new();
    for (file, class, atoms) in
        [("primitive", "fcc", 1), ("borders", "fcc", 4), ("alone", "surface", 1)]
    {
        let classes = &folder.run(&format!("crystal detect {file}.xyz -o {file}"))["classes"];
        assert_eq!((&classes[0]["name"], &classes[0]["count"]), (&json!(class), &json!(atoms)));
        energies.push(
            folder.run(&format!("energy {file}.xyz --potential AgCu-Baletto2003"))["energy"]
                .as_f64()
                .unwrap(),
        );
    }
    assert!((energies[1] - 4.0 * energies[0]).abs() < 1e-10 && energies[2] == 0.0);
}

#[test]
fn a_stray_atom_is_surface_and_a_heap_of_atoms_is_refused() {
    let folder = Folder::new();
    folder.stack("a.xyz", "ABCABCABC");
    let text = folder.read("a.xyz").replacen("324", "325", 1);
    folder.write("stray.xyz", text.clone() + "Cu 1e8 0 0\n");
    assert!(
        folder.run("crystal detect stray.xyz --pbc FFF -o out")["classes"][0]["count"]
            .as_u64()
            .unwrap()
            > 100
    );
    folder.write("beyond.xyz", text + "Cu 1e30 0 0\n");
    folder.refuse("crystal detect beyond.xyz -o no", 1, "row 325");
    folder.write("heap.xyz", "20000\n\n".to_owned() + &"Cu 1 1 1\n".repeat(20_000));
    folder.refuse("crystal detect heap.xyz -o no", 1, "at the same place");
}

#[test]
fn nothing_is_written_beside_an_input() {
    let (inputs, folder) = (Folder::with("samples"), Folder::new());
    let changed = || inputs.path("").metadata().unwrap().modified().unwrap();
    let before = changed();
    for command in [
        "crystal detect -o out",
        "md --potential CuZr-Borovikov2016 --steps 2 --ensemble nve -o t.dump",
    ] {
        folder.command(command).arg(inputs.path("alloy.data")).assert().success();
    }
    assert_eq!(changed(), before);
}
