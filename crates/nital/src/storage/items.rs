//! Files that are held in memory.

use std::sync::Arc;

use indexmap::IndexMap;
use nital_core::Frame;

#[derive(Clone)]
pub enum Item {
    Bytes(Vec<u8>),
    /// The name says which format they are to have.
    Frames(Vec<Arc<Frame>>),
}

/// By name, in the order in which they were begun.
#[derive(Clone, Default)]
pub struct Items(pub IndexMap<String, Item>);

impl Items {
    pub fn append_bytes(&mut self, name: &str, more: &[u8]) {
        let item = self.0.entry(name.to_owned()).or_insert(Item::Bytes(Vec::new()));
        if let Item::Bytes(bytes) = item {
            bytes.extend_from_slice(more);
        }
    }

    pub fn append_frame(&mut self, name: &str, frame: Arc<Frame>) {
        let item = self.0.entry(name.to_owned()).or_insert(Item::Frames(Vec::new()));
        if let Item::Frames(frames) = item {
            frames.push(frame);
        }
    }

    pub fn bytes(&self, name: &str) -> Option<&[u8]> {
        match self.0.get(name)? {
            Item::Bytes(bytes) => Some(bytes),
            Item::Frames(_) => None,
        }
    }

    pub fn frames(&self, name: &str) -> Option<&[Arc<Frame>]> {
        match self.0.get(name)? {
            Item::Frames(frames) => Some(frames),
            Item::Bytes(_) => None,
        }
    }
}
