//! VASP's XDATCAR: a POSCAR's header, then the positions of each frame. If the cell changes, the
//! header comes again before each.

use nital_core::{Frame, Result};

use super::Depth;
use super::poscar::{Header, read_header};
use crate::lines::Lines;
use crate::number::parse_integer;
use crate::rows;

/// Whether a header comes next. Its second line is the scale, where a frame's is a position.
fn is_at_header(lines: &mut Lines) -> Result<bool> {
    let text = String::from_utf8_lossy(lines.peek_bytes(1 << 12)?).into_owned();
    let mut next = text.lines();
    let title = next.next().unwrap_or("");
    let is_numbered = title.to_lowercase().contains("onfig") && title.contains('=');
    Ok(!is_numbered && next.next().is_some_and(|line| line.split_whitespace().count() == 1))
}

/// `header` is that of the frame before, and is replaced if this one has its own.
pub fn read(lines: &mut Lines, header: &mut Option<Header>, depth: Depth) -> Result<Frame> {
    let current = match header.take() {
        Some(earlier) if !is_at_header(lines)? => earlier,
        _ => read_header(lines)?,
    };
    let header = header.insert(current);
    let mode = lines.expect("`Direct configuration=`")?;
    if depth == Depth::Header {
        return rows::skip(lines, header.atoms()).map(|()| Frame::default());
    }
    let timestep = mode.text.split_once('=').and_then(|(_, number)| parse_integer(number.trim()));
    Ok(Frame { timestep, ..header.read_atoms(lines, &mode, false)? })
}
