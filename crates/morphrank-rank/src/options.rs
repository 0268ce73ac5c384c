//! The settings of a ranking or an experiment.

use serde::Serialize;

use crate::{SplitPlan, Strategy};

pub const DEFAULT_SEED: u64 = 0;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Options {
    pub strategy: Strategy,
    pub seed: u64,
    pub split: SplitPlan,
    /// The kinds of weak mutant that are removed first.
    pub filters: Vec<Filter>,
    /// Seconds into which a selection of relations must fit.
    #[serde(skip)]
    pub budget: Option<f64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            strategy: Strategy::default(),
            seed: DEFAULT_SEED,
            split: SplitPlan::default(),
            filters: vec![Filter::Unkilled],
            budget: None,
        }
    }
}

/// A reading of "weak mutant".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    /// Killed by no relation.
    Unkilled,
    /// Killed by every relation that reaches it; by every relation, where reach is not recorded.
    Trivial,
    /// Killed by panics, crashes, hangs or memory alone.
    CrashOnly,
}
