//! The time of each frame. A file often has only step numbers, and nital does not guess a timestep.

use nital_core::Frame;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeUnit {
    Ps,
    Step,
    #[default]
    Frame,
}

impl TimeUnit {
    pub fn name(self) -> &'static str {
        ["ps", "step", "frame"][self as usize]
    }
}

/// Frames are known by their place among those that it has had.
pub struct Clock {
    timestep: Option<f64>,
    pub unit: TimeUnit,
    numbers: Vec<usize>,
    times: Vec<Option<f64>>,
}

/// LAMMPS's `time`, which is in ps once it is read. GPUMD's `Time` is in fs, so the case matters.
fn own_time(frame: &Frame) -> Option<f64> {
    let (_, text) = frame.info.iter().find(|(key, _)| key == "time" && !frame.is_reduced())?;
    text.trim().parse().ok().filter(|time: &f64| time.is_finite())
}

impl Clock {
    pub fn new(timestep: Option<f64>) -> Clock {
        Clock { timestep, unit: TimeUnit::Frame, numbers: Vec::new(), times: Vec::new() }
    }

    pub fn tick(&mut self, number: usize, frame: &Frame) {
        let step = frame.timestep.map(|step| step as f64);
        if self.numbers.is_empty() {
            self.unit = match (self.timestep.or(own_time(frame)), step) {
                (Some(_), _) => TimeUnit::Ps,
                (None, Some(_)) => TimeUnit::Step,
                (None, None) => TimeUnit::Frame,
            };
        }
        self.numbers.push(number);
        self.times.push(match self.timestep {
            Some(timestep) => Some((step.unwrap_or(number as f64) * timestep * 1e9).round() / 1e9),
            None if self.unit == TimeUnit::Ps => own_time(frame),
            None => step,
        });
        // Snapshots that were minimised one by one all have the same step.
        if self.numbers.len() == 2 && self.interval().is_none() {
            self.unit = TimeUnit::Frame;
        }
    }

    /// The place of the latest frame.
    pub fn now(&self) -> usize {
        self.numbers.len() - 1
    }

    pub fn number(&self, place: usize) -> usize {
        self.numbers[place]
    }

    pub fn time(&self, place: usize) -> Option<f64> {
        if self.unit == TimeUnit::Frame {
            Some(self.numbers[place] as f64)
        } else {
            self.times[place]
        }
    }

    /// The time since the frame before. `None` where the time does not rise, as after a restart.
    pub fn interval(&self) -> Option<f64> {
        let interval = self.time(self.now())? - self.time(self.now().checked_sub(1)?)?;
        (interval > 0.0).then_some(interval)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(timestep: Option<f64>, steps: &[i64]) -> (TimeUnit, Option<f64>) {
        let mut clock = Clock::new(timestep);
        for (number, &step) in steps.iter().enumerate() {
            clock.tick(number, &Frame { timestep: Some(step), ..Frame::default() });
        }
        (clock.unit, clock.interval())
    }

    #[test]
    fn a_time_is_in_ps_only_if_that_is_known() {
        assert_eq!(after(Some(0.002), &[0, 500]), (TimeUnit::Ps, Some(1.0)));
        assert_eq!(after(None, &[0, 500]), (TimeUnit::Step, Some(500.0)));
        assert_eq!(after(None, &[0, 0, 0]), (TimeUnit::Frame, Some(1.0)));
        assert_eq!(after(None, &[0, 500, 0]), (TimeUnit::Step, None));
    }
}
