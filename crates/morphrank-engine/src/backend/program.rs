//! Holds the types in which a backend tells of its mutants and relations.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use morphrank_matrix::{Mutant, TestOrigin};
use morphrank_mutate::Watched;

use super::attempt::Attempt;
use super::inputs::Input;
use crate::config::decisions::Decision;
use crate::config::options::BuildSettings;

/// Describes a program before anything is built.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Description {
    pub name: String,
    /// The mutants are in source order.
    pub mutants: Vec<Mutant>,
    /// Holds the unmutated text of each file that has a mutant, by [`Mutant::file`].
    pub sources: BTreeMap<String, String>,
    pub warnings: Vec<String>,
    /// The unmutated runs report the sites that they reach.
    pub records_reach: bool,
    /// The user has chosen only some of the mutants, so most relations may reach none.
    pub is_narrowed: bool,
    /// A relation gets the same random numbers on every run. Otherwise each kill is confirmed.
    pub fixes_randomness: bool,
    pub decisions: Vec<Decision>,
    pub settings: BuildSettings,
    /// This follows the words that call a relation flaky.
    pub advice_on_flakiness: &'static str,
}

impl Description {
    /// Gives the reason to exclude a relation that passes at times, and had this `failure`.
    pub(crate) fn flaky(&self, failure: &Attempt) -> String {
        let (advice, failure) = (self.advice_on_flakiness, failure.describe());
        format!("is flaky on the unmutated program{advice}: {failure}")
    }
}

/// Tells what the shared build came to.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Built {
    /// There is one for each mutant.
    pub placements: Vec<Placement>,
    /// These mutants can matter only to the relations that reach this entry of a function.
    pub entries: HashMap<usize, u32>,
    /// The relations that reach these sites are likeliest to kill these mutants, so they run first, site by site.
    pub leads: HashMap<usize, Vec<u32>>,
    /// These switched mutants are turned on at this site, which comes before the one that they are placed at.
    pub switched_early: HashMap<usize, u32>,
    /// The unmutated run tells whether these switched mutants would ever give another value.
    pub watches: HashMap<usize, Watched>,
    /// These inputs are known only now, as the versions of the dependencies are.
    pub inputs: Vec<Input>,
    /// These are added to the settings in the run's record. Each must also be among the inputs.
    pub settings: BTreeMap<String, String>,
    pub warnings: Vec<String>,
    pub compiler: String,
    /// An optimised build takes about as long as burning this much fuel in the shared one. It is set
    /// if the shared build differs from the plain one.
    pub optimising_cost: Option<u64>,
    /// The shared build has probes, so a relation may fail in it and pass in a plain one.
    pub has_probes: bool,
    /// The build ran some of the program's code, so a mutant can matter though no relation calls it.
    pub ran_program: bool,
    /// Cells write in this folder. No row is kept while its disk is full.
    pub scratch: Option<PathBuf>,
}

impl Built {
    /// Gives the site that a relation must reach to run against a mutant with this placement.
    pub(crate) fn site_of(&self, mutant: usize, placement: &Placement) -> Option<u32> {
        match placement {
            Placement::Switched { site } => Some(*site),
            _ => self.entries.get(&mutant).copied(),
        }
    }

    /// Lists the mutants that relations run against.
    pub(crate) fn running(&self) -> impl Iterator<Item = (usize, &Placement)> {
        self.placements.iter().enumerate().filter(|it| it.1.runs())
    }
}

/// Says where a mutant can run, or why it need not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// It is in the shared build. Only the relations that reach `site` run against it.
    Switched { site: u32 },
    /// Any worker can [load](super::Worker::load) it. Every relation runs against it.
    InWorker,
    /// It needs a [build of its own](super::Backend::build_alone), for which all workers wait.
    /// Every relation runs against it, unless it is among [`Built::entries`]. The reason completes
    /// "built alone, because".
    Alone(String),
    /// The compiler rejects it, in these words.
    Rejected(String),
    /// The build leaves its code out.
    NotBuilt,
    /// It belongs to the program, but no relation needs its code to be built.
    Unneeded,
    /// It lies in a constant, and leaves its value as it was.
    SameValue,
    /// It has the text of the original.
    SameText,
}

impl Placement {
    pub(crate) fn runs(&self) -> bool {
        matches!(
            self,
            Self::Switched { .. } | Self::InWorker | Self::Alone(_)
        )
    }
}

/// Relations with one name make one column, as a declared relation on several subjects does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Relation {
    /// The backend's workers know the relation by this number.
    pub id: usize,
    pub name: String,
    pub kind: RelationKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelationKind {
    /// It is one of the program's own tests.
    Test(TestOrigin),
    /// It is declared at this line of the config or of a test, and runs many cases of a subject.
    Declared {
        subject: String,
        line: usize,
        /// It is set if the relation goes by the name of its test.
        test: Option<TestOrigin>,
    },
    /// It passes or fails as a whole, and has no place in a test suite.
    Command,
}

impl Relation {
    pub fn new(id: usize, name: String, kind: RelationKind) -> Self {
        Self { id, name, kind }
    }

    pub fn subject(&self) -> Option<&str> {
        match &self.kind {
            RelationKind::Declared { subject, .. } => Some(subject),
            RelationKind::Test(_) | RelationKind::Command => None,
        }
    }

    /// Gives its name, and its subject's.
    pub fn label(&self) -> String {
        match &self.kind {
            RelationKind::Declared {
                subject,
                test: None,
                ..
            } => format!("{} on {subject}", self.name),
            _ => self.name.clone(),
        }
    }
}

/// Holds relations that an optimised build can leave as they are, such as those of one test binary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OptimisingPart {
    pub name: String,
    pub relations: Vec<usize>,
    /// This much of [`Built::optimising_cost`] is for these relations alone.
    pub cost: u64,
}
