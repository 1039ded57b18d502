//! The tracks that are open, and how each has moved.

use std::collections::BTreeMap;

use nital_core::Vector;

use super::PATIENCE;
use super::clock::Clock;
use super::records::Track;
use crate::microstructure::rounded;

#[derive(Default)]
pub struct Life {
    /// What is known without the clock.
    pub row: Track,
    /// The places of its first and latest frame.
    pub first: usize,
    pub latest: usize,
    /// The net displacement, in the time for which it was followed.
    pub displacement: Vector,
    pub duration: f64,
    /// The net vector area that a line has swept.
    pub area: Option<Vector>,
    /// The part of that from one frame to the next, and the line's width integrated over that time.
    pub timed_area: Vector,
    pub width_time: f64,
}

pub struct Register {
    pub clock: Clock,
    open: BTreeMap<usize, Life>,
    count: usize,
}

/// To six digits, since a velocity in Å per step is small.
pub fn significant(value: f64) -> f64 {
    if value.abs() < 1e-30 { 0.0 } else { rounded(value, 5 - value.abs().log10().floor() as i32) }
}

impl Life {
    fn into_row(self, clock: &Clock) -> Track {
        let death = Some(self.latest + 1).filter(|&place| place <= clock.now());
        let velocity = (self.duration > 0.0).then(|| self.displacement / self.duration);
        // A loop that grows has no displacement, and a prismatic one that glides sweeps no net area.
        let spreading =
            if self.width_time > 0.0 { self.timed_area.norm() / self.width_time } else { 0.0 };
        let [vx, vy, vz] =
            [0, 1, 2].map(|axis| velocity.map(|velocity| significant(velocity[axis])));
        Track {
            birth: clock.number(self.first),
            death: death.map(|place| clock.number(place)),
            birth_time: clock.time(self.first),
            death_time: death.and_then(|place| clock.time(place)),
            length: self.row.length.map(|length| rounded(length, 3)),
            swept_area: self.area.map(|area| rounded(area.norm(), 1)),
            velocity: velocity.map(|velocity| significant(velocity.norm().max(spreading))),
            vx,
            vy,
            vz,
            time_unit: clock.unit,
            ..self.row
        }
    }
}

impl Register {
    pub fn new(clock: Clock) -> Register {
        Register { clock, open: BTreeMap::new(), count: 0 }
    }

    /// Notes that a track is in the latest frame. Without one, it opens a new one of this kind.
    pub fn see(&mut self, track: Option<usize>, kind: &str) -> &mut Life {
        let now = self.clock.now();
        self.count += usize::from(track.is_none());
        let track = track.unwrap_or(self.count);
        let new =
            || Life { row: Track { track, ..Track::default() }, first: now, ..Life::default() };
        let life = self.open.entry(track).or_insert_with(new);
        if life.row.frames == 0 || life.latest < now {
            life.row.frames += 1;
            life.latest = now;
            kind.clone_into(&mut life.row.kind);
        }
        life
    }

    pub fn life(&mut self, track: usize) -> Option<&mut Life> {
        self.open.get_mut(&track)
    }

    /// How many of the latest frames have lacked a track. `None` once it is closed.
    pub fn absence(&self, track: usize) -> Option<usize> {
        self.open.get(&track).map(|life| self.clock.now() - life.latest)
    }

    /// Closes the tracks that have been missing for too long, or at the last frame all.
    pub fn close(&mut self, is_last: bool) -> Vec<Track> {
        let clock = &self.clock;
        let has_ended = |life: &&Life| is_last || clock.now() - life.latest > PATIENCE;
        let ended: Vec<usize> =
            self.open.values().filter(has_ended).map(|life| life.row.track).collect();
        ended
            .iter()
            .filter_map(|track| self.open.remove(track))
            .map(|life| life.into_row(clock))
            .collect()
    }
}
