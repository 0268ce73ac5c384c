//! Gives the limits of a cell. Each is a floor plus a multiple of the relation's unmutated run.

use std::time::Duration;

use morphrank_runtime::FUEL_PARTS;

use super::column::Column;
use crate::backend::{Limits, Request};
use crate::config::options::CellSettings;

/// Raise this whenever the verdict rule or these limits make something else of an ending. It is part
/// of the reuse key, so no cell that older rules decided is reused.
pub(super) const RULES_VERSION: u32 = 4;

/// This is F of the manual: about what a plain debug build does in 0.2 s.
pub(super) const FUEL_FLOOR: u64 = 40_000_000;
/// A first, cheap try sorts out the cells that need no more than this.
const QUICK_FUEL_FLOOR: u64 = 100_000;
const PROOF_FUEL_FLOOR: u64 = 5_000;
const CPU_FLOOR: Duration = Duration::from_millis(500);
const WALL_FLOOR: Duration = Duration::from_secs(2);
const MULTIPLE: u32 = 20;
/// What a cell burns before it is postponed is burnt again later, so that try gets a small multiple.
const SORTING_MULTIPLE: u64 = 4;
/// A mutant whose only kills are unproved hangs gets this many times the floor of fuel, and
/// [`TIME_PATIENCE`] times the time.
pub(super) const FUEL_PATIENCE: u64 = 10;
pub(super) const TIME_PATIENCE: u32 = 4;
/// An optimised stack frame is taken to be no less than two to this power times a plain one.
pub(super) const SMALL_STACK_SHIFT: i32 = -4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effort {
    /// It is a shorter `Quick`, for a column whose overruns need no more timing.
    Sorting,
    Quick,
    Full,
    Patient,
}

impl Effort {
    /// Gives the try of a cell that can wait for an optimised build.
    pub fn before_waiting(column: &Column) -> Self {
        match column.has_overrun() || column.optimised.is_some() {
            true => Self::Sorting,
            false => Self::Quick,
        }
    }

    /// Tells whether running out of fuel decides nothing.
    pub fn is_a_try(self) -> bool {
        matches!(self, Self::Sorting | Self::Quick)
    }
}

/// Says in what kind of build a cell runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Counting {
    /// It counts no fuel, so only the clock can end a hang.
    Plain,
    /// It is a mutant's own, and may count fuel.
    Alone,
    /// It counts fuel, has frames of other sizes, and may be optimised.
    Switched,
}

pub(super) fn request(
    column: &Column,
    mutant: usize,
    counting: Counting,
    effort: Effort,
    settings: &CellSettings,
) -> Request {
    let mut request = column.unmutated_request(settings);
    request.mutant = Some(mutant);
    let times = if counting == Counting::Switched {
        column.times()
    } else {
        column.unmutated.times
    };
    let (floor, patience) = match effort {
        _ if settings.guesses_hangs => (QUICK_FUEL_FLOOR, 1),
        Effort::Sorting | Effort::Quick | Effort::Full => (FUEL_FLOOR, 1),
        Effort::Patient => (FUEL_FLOOR * FUEL_PATIENCE, TIME_PATIENCE),
    };
    let time = |floor, usual: Duration| {
        (settings.timeout).unwrap_or((floor + usual * MULTIPLE) * patience)
    };
    let clock = Limits::of_time(time(CPU_FLOOR, times.cpu), time(WALL_FLOOR, times.wall));
    let whole = settings.timeout.is_none().then(|| fuel(column, floor));
    request.limits = match counting {
        Counting::Plain => clock,
        Counting::Alone | Counting::Switched => Limits {
            fuel: match effort {
                Effort::Sorting => Some(QUICK_FUEL_FLOOR + column.whole_fuel() * SORTING_MULTIPLE),
                Effort::Quick => Some(quick_fuel(column)),
                Effort::Full | Effort::Patient => whole,
            },
            fuel_per_restart: whole.map(|it| it / u64::from(FUEL_PARTS)),
            usual_fuel: Some(PROOF_FUEL_FLOOR + 2 * column.unmutated.fuel),
            stack_shift: match column.runs_optimised() {
                true => SMALL_STACK_SHIFT,
                false => column.needs.stack_shift,
            },
            ..clock
        },
    };
    request
}

pub(super) fn quick_fuel(column: &Column) -> u64 {
    fuel(column, QUICK_FUEL_FLOOR)
}

pub(super) fn full_fuel(column: &Column) -> u64 {
    fuel(column, FUEL_FLOOR)
}

fn fuel(column: &Column, floor: u64) -> u64 {
    floor + column.whole_fuel() * u64::from(MULTIPLE)
}
