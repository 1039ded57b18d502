//! Frames that come one at a time, from memory or from files.

use crate::{Frame, Progress, Result};

/// A trajectory that can be gone through more than once, without being held in memory.
pub trait FrameSource: Sync {
    fn frame_count(&self) -> usize;

    /// Calls `visitor(number, frame)` for each frame in order.
    fn visit(
        &self,
        progress: &dyn Progress,
        visitor: &mut dyn FnMut(usize, Frame) -> Result<()>,
    ) -> Result<()>;
}

impl FrameSource for Frame {
    fn frame_count(&self) -> usize {
        1
    }

    fn visit(
        &self,
        _: &dyn Progress,
        visitor: &mut dyn FnMut(usize, Frame) -> Result<()>,
    ) -> Result<()> {
        visitor(0, self.clone())
    }
}

impl FrameSource for Vec<Frame> {
    fn frame_count(&self) -> usize {
        self.len()
    }

    fn visit(
        &self,
        _: &dyn Progress,
        visitor: &mut dyn FnMut(usize, Frame) -> Result<()>,
    ) -> Result<()> {
        self.iter().enumerate().try_for_each(|(number, frame)| visitor(number, frame.clone()))
    }
}
