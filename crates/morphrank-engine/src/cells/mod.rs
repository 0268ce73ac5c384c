//! Runs cells: one relation against one mutant, in a process of its own.

mod ending;
mod environment;
mod exchange;
mod resources;
mod starting;
mod worker;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use morphrank_mutate::Switch;

pub(crate) use ending::Ending;
pub(crate) use exchange::Answer;
pub(crate) use worker::Worker;

use crate::cargo::TestBinary;
use crate::error::IoContext;
use crate::scratch::{Guard, Scratch};
use crate::{Error, Program, Result, Settings};

const LONGEST_UNMUTATED_RUN: Duration = Duration::from_secs(120);

/// The test binaries of one build, and how to run them.
pub(crate) struct Binaries {
    pub all: Vec<TestBinary>,
    /// They hold switches, whose stack frames are larger.
    pub are_switched: bool,
    /// Start a new process for each cell, as `cargo test` would, in place of a fork.
    pub start_afresh: bool,
}

impl Binaries {
    pub fn plain(all: Vec<TestBinary>) -> Self {
        Self {
            all,
            are_switched: false,
            start_afresh: false,
        }
    }
}

/// What to run a test under.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub switch: Option<Switch>,
    /// From which proptest and declared relations draw their inputs.
    pub seed: u64,
    pub entropy: u64,
    /// Record which of this many sites are reached.
    pub sites: usize,
    pub fuel: Option<u64>,
    pub cpu: Duration,
    pub wall: Duration,
}

impl Request {
    pub fn unmutated(settings: &Settings, seed: u64) -> Self {
        let limit = settings.timeout.unwrap_or(LONGEST_UNMUTATED_RUN);
        Self {
            switch: None,
            seed,
            entropy: seed,
            sites: 0,
            fuel: None,
            cpu: limit,
            wall: limit,
        }
    }
}

/// How one run of a test went.
#[derive(Debug)]
pub(crate) struct Attempt {
    pub ending: Ending,
    /// The case of a declared relation that ran last.
    pub case: Option<u32>,
    pub fuel: u64,
    pub cpu: Duration,
    pub wall: Duration,
    pub reach: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pace {
    pub cpu: Duration,
    pub wall: Duration,
}

/// What all workers share.
pub(crate) struct Workshop<'a> {
    pub program: &'a Program,
    pub settings: &'a Settings,
    pub scratch: &'a Scratch,
    pub guard: Guard,
    /// Held from a cell that needs solitude until its unmutated rerun has ended.
    pub solitary_turn: Mutex<()>,
}

impl<'a> Workshop<'a> {
    pub fn new(program: &'a Program, settings: &'a Settings, scratch: &'a Scratch) -> Result<Self> {
        Ok(Self {
            program,
            settings,
            scratch,
            guard: Guard::new(scratch)?,
            solitary_turn: Mutex::new(()),
        })
    }
}

pub(crate) struct Pool<'a> {
    pub shop: &'a Workshop<'a>,
    threads: rayon::ThreadPool,
    workers: Vec<Mutex<Worker<'a>>>,
}

impl<'a> Pool<'a> {
    pub fn new(shop: &'a Workshop<'a>) -> Result<Self> {
        let jobs = shop.settings.jobs;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
        let workers = (0..jobs).map(|number| Worker::new(shop, number).map(Mutex::new));
        Ok(Self {
            shop,
            threads: threads
                .map_err(std::io::Error::other)
                .cannot("start the workers")?,
            workers: workers.collect::<Result<_>>()?,
        })
    }

    /// Gets ready for the binaries of a new build.
    pub fn adopt_build(&self) -> Result<()> {
        (0..self.workers.len()).for_each(|number| self.worker(number).stop_servers());
        self.shop.guard.remember()
    }

    pub fn map<'i, I: Sync, T: Send>(
        &self,
        items: &'i [I],
        work: impl Fn(&mut Worker<'a>, &'i I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        // Items start in their order, which a time limit and a budget rely on.
        let next = AtomicUsize::new(0);
        let shares = self.threads.broadcast(|thread| {
            let (mut worker, mut done) = (self.worker(thread.index()), Vec::new());
            loop {
                let at = next.fetch_add(1, Relaxed);
                let Some(item) = items.get(at) else {
                    return Ok(done);
                };
                let stop_all = |_: &Error| next.store(items.len(), Relaxed);
                done.push((at, work(&mut worker, item).inspect_err(stop_all)?));
            }
        });
        let shares: Vec<Vec<(usize, T)>> = shares.into_iter().collect::<Result<_>>()?;
        let mut done: Vec<(usize, T)> = shares.into_iter().flatten().collect();
        done.sort_by_key(|(at, _)| *at);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }

    pub fn worker(&self, number: usize) -> MutexGuard<'_, Worker<'a>> {
        self.workers[number]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
