//! The campaign runner: many independent units of one kind of work.
//!
//! A unit draws its random numbers from its own stream, so its result does not depend on where
//! or when it runs. That gives threads, resuming and remote workers from one mechanism.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Progress, Result, ensure, invalid};

/// What all units of a campaign share.
pub trait Work: Serialize + DeserializeOwned + Sync {
    /// Tells a remote worker what to rebuild.
    const KIND: &'static str;
    type Unit: Serialize + DeserializeOwned + Sync;
    type Output: Serialize + DeserializeOwned + Send;

    /// A long unit should ask `progress` now and then whether to stop.
    fn run(&self, unit: &Self::Unit, progress: &dyn Progress) -> Result<Self::Output>;
}

/// Where results outlast the process, as JSON.
pub trait Store: Sync {
    fn load(&self, name: &str) -> Result<Option<String>>;
    fn save(&self, name: &str, json: &str) -> Result<()>;
}

/// Workers elsewhere. Each is to make a [`job`] of the work, by its kind.
pub trait Remote: Sync {
    /// Calls `done(index, result)` once for each unit, in any order, and asks `progress` now and
    /// then whether to stop.
    fn run(
        &self,
        kind: &str,
        work: String,
        units: Vec<String>,
        progress: &dyn Progress,
        done: &(dyn Fn(usize, String) -> Result<()> + Sync),
    ) -> Result<()>;
}

/// From an encoded unit to its encoded result. A unit's failure is a result like any other.
pub type Job = Box<dyn Fn(&str, &dyn Progress) -> Result<String> + Send + Sync>;

/// How a job runs. None of this changes its result.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub progress: &'a dyn Progress,
    pub store: Option<&'a dyn Store>,
    pub remote: Option<&'a dyn Remote>,
}

fn encode(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| invalid!("{error}"))
}

fn decode<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json)
        .map_err(|error| invalid!("a saved or remote result is damaged: {error}"))
}

/// The encoded work, ready for a remote worker.
pub fn job<W: Work + Send + 'static>(work: &str) -> Result<Job> {
    let work: W = decode(work)?;
    Ok(Box::new(move |unit, progress| {
        encode(&work.run(&decode(unit)?, progress).map_err(|error| error.marked_message()))
    }))
}

/// A runner that is silent, stores nothing, and uses this machine's threads.
impl Default for Runner<'_> {
    fn default() -> Self {
        Runner { progress: &crate::Silent, store: None, remote: None }
    }
}

impl<'a> Runner<'a> {
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let json = self.store.map(|store| store.load(name)).transpose()?.flatten();
        json.map(|json| decode(&json).map_err(|error| error.within(name))).transpose()
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.store.map_or(Ok(()), |store| store.save(name, &encode(value)?))
    }

    /// The result of each unit, or why it failed. A unit for which `name` gives a name is saved
    /// when it succeeds, and is not run again. Each unit advances the progress by one.
    pub fn map<W: Work>(
        &self,
        work: &W,
        units: &[W::Unit],
        name: impl Fn(&W::Unit) -> Option<String> + Sync,
    ) -> Result<Vec<Result<W::Output, String>>> {
        let saved =
            |unit| Ok(name(unit).map(|name| self.load(&name)).transpose()?.flatten().map(Ok));
        let results: Vec<Option<Result<W::Output, String>>> =
            units.iter().map(saved).collect::<Result<_>>()?;
        let pending: Vec<usize> =
            (0..units.len()).filter(|&index| results[index].is_none()).collect();
        self.progress.advance((units.len() - pending.len()) as u64);
        let results = Mutex::new(results);
        let finish = |place: usize, result: Result<W::Output, String>| {
            if let (Ok(output), Some(name)) = (&result, name(&units[pending[place]])) {
                self.save(&name, output)?;
            }
            results.lock().expect("no unit panics with the lock held")[pending[place]] =
                Some(result);
            self.progress.advance(1);
            Ok(())
        };
        match self.remote {
            _ if pending.is_empty() => {}
            Some(remote) => {
                let encoded =
                    pending.iter().map(|&index| encode(&units[index])).collect::<Result<_>>()?;
                remote.run(W::KIND, encode(work)?, encoded, self.progress, &|place, result| {
                    finish(place, decode(&result)?)
                })?;
            }
            None => in_threads(pending.len(), |place| {
                let result = work.run(&units[pending[place]], self.progress);
                // A unit that gave up because of an interrupt has not failed.
                result.as_ref().map_or_else(|_| self.progress.check(), |_| Ok(()))?;
                finish(place, result.map_err(|error| error.marked_message()))
            })?,
        }
        let results = results.into_inner().expect("no unit panics with the lock held");
        results
            .into_iter()
            .map(|result| result.ok_or_else(|| invalid!("a worker returned no result")))
            .collect()
    }
}

/// Runs `count` jobs in order on the current pool's threads. Each worker has a pool of its own,
/// so that a job which waits inside a parallel loop never picks up another whole job.
fn in_threads(count: usize, job: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    let (threads, next) = (rayon::current_num_threads(), AtomicUsize::new(0));
    let workers = threads.min(count);
    let work = || {
        let mut jobs = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&place| place < count);
        crate::with_threads(threads / workers, || jobs.try_for_each(&job))
            .inspect_err(|_| next.store(count, Ordering::Relaxed))
    };
    std::thread::scope(|scope| {
        let handles: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        handles.into_iter().try_for_each(|handle| {
            let outcome = handle.join();
            ensure!(outcome.is_ok(), "a worker stopped unexpectedly");
            outcome.unwrap_or(Ok(()))
        })
    })
}
