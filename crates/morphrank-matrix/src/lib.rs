//! Kill matrices: their types, the SQLite store, import and export.

mod run;

pub use run::{
    Cause, Cell, Excluded, Mutant, Outcome, Relation, Row, Run, RunInfo, Status, TestOrigin,
};
