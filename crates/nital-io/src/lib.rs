//! Reading and writing: LAMMPS dump and data, XYZ and POSCAR, with gzip and zstd; CSV and Parquet.

mod atomic;
mod atoms;
mod compression;
mod csv_input;
mod formats;
mod lines;
mod number;
mod numbered;
mod parquet_table;
mod reader;
mod rows;
mod selection;
mod table;
mod writer;

pub use atomic::{AtomicFile, write_whole};
pub use csv_input::CsvTable;
pub use formats::Format;
pub use lines::{Line, Lines};
pub use number::parse_real;
pub use numbered::in_order;
pub use reader::Reader;
pub use selection::{FrameRange, Trajectory};
pub use table::{csv_body, csv_header, rows_to_csv};
pub use writer::Writer;
