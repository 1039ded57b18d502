//! Small tables as the bytes of a CSV file.

use std::io;

use nital_core::Column;
use serde::Serialize;

use crate::table::{Table, as_text};

fn serialize(rows: impl IntoIterator<Item = impl Serialize>, header: bool) -> io::Result<Vec<u8>> {
    let mut plain = csv::WriterBuilder::new().has_headers(header).from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| plain.serialize(row))?;
    guard_against_formulas(&plain.into_inner().map_err(|error| error.into_error())?)
}

fn guard_against_formulas(plain: &[u8]) -> io::Result<Vec<u8>> {
    let mut guarded = csv::Writer::from_writer(Vec::new());
    for record in csv::ReaderBuilder::new().has_headers(false).from_reader(plain).records() {
        guarded.write_record(record?.iter().map(|cell| as_text(cell).into_owned()))?;
    }
    guarded.into_inner().map_err(|error| error.into_error())
}

/// CSV with a column for each field of the rows, and a header if they are structs.
pub fn rows_to_csv(rows: &[impl Serialize]) -> io::Result<Vec<u8>> {
    serialize(rows, true)
}

/// The first line of [`rows_to_csv`] for rows of this type.
pub fn csv_header<Row: Default + Serialize>() -> io::Result<Vec<u8>> {
    let text = rows_to_csv(&[Row::default()])?;
    Ok(text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default().to_vec())
}

/// The lines of [`rows_to_csv`] after the first.
pub fn csv_body(rows: impl Iterator<Item = impl Serialize>) -> io::Result<Vec<u8>> {
    serialize(rows, false)
}

pub fn columns_to_csv(columns: &[Column]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Table::of_columns(columns).write_csv(&mut bytes, true)?;
    Ok(bytes)
}
