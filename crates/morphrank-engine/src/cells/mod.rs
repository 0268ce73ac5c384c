//! Runs cells: one relation against one mutant, in a process of its own.

mod ending;
mod environment;
mod exchange;
mod worker;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use morphrank_mutate::Switch;
use rayon::prelude::*;

pub(crate) use ending::Ending;
pub(crate) use exchange::Answer;
pub(crate) use worker::Worker;

use crate::cargo::TestBinary;
use crate::error::IoContext;
use crate::scratch::{Guard, Scratch};
use crate::{Program, Result, Settings};

const LONGEST_UNMUTATED_RUN: Duration = Duration::from_secs(120);

/// The test binaries of one build, and how to run them.
pub(crate) struct Binaries {
    pub all: Vec<TestBinary>,
    /// They hold switches, whose stack frames are larger.
    pub are_switched: bool,
    /// Start a new process for each cell, as `cargo test` would, in place of a fork.
    pub start_afresh: bool,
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

/// What all workers share.
pub(crate) struct Workshop<'a> {
    pub program: &'a Program,
    pub settings: &'a Settings,
    pub scratch: &'a Scratch,
    pub guard: Guard,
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
        let on_own_worker = |item: &'i I| {
            work(
                &mut self.worker(rayon::current_thread_index().unwrap_or(0)),
                item,
            )
        };
        self.threads.install(|| {
            items
                .par_iter()
                .with_max_len(1)
                .map(on_own_worker)
                .collect()
        })
    }

    pub fn worker(&self, number: usize) -> MutexGuard<'_, Worker<'a>> {
        self.workers[number]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
