//! No command loses what an earlier one made, or what is the user's own.

use std::fs;

use crate::Folder;

const MD: &str = "md a.xyz --potential Cu-Zhou2004 --temperature 300 --every 20 --no-report";
const QUENCH: &str = "glass quench --atoms 120 --rate 2e14 --melt-time 0 --no-report -o out";

fn with_copper() -> Folder {
    let folder = Folder::new();
    folder.stack("a.xyz", "ABC");
    folder
}

#[test]
fn a_smaller_budget_removes_nothing() {
    let folder = with_copper();
    let compress = "crystal compress --edge 14 --rate 2e10 --equilibration 0.2 --no-report -o cube";
    for (command, larger, smaller, file) in [
        (format!("{MD} -o t.dump"), "--steps 100", "--steps 40", "t.dump"),
        (QUENCH.to_owned(), "--samples 2", "--samples 1", "out/samples/sample_001.data"),
        (compress.to_owned(), "--strain 0.0024", "--strain 0.001", "cube/stress_strain.csv"),
    ] {
        folder.run(&format!("{command} {larger}"));
        let before = folder.read(file);
        folder.refuse(
            &format!("{command} {smaller}"),
            1,
            &format!("holds the results of {larger}"),
        );
        assert_eq!(folder.read(file), before);
    }
    assert_eq!(folder.run(&format!("{MD} -o t.dump --steps 40 --force"))["frames"], 3);
}

#[test]
fn a_resumed_run_leaves_another_file_at_its_output_alone() {
    let folder = with_copper();
    folder.run(&format!("{MD} --steps 40 -o t.dump"));
    folder.run(&format!("{MD} --steps 40 --seed 2 -o other.dump"));
    let own = folder.read("t.dump");
    for has_fingerprint in [true, false] {
        if !has_fingerprint {
            fs::remove_file(folder.path("t.dump.run/state/output.json")).unwrap();
        }
        for text in [folder.read("other.dump"), "notes\n".repeat(9000), own.clone() + &own] {
            folder.write("t.dump", &text);
            folder.refuse(
                &format!("{MD} --steps 60 -o t.dump"),
                1,
                "is not the trajectory that this run wrote",
            );
            assert_eq!(folder.read("t.dump"), text);
        }
    }
    folder.write("t.dump", &own);
    assert_eq!(folder.run(&format!("{MD} --steps 60 -o t.dump"))["frames"], 4);
}

#[test]
fn an_edit_in_the_middle_of_a_large_input_makes_a_different_run() {
    let folder = Folder::with("samples");
    let padding = "# a remark\n".repeat(120_000);
    let table = folder.read("alloy.toml");
    let md = "md alloy.xyz --potential long.toml --ensemble nve --steps 1 --no-report -o t.xyz";
    folder.write("long.toml", format!("{padding}# 1\n{table}{padding}"));
    folder.run(md);
    folder.write("long.toml", format!("{padding}# 2\n{table}{padding}"));
    folder.refuse(md, 1, "its input files differ");
}

#[cfg(unix)]
#[test]
fn an_output_goes_through_a_link_or_a_pipe_and_not_over_a_read_only_file() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    let folder = with_copper();
    for (index, command) in
        ["convert a.xyz".to_owned(), format!("{MD} --steps 20 -o")].iter().enumerate()
    {
        let [link, target, pipe, locked] =
            ["link", "target", "pipe", "locked"].map(|name| format!("{name}{index}.dump"));
        symlink(&target, folder.path(&link)).unwrap();
        folder.run(&format!("{command} {link}"));
        assert!(folder.path(&link).is_symlink() && folder.read(&target).starts_with("ITEM:"));

        let path = folder.path(&pipe);
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        let reader = std::thread::spawn(move || fs::read_to_string(path).unwrap());
        folder.run(&format!("{command} {pipe}"));
        assert!(folder.path(&pipe).metadata().unwrap().file_type().is_fifo());
        assert_eq!(reader.join().unwrap(), folder.read(&target));

        folder.write(&locked, "mine");
        fs::set_permissions(folder.path(&locked), fs::Permissions::from_mode(0o444)).unwrap();
        folder.refuse(&format!("{command} {locked}"), 1, "is read-only");
        assert_eq!(folder.read(&locked), "mine");
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_an_input_like_any_other() {
    let folder = with_copper();
    let path = folder.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let text = folder.read("a.xyz").repeat(2);
    let writer = std::thread::spawn(move || fs::write(path, text).unwrap());
    assert_eq!(
        folder.run("crystal detect pipe --method bond-angle --frames -1 --no-report -o out")["frames"],
        1
    );
    writer.join().unwrap();
}

#[test]
fn a_users_own_state_folder_stays() {
    let folder = with_copper();
    fs::create_dir_all(folder.path("out/state")).unwrap();
    folder.write("out/state/run.json", "{\"mine\": true}");
    folder.run("crystal detect a.xyz --no-report --force -o out");
    folder.refuse(&format!("{QUENCH} --force"), 1, "not from a run of nital");
    assert_eq!(folder.read("out/state/run.json"), "{\"mine\": true}");
}

#[test]
fn a_failed_command_leaves_its_directory_to_the_corrected_one() {
    let folder = with_copper();
    folder.refuse(&format!("{MD} --steps 100 --timestep 0.06 -o t.dump"), 1, "blew up");
    folder.run(&format!("{MD} --steps 20 -o t.dump"));
    folder.refuse(&format!("{QUENCH} --final-temperature 1150"), 1, "is still liquid");
    assert!(!folder.path("out").exists());
}

#[test]
fn a_file_in_the_way_is_noticed_before_the_work() {
    let folder = Folder::new();
    for name in ["report.html", "minima.xyz"] {
        folder.write(name, "mine");
        folder.refuse(
            "nano search Ag13 --rounds 1000000000 -o .",
            1,
            &format!("{name} is not from a run"),
        );
        fs::remove_file(folder.path(name)).unwrap();
    }
}

#[test]
fn the_parts_of_a_killed_run_are_cleared() {
    let folder = with_copper();
    folder.run(&format!("{MD} --steps 20 -o t.dump"));
    fs::create_dir(folder.path("t.dump.run/state/part")).unwrap();
    folder.write("t.dump.run/state/part/.nital-AbCdEf", "half a frame");
    folder.write("t.dump.run/state/.nital-AbCdEf", "half a checkpoint");
    folder.run(&format!("{MD} --steps 40 -o t.dump"));
    let entries = folder.path("t.dump.run/state").read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["checkpoint.json", "output.json", "run.json"]);
}
