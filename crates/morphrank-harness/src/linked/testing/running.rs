//! Decides what a finished subject does: run its relations, describe them, or obey the engine.

use std::env;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::environment::variable;
use super::plain::{self, Parts};
use crate::alarms::{most_alarms, SPARES_PER_ALARM};
use crate::linked::compare::OWN_TOLERANCE;
use crate::linked::tally::Listen;
use crate::linked::{attached, serving};
use crate::protocol::listing::{
    Heading, Listing, CASES_VARIABLE, LIST, MOST_CASES, SUBJECT_VARIABLE,
};
use crate::protocol::{FOLDER_VARIABLE, REPLIES_FILE};

/// This is a subject without its types.
pub(super) struct Ready {
    pub name: String,
    pub pinned: u32,
    pub cases: Option<u32>,
    pub tolerance: Option<(f64, f64)>,
    pub headings: Vec<Heading>,
    /// It is given the number of inputs to draw.
    pub finish: Box<dyn FnOnce(u32, Listen) -> Parts>,
}

pub(super) fn run(ready: Ready) {
    /// The engine runs one test in a process, so this counts that test's subjects.
    static SUBJECTS: AtomicUsize = AtomicUsize::new(0);

    let cases = ready.cases.map_or(0, |own| {
        let given = variable(CASES_VARIABLE, "from 1 to 1,000,000", |it| {
            (1..=MOST_CASES).contains(it)
        });
        given.unwrap_or(own)
    });
    let mut listing = Listing {
        name: ready.name,
        pinned: ready.pinned,
        cases,
        relations: ready.headings,
    };
    for heading in &mut listing.relations {
        let alarms = heading.false_alarms.map(|rate| most_alarms(cases, rate));
        heading.spares = SPARES_PER_ALARM * alarms.unwrap_or(0);
    }
    let outer_tolerance = OWN_TOLERANCE.with(|it| it.replace(ready.tolerance));
    let number = SUBJECTS.fetch_add(1, Relaxed).to_string();
    let mut failures = Vec::new();
    match attached::runtime().zip(env::var(SUBJECT_VARIABLE).ok()) {
        None => failures = plain::run(&listing, (ready.finish)(cases, |_| {})),
        Some((runtime, wanted)) if wanted == number => {
            let spares = listing.relations.iter().map(|it| it.spares).max();
            let (inputs, relations) = (ready.finish)(cases + spares.unwrap_or(0), runtime.listen);
            serving::serve(runtime, &*inputs, relations);
        }
        Some((runtime, wanted)) if wanted == LIST => {
            describe(&listing);
            // Whatever the test reaches from here on lies outside its subjects.
            drop(ready.finish);
            (runtime.take_reach)(&mut |_| {});
        }
        Some(_) => {}
    }
    OWN_TOLERANCE.with(|it| it.set(outer_tolerance));
    if !failures.is_empty() {
        // A panic would print a line of this library as the place of the failure.
        let report = failures.join("\n");
        eprintln!("{report}");
        std::panic::resume_unwind(Box::new(report));
    }
}

fn describe(listing: &Listing) {
    let folder = PathBuf::from(env::var_os(FOLDER_VARIABLE).unwrap_or_default());
    let replies = OpenOptions::new()
        .create(true)
        .append(true)
        .open(folder.join(REPLIES_FILE));
    replies
        .and_then(|mut it| it.write_all(listing.encode().as_bytes()))
        .expect("the scratch folder has room");
}
