//! Exit codes, and which failure gets which.

use std::fmt;

use morphrank_engine::Error as EngineError;

pub const BAD_INPUT: u8 = 1;
pub const GATE_FAILED: u8 = 2;
pub const UNUSABLE_PROGRAM: u8 = 4;
pub const BUG: u8 = 70;
const INTERRUPTED: u8 = 130;

/// A failure that has an exit code of its own.
#[derive(Debug)]
pub struct Failure(pub u8, pub String);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.1)
    }
}

impl std::error::Error for Failure {}

pub fn code_for(error: &anyhow::Error) -> u8 {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Failure(code, _)), _) => *code,
        (_, Some(EngineError::DoesNotBuild { .. } | EngineError::NoUsableRelation(_))) => {
            UNUSABLE_PROGRAM
        }
        (_, Some(EngineError::Interrupted)) => INTERRUPTED,
        (_, Some(EngineError::Bug(_))) => BUG,
        _ => BAD_INPUT,
    }
}
