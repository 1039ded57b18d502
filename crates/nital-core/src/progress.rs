/// How a long computation speaks to whoever runs it. The libraries never print.
pub trait Progress: Sync {
    /// A stage of `total` steps begins, and ends the previous one. Zero means an unknown length.
    fn stage(&self, name: &str, total: u64);
    fn advance(&self, steps: u64);
    fn note(&self, message: &str);
    fn warn(&self, message: &str);

    /// Fails once the user has asked to stop. Long loops call it now and then.
    fn check(&self) -> crate::Result<()> {
        Ok(())
    }
}

/// Discards everything.
pub struct Silent;

impl Progress for Silent {
    fn stage(&self, _: &str, _: u64) {}
    fn advance(&self, _: u64) {}
    fn note(&self, _: &str) {}
    fn warn(&self, _: &str) {}
}
