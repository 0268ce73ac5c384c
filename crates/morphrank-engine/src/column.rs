//! A relation that passed on the unmutated program, and how to run it against a mutant.
//!
//! A declared relation has one of these for each of its subjects. They merge when the run ends.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::Duration;

use morphrank_harness::protocol::{Order, Set, Task};
use morphrank_mutate::Switch;

use crate::cells::{Answer, Attempt, Binaries, Ending, Pace, Request, Worker};
use crate::suite::Test;
use crate::{Result, Settings};

// A cell's limits are a floor plus a multiple of the relation's unmutated run.
// With a larger multiple for fuel, a slow relation would meet the clock first, and run twice.
const FUEL: (u64, u64) = (100_000, 20);
const CPU: (Duration, u32) = (Duration::from_millis(500), 20);
const WALL: (Duration, u32) = (Duration::from_secs(2), 20);

pub(crate) struct Column {
    pub test: Test,
    pub seed: u64,
    pub unmutated: Attempt,
    pub unstable: bool,
    /// For a declared relation.
    pub cases: Option<Cases>,
    /// Why it was given up during the run.
    pub broken: OnceLock<String>,
    /// Its unmutated times in the optimised build, if mutants run there.
    pub optimised: Option<Pace>,
    /// Of all that its unmutated run depends on, if cells are kept.
    pub key: u64,
}

#[derive(Default)]
pub(crate) struct Cases {
    /// Those that the precondition accepts, and that pass on the unmutated program.
    pub usable: Set,
    pub by_site: HashMap<u32, Set>,
    /// One case can change what a later one does, so none is skipped and no process is shared.
    pub stateful: bool,
    /// The sites that drawing the cases reaches.
    pub drawing: Set,
    /// Those of them that run once, before any mutant is on.
    pub initialising: Set,
    /// On the unmutated program: how many inputs failed, and how many ran.
    pub false_alarms: (u32, u32),
}

impl Column {
    pub fn new(test: Test, seed: u64, unmutated: Attempt) -> Self {
        Self {
            test,
            seed,
            unmutated,
            unstable: false,
            cases: None,
            broken: OnceLock::new(),
            optimised: None,
            key: 0,
        }
    }

    pub fn request(&self, switch: Option<Switch>, settings: &Settings) -> Request {
        let Attempt {
            fuel, cpu, wall, ..
        } = self.unmutated;
        let Pace { cpu, wall } = switch.and(self.optimised).unwrap_or(Pace { cpu, wall });
        Request {
            switch,
            seed: self.seed,
            entropy: self.seed,
            sites: 0,
            fuel: switch.map(|_| FUEL.0 + FUEL.1 * fuel),
            cpu: settings.timeout.unwrap_or(CPU.0 + cpu * CPU.1),
            wall: settings.timeout.unwrap_or(WALL.0 + wall * WALL.1),
        }
    }

    /// For a declared relation: to do `task` on the cases that reach the request's mutant.
    pub fn order(&self, task: Task, request: &Request) -> Option<Order> {
        let (declared, cases) = self.test.declared.as_ref().zip(self.cases.as_ref())?;
        let reaching = request
            .switch
            .filter(|_| !cases.stateful)
            .and_then(|it| cases.by_site.get(&it.reach));
        Some(Order {
            fuel: request.fuel.unwrap_or(0),
            ..declared.order(task, reaching.unwrap_or(&cases.usable).clone())
        })
    }

    pub fn run(
        &self,
        worker: &mut Worker<'_>,
        binaries: &Binaries,
        request: &Request,
    ) -> Result<Answer> {
        match self.order(worker.task(), request) {
            Some(order) => worker.ask(binaries, &self.test, request, order),
            None => {
                let ending = worker.attempt(binaries, &self.test, request)?.ending;
                Ok(Answer {
                    ending,
                    case: None,
                    replies: Vec::new(),
                })
            }
        }
    }

    /// Gives it up if it fails unmutated.
    pub fn recheck(&self, worker: &mut Worker<'_>, binaries: &Binaries) -> Result<()> {
        if let Some(reason) = self.unmutated_failure(worker, binaries)? {
            self.broken.get_or_init(|| reason);
        }
        Ok(())
    }

    /// Runs it unmutated once more, and gives the reason if it fails.
    pub fn unmutated_failure(
        &self,
        worker: &mut Worker<'_>,
        binaries: &Binaries,
    ) -> Result<Option<String>> {
        let request = Request::unmutated(worker.shop.settings, self.seed);
        let ending = self.run(worker, binaries, &request)?.ending;
        Ok((ending != Ending::Passed).then(|| {
            format!(
                "stopped passing on the unmutated program during the run: {}",
                ending.describe()
            )
        }))
    }
}
