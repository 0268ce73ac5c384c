//! Holds a relation that passed on the unmutated program.
//!
//! A declared relation has one of these for each of its subjects. They merge when the run ends.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

use morphrank_mutate::Watched;

use crate::Result;
use crate::backend::{Attempt, Cases, Confinement, Relation, Request, Sharing, Times, Worker};
use crate::config::options::CellSettings;

pub(crate) struct Column {
    pub relation: Relation,
    pub seed: u64,
    pub unmutated: Attempt,
    pub needs: Needs,
    /// It reaches different code from run to run.
    pub unstable: bool,
    /// It reaches none of the few mutants that the user chose, so it runs at most once.
    pub is_idle: bool,
    /// Counts its kills that did not repeat.
    pub wavering_kills: AtomicU32,
    /// The cells that a quick try did not end burnt this much fuel beyond the original's.
    pub overrun_fuel: AtomicU64,
    /// They took this long to burn it.
    pub overrun_nanos: AtomicU64,
    /// Only a declared relation has any cases.
    pub cases: Cases,
    /// Says why the relation was given up during the run.
    pub broken: OnceLock<String>,
    /// It is set once an optimised build has been made for it.
    pub optimised: Option<Optimised>,
    /// This is a hash of everything that the unmutated run depends on. It is 0 when reuse is off.
    pub key: u64,
    /// A mutant can lead it to a shared resource that the original never touches.
    runs_serially: AtomicBool,
}

/// Holds what a relation needs to pass on the unmutated program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Needs {
    /// Switches make stack frames larger, so a deep relation needs more than a plain build gives.
    pub stack_shift: i32,
    pub confinement: Confinement,
}

impl Needs {
    pub fn applied_to(self, mut request: Request) -> Request {
        (request.limits.stack_shift, request.confinement) = (self.stack_shift, self.confinement);
        request
    }
}

/// Tells how a relation's cells run beside an optimised build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Optimised {
    /// They run in it, on small stacks. The original takes these times there.
    Within(Times),
    /// It cannot have small stacks, and a larger one would hide an overflow, so they stay unoptimised.
    LeftOut,
}

impl Column {
    pub fn new(relation: Relation, seed: u64, needs: Needs, unmutated: Attempt) -> Self {
        Self {
            relation,
            seed,
            runs_serially: AtomicBool::new(unmutated.sharing == Sharing::Everyone),
            unmutated,
            needs,
            unstable: false,
            is_idle: false,
            wavering_kills: AtomicU32::new(0),
            overrun_fuel: AtomicU64::new(0),
            overrun_nanos: AtomicU64::new(0),
            cases: Cases::default(),
            broken: OnceLock::new(),
            optimised: None,
            key: 0,
        }
    }

    /// Tells whether its cells may not repeat.
    pub fn is_unstable(&self) -> bool {
        self.unstable || self.wavering_kills.load(Relaxed) > 0
    }

    /// Gives the last checkpoint before the run first came to `site`, or `Some(None)` if it never
    /// did. It gives `None` if that may differ from run to run.
    pub fn arrival(&self, site: u32) -> Option<Option<u8>> {
        let trace = self.unmutated.trace.as_ref();
        trace
            .filter(|_| !self.shares_state())
            .map(|it| it.checkpoint(site))
    }

    /// Tells whether a mutant with this watch gives the original's values all through the relation.
    pub fn sees_no_difference(&self, watch: Option<&Watched>) -> bool {
        watch.is_some_and(|it| self.arrival(it.differs) == Some(None))
    }

    pub fn times(&self) -> Times {
        match self.optimised {
            Some(Optimised::Within(times)) => times,
            _ => self.unmutated.times,
        }
    }

    pub fn runs_optimised(&self) -> bool {
        matches!(self.optimised, Some(Optimised::Within(_)))
    }

    pub fn is_left_out(&self) -> bool {
        self.optimised == Some(Optimised::LeftOut)
    }

    pub fn runs_serially(&self) -> bool {
        self.runs_serially.load(Relaxed)
    }

    /// Tells whether a mutant may leave something behind that changes this relation's next run.
    pub fn shares_state(&self) -> bool {
        self.unmutated.sharing != Sharing::Nothing || self.runs_serially()
    }

    /// Gives the fuel of the whole unmutated run. A declared relation's is that of its costliest case.
    pub fn whole_fuel(&self) -> u64 {
        self.unmutated.fuel * u64::from(self.cases.count.max(1))
    }

    /// Asks for the original, as the baseline found that it must be run.
    pub fn unmutated_request(&self, settings: &CellSettings) -> Request {
        Request {
            is_unoptimised: self.is_left_out(),
            ..self
                .needs
                .applied_to(Request::unmutated(settings, self.seed))
        }
    }

    pub fn run(&self, worker: &mut dyn Worker, request: &Request) -> Result<Attempt> {
        let attempt = worker.run(self.relation.id, request)?;
        self.note_sharing(&attempt);
        Ok(attempt)
    }

    pub fn note_sharing(&self, attempt: &Attempt) {
        if attempt.sharing == Sharing::Everyone && !self.runs_serially.swap(true, Relaxed) {
            let label = self.relation.label();
            log::info!("{label} runs serially from now on: a mutant made it write or use a port");
        }
    }

    pub fn has_overrun(&self) -> bool {
        self.overrun_fuel.load(Relaxed) > 0
    }

    pub fn note_overrun(&self, attempt: &Attempt) {
        let fuel = attempt.fuel.saturating_sub(self.unmutated.fuel);
        let time = attempt.times.cpu.saturating_sub(self.unmutated.times.cpu);
        self.overrun_fuel.fetch_add(fuel, Relaxed);
        self.overrun_nanos
            .fetch_add(time.as_nanos() as u64, Relaxed);
    }

    /// Gives the relation up if it fails unmutated.
    pub fn recheck(&self, worker: &mut dyn Worker, settings: &CellSettings) -> Result<()> {
        if let Some(reason) = self.unmutated_failure(worker, settings)? {
            self.broken.get_or_init(|| reason);
        }
        Ok(())
    }

    /// Runs the relation unmutated once more, and gives the reason if it fails.
    pub fn unmutated_failure(
        &self,
        worker: &mut dyn Worker,
        settings: &CellSettings,
    ) -> Result<Option<String>> {
        let attempt = self.run(worker, &self.unmutated_request(settings))?;
        Ok((!attempt.passed()).then(|| {
            format!(
                "stopped passing on the unmutated program during the run: {}",
                attempt.describe()
            )
        }))
    }
}
