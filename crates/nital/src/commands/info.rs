use std::path::PathBuf;

use clap::Args;
use nital_core::{Frame, Result};
use serde_json::{Value, json};

use super::{Context, Outcome};
use crate::input::InputOptions;

/// Read a whole file, and say what it holds
#[derive(Args)]
pub struct Info {
    file: PathBuf,
    #[command(flatten)]
    input: InputOptions,
}

impl Info {
    pub fn run(&self, context: &Context) -> Result<Outcome> {
        let trajectory = self.input.trajectory(std::slice::from_ref(&self.file));
        let (mut atoms, mut first) = (Vec::new(), None);
        trajectory.for_each(context.progress, |_, frame| {
            atoms.push(frame.len());
            first.get_or_insert_with(|| facts(&frame));
            Ok(())
        })?;
        let format = trajectory.format()?;
        let (facts, details) = first.unwrap_or_default();
        let [least, most] =
            [atoms.iter().min(), atoms.iter().max()].map(|count| count.copied().unwrap_or(0));
        let range = if least == most { most.to_string() } else { format!("{least} to {most}") };
        let text =
            format!("format    {format}\nframes    {}\natoms     {range}\n{details}", atoms.len());
        let summary = crate::stored::merged(
            json!({"format": format, "frames": atoms.len(), "atoms": atoms}),
            facts,
        );
        Ok(Outcome { summary, text, saved: false })
    }
}

/// The facts of one frame, for a program and for a person.
fn facts(frame: &Frame) -> (Value, String) {
    let columns: Vec<&str> = frame.columns.iter().map(|column| column.name.as_str()).collect();
    let mut counts = std::collections::BTreeMap::<u32, usize>::new();
    frame.types.iter().for_each(|&number| *counts.entry(number).or_default() += 1);
    let name = |number: u32| frame.name_of(number).or(frame.element_of(number));
    let types: Vec<Value> = counts
        .iter()
        .map(|(&number, count)| json!({"type": number, "name": name(number), "count": count}))
        .collect();
    let facts = json!({
        "volume": frame.cell.map(|cell| cell.volume()),
        "pbc": frame.periodic(),
        "cell": frame.cell.map(|cell| cell.vectors.data.0),
        "types": types,
        "columns": columns,
    });
    let cell = frame.cell.map_or("none".to_owned(), |cell| {
        let [a, b, c] = [0, 1, 2].map(|edge| cell.vectors.column(edge).norm());
        let flags: String =
            cell.periodic.iter().map(|&periodic| if periodic { 'T' } else { 'F' }).collect();
        format!("{a:.3} × {b:.3} × {c:.3} Å, volume {:.2} Å³, periodic {flags}", cell.volume())
    });
    let kind = |(&number, count): (&u32, &usize)| {
        format!("{count} of {}", name(number).map_or(format!("type {number}"), str::to_owned))
    };
    let kinds: Vec<String> = counts.iter().map(kind).collect();
    (
        facts,
        format!(
            "cell      {cell}\ntypes     {}\ncolumns   {}\n",
            kinds.join(", "),
            [&["id", "type", "x", "y", "z"], &columns[..]].concat().join(" ")
        ),
    )
}
