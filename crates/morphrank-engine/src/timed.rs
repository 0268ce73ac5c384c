//! Times the phases of a run.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use crate::Progress;

/// Passes progress on, and notes when each phase began.
pub(crate) struct Timed<'a> {
    progress: &'a dyn Progress,
    starts: Mutex<Vec<(String, Instant)>>,
}

impl<'a> Timed<'a> {
    pub fn new(progress: &'a dyn Progress) -> Self {
        let starts = Mutex::default();
        Self { progress, starts }
    }

    pub fn durations(&self) -> Vec<(String, f64)> {
        let starts = self.starts.lock().unwrap_or_else(PoisonError::into_inner);
        let ends = starts
            .iter()
            .skip(1)
            .map(|(_, start)| *start)
            .chain([Instant::now()]);
        let duration = |((name, start), end): (&(String, Instant), Instant)| {
            (name.clone(), (end - *start).as_secs_f64())
        };
        starts.iter().zip(ends).map(duration).collect()
    }
}

impl Progress for Timed<'_> {
    fn phase(&self, name: &str, steps: Option<usize>) {
        self.starts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push((name.to_owned(), Instant::now()));
        self.progress.phase(name, steps);
    }

    fn step(&self) {
        self.progress.step();
    }
}
