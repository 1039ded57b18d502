//! Tables that users bring, as a CSV file or as columns.

use nital_core::{Column, Error, Result, Values, ensure, invalid};

use crate::InputFile;
use crate::lines::{Line, Lines, expected};
use crate::number::parse_real;

/// Columns whose names are spelt as [`InputTable::key`] spells them.
pub struct InputTable {
    columns: Vec<Column>,
    file: Option<Place>,
}

/// Where in its file a table's parts are.
struct Place {
    header: Line,
    rows: Vec<Line>,
    has_decimal_commas: bool,
}

fn fields(line: &Line, delimiter: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(delimiter)
        .trim(csv::Trim::All)
        .from_reader(line.raw.as_bytes());
    reader
        .records()
        .flatten()
        .flat_map(|record| record.iter().map(str::to_owned).collect::<Vec<_>>())
        .collect()
}

/// Passes over the lines before the first that names the `wanted` column, and returns that one with
/// its delimiter.
fn find_header(lines: &mut Lines, wanted: &str) -> Result<(Line, u8)> {
    loop {
        let line = lines.expect(&format!("a header with the column `{wanted}`"))?;
        let parts_it = |&delimiter: &u8| {
            let names = fields(&line, delimiter);
            let is_wanted = |name: &String| InputTable::key(name) == InputTable::key(wanted);
            names.len() > 1 && names.iter().any(is_wanted)
        };
        if let Some(delimiter) = b",;\t".iter().copied().find(parts_it) {
            return Ok((line, delimiter));
        }
    }
}

impl InputTable {
    /// A column's name in lower case, with underscores between its words.
    pub fn key(name: &str) -> String {
        name.trim_start_matches('#').trim().to_lowercase().replace([' ', '-'], "_")
    }

    pub fn of_columns(mut columns: Vec<Column>) -> Result<InputTable> {
        let is_even = columns.windows(2).all(|pair| pair[0].values.len() == pair[1].values.len());
        ensure!(is_even, "the table's columns differ in length");
        columns.iter_mut().for_each(|column| column.name = InputTable::key(&column.name));
        Ok(InputTable { columns, file: None })
    }

    /// The rows under the first line that names the `wanted` column. Titles above that line and
    /// empty rows are passed over. Fields are parted by commas, semicolons or tabs, as in that line.
    pub fn read(file: &InputFile, wanted: &str) -> Result<InputTable> {
        // Spreadsheets on a Mac can end their lines in a carriage return alone.
        let text = file.lines()?.rest()?.replace("\r\n", "\n").replace('\r', "\n");
        let mut lines = Lines::new(std::io::Cursor::new(text), file.path())?;
        let (header, delimiter) = find_header(&mut lines, wanted)?;
        let names = fields(&header, delimiter);
        let mut cells = vec![Vec::new(); names.len()];
        let mut rows = Vec::new();
        while lines.peek_content()?.is_some() {
            let line = lines.expect("a row")?;
            let mut values = fields(&line, delimiter);
            if values.iter().skip(names.len()).any(|value| !value.is_empty()) {
                return Err(line.error(format!(
                    "expected {} fields as in the header, got {}",
                    names.len(),
                    values.len()
                )));
            } else if values.iter().any(|value| !value.is_empty()) {
                values.resize(names.len(), String::new());
                cells.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
                rows.push(line);
            }
        }
        let column = |(name, labels): (&String, Vec<String>)| Column {
            name: InputTable::key(name),
            values: Values::Text { codes: (0..labels.len() as u32).collect(), labels },
        };
        Ok(InputTable {
            columns: names.iter().zip(cells).map(column).collect(),
            file: Some(Place { header, rows, has_decimal_commas: delimiter == b';' }),
        })
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == InputTable::key(name))
    }

    /// An error about one row.
    pub fn error(&self, row: usize, cause: impl std::fmt::Display) -> Error {
        match &self.file {
            Some(place) => place.rows[row].error(cause),
            None => invalid!("row {row} of the table: {cause}"),
        }
    }

    fn values(&self, name: &str) -> Result<&Values> {
        let mut named = self.columns.iter().filter(|column| column.name == InputTable::key(name));
        if let (Some(column), None) = (named.next(), named.next()) {
            return Ok(&column.values);
        }
        let cause = format!("expected one column `{name}`");
        Err(match &self.file {
            Some(place) => place.header.error(cause),
            None => Error::Invalid(cause),
        })
    }

    pub fn texts(&self, name: &str) -> Result<Vec<String>> {
        Ok(match self.values(name)? {
            Values::Text { labels, codes } => {
                codes.iter().map(|&code| labels[code as usize].clone()).collect()
            }
            Values::Integer(values) => values.iter().map(i64::to_string).collect(),
            Values::Real(values) => values.iter().map(f64::to_string).collect(),
        })
    }

    /// Where semicolons part the fields, a comma is the decimal sign.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let values = self.values(name)?;
        let has_commas = self.file.as_ref().is_some_and(|place| place.has_decimal_commas);
        let number = |row: usize| {
            let text = match values {
                Values::Text { labels, codes } => labels[codes[row] as usize].clone(),
                _ => match values.number(row) {
                    Some(value) if value.is_finite() => return Ok(value),
                    other => other.unwrap_or(f64::NAN).to_string(),
                },
            };
            let plain = text.replace('−', "-").replace(if has_commas { ',' } else { '.' }, ".");
            let value = parse_real(plain).filter(|value| value.is_finite());
            value.ok_or_else(|| self.error(row, expected(&format!("a number for `{name}`"), &text)))
        };
        (0..values.len()).map(number).collect()
    }
}
