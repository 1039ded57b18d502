//! gzip and zstd: known by their first bytes when read, and by the file name when written.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use flate2::{bufread::MultiGzDecoder, write::GzEncoder};

use crate::OutputFile;

pub fn decompress<'a>(source: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
    let mut source = BufReader::new(source);
    Ok(match source.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(source)),
        // The second is a skippable frame, with which the parallel compressor begins.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::with_buffer(source)?)
        }
        _ => Box::new(source),
    })
}

/// The lower-case file name without its compression suffix, and that suffix.
pub fn split_name(path: &Path) -> (String, &'static str) {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let suffix = [".gz", ".zst"].into_iter().find(|suffix| name.ends_with(suffix)).unwrap_or("");
    (name[..name.len() - suffix.len()].to_owned(), suffix)
}

pub enum Sink {
    Plain(OutputFile),
    Gzip(Box<GzEncoder<OutputFile>>),
    Zstd(zstd::Encoder<'static, OutputFile>),
}

impl Sink {
    pub fn new(file: OutputFile, path: &Path) -> io::Result<Self> {
        Ok(match split_name(path).1 {
            ".gz" => Sink::Gzip(Box::new(GzEncoder::new(file, flate2::Compression::new(3)))),
            ".zst" => {
                let mut encoder = zstd::Encoder::new(file, 0)?;
                encoder.include_checksum(true)?;
                Sink::Zstd(encoder)
            }
            _ => Sink::Plain(file),
        })
    }

    pub fn stream(&mut self) -> &mut (dyn Write + Send) {
        match self {
            Sink::Plain(file) => file,
            Sink::Gzip(encoder) => encoder,
            Sink::Zstd(encoder) => encoder,
        }
    }

    pub fn finish(self) -> io::Result<OutputFile> {
        match self {
            Sink::Plain(file) => Ok(file),
            Sink::Gzip(encoder) => encoder.finish(),
            Sink::Zstd(encoder) => encoder.finish(),
        }
    }
}
