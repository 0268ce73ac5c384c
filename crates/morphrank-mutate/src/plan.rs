//! Decides where each mutant goes in the switched build.
//!
//! A mutant starts in the cheapest place that can hold it, and moves down when rustc objects:
//! beside its expression, then in a copy of its function's body, then into a build of its own.
//! Only an error in code that equals the plain edit makes it unviable, or an operator that its
//! operand's type lacks wherever it stands.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use morphrank_matrix::PATCH_OPERATOR;
use serde::{Deserialize, Serialize};

use crate::malformed::is_malformed;
use crate::obstacle::Obstacle;
use crate::outline::{ConstantUse, Copying, Function, Home, Site};
use crate::positions::Positions;
use crate::{Operator, Sources, limits};

/// The environment variables that mark compiled code begin with this.
pub const MARKER_PREFIX: &str = "MORPHRANK_BUILT_";
/// The mutants of one function may add this much source. The rest are built alone.
const MAX_ADDED_BYTES: usize = 2 << 20;
/// Once this much is added, a mutant that prefers a copy of the body goes beside its expression.
const MAX_PREFERRED_COPY_BYTES: usize = MAX_ADDED_BYTES / 4;
/// Wrapped bodies are limited, because each makes the function's hidden type one level deeper.
const MAX_WRAPPED: usize = 24;

pub(crate) fn marker(file: usize, condition: usize) -> String {
    format!("{MARKER_PREFIX}{file}_{condition}")
}

/// Returns the number that turns a mutant on. Arm 0 is the original.
pub(crate) fn arm(mutant: usize) -> u32 {
    mutant as u32 + 1
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Placement {
    Inline,
    /// The mutant lies in a copy of the body. If `marked`, reach is still recorded at the mutant's
    /// own site.
    Copy {
        marked: bool,
    },
    /// The mutant is a new body for a function that returns `impl Iterator`, as one side of the
    /// runtime's `Either`.
    Wrapped,
    /// The mutant lies in a copy of a constant, which a switch at each use can choose.
    AtUses,
    /// The mutant is compiled under another name and never run. This tells cheaply whether a build
    /// of its own is worth it.
    Probe(Obstacle),
    Alone(Obstacle),
    Unviable(String),
    SameValue,
}

impl Placement {
    /// Sends the mutant to a build of its own. If it was bound for one already, the first reason
    /// stays.
    pub(crate) fn set_aside(&mut self, obstacle: Obstacle) {
        *self = Self::Alone(self.obstacle().cloned().unwrap_or(obstacle));
    }

    fn obstacle(&self) -> Option<&Obstacle> {
        match self {
            Self::Probe(obstacle) | Self::Alone(obstacle) => Some(obstacle),
            _ => None,
        }
    }

    /// Returns whether the switched source holds the mutant's code.
    pub(crate) fn is_in_build(&self) -> bool {
        !matches!(self, Self::Alone(_) | Self::Unviable(_) | Self::SameValue)
    }
}

/// This says how much a function is changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Treatment {
    /// The function has switches and counts fuel, so it is not `const`.
    Switched,
    /// The function stays `const`, because something evaluates it at compile time.
    KeptConst,
    Untouched,
}

/// A watch covers the mutants of one operator.
#[derive(Clone)]
pub(crate) struct Watch {
    pub first_site: u32,
    pub mutants: Vec<usize>,
}

/// Holds the mutants of one constant, and one place that reads it.
#[derive(Clone)]
pub(crate) struct Reading<'a> {
    pub place: &'a ConstantUse,
    pub mutants: Vec<usize>,
}

/// This says what became of a mutant in the switched build.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    Switched(Switch),
    /// The mutant needs a build of its own, which also decides whether it is viable.
    Alone,
    /// The mutant does not compile. The string is rustc's reason.
    Unviable(String),
    /// The mutant lies in a constant, and leaves its value as it was.
    SameValue,
    NotBuilt,
}

/// This says how to turn a mutant on, and how to tell that a relation reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    pub site: u32,
    pub arm: u32,
    pub reach: u32,
}

/// A plan says where each mutant goes. Functions are numbered across files, and a function's number
/// is also the site of its entry.
#[derive(Clone)]
pub struct Plan<'a> {
    pub(crate) sources: &'a Sources,
    pub(crate) placements: Vec<Placement>,
    pub(crate) treatments: Vec<Treatment>,
    /// This says of each function whether its body can read its own line or column.
    reads_position: Vec<bool>,
    /// This holds the number of each file's first function.
    first_functions: Vec<usize>,
    /// This lists the mutants of each function.
    pub(crate) members: Vec<Vec<usize>>,
    pub(crate) sites: Vec<Option<u32>>,
    /// This lists the places in each function that read a constant with switched mutants.
    pub(crate) readings: Vec<Vec<Reading<'a>>>,
    /// This lists the watches of each function.
    pub(crate) watches: Vec<Vec<Watch>>,
    /// The sites from this one on are those of watches.
    first_watch_site: usize,
    pub(crate) site_count: usize,
}

impl<'a> Plan<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self::among(sources, None)
    }

    /// Given the program's `other_texts`, which are all its Rust files but the sources, the plan can
    /// also switch constants. It is internal to morphrank's own crates.
    #[doc(hidden)]
    pub fn among(sources: &'a Sources, other_texts: Option<&[&str]>) -> Self {
        let mut first_functions = vec![0];
        for file in &sources.files {
            first_functions.push(first_functions[first_functions.len() - 1] + file.functions.len());
        }
        let function_count = first_functions[sources.files.len()];
        let mut plan = Self {
            sources,
            placements: vec![Placement::Alone(Obstacle::OutsideBody); sources.mutations.len()],
            treatments: vec![Treatment::Switched; function_count],
            reads_position: vec![false; function_count],
            first_functions,
            members: vec![Vec::new(); function_count],
            sites: Vec::new(),
            readings: vec![Vec::new(); function_count],
            watches: vec![Vec::new(); function_count],
            first_watch_site: 0,
            site_count: 0,
        };
        let mut numbers: HashMap<(usize, &Site), u32> = HashMap::new();
        for (index, mutation) in sources.mutations.iter().enumerate() {
            let next = (function_count + numbers.len()) as u32;
            let site = mutation.site.as_ref();
            plan.sites
                .push(site.map(|it| *numbers.entry((mutation.file, it)).or_insert(next)));
            if let Some(function) = plan.function_of(index) {
                plan.members[function].push(index);
            } else if matches!(mutation.home, Home::Constant(_)) {
                plan.placements[index] = Placement::Probe(Obstacle::InConstant);
            } else if mutation.mutant.operator == PATCH_OPERATOR {
                plan.placements[index] = Placement::Alone(Obstacle::PatchOutsideBody);
            }
        }
        plan.site_count = function_count + numbers.len();
        let positions = Positions::of(sources);
        plan.keep_positions(&positions);
        (0..function_count).for_each(|function| plan.place_members(function, &positions));
        plan.set_aside_syntax_errors();
        if let Some(texts) = other_texts {
            plan.switch_constants(&positions, texts);
        }
        plan.first_watch_site = plan.site_count;
        plan.add_watches();
        plan
    }

    /// Sets aside the mutants and the functions that the positions in the source rule out. A
    /// function that reads a position gets no copy.
    fn keep_positions(&mut self, positions: &Positions) {
        let sources = self.sources;
        for (mutation, placement) in sources.mutations.iter().zip(&mut self.placements) {
            let file = &sources.files[mutation.file];
            if positions.change_with(mutation, &file.text) {
                *placement = Placement::Alone(Obstacle::MovesPosition);
            } else if let Home::Constant(it) = mutation.home
                && positions.is_column_read_after(mutation.file, &file.text, file.constants[it].end)
            {
                placement.set_aside(Obstacle::InConstant);
            }
        }
        for (number, file) in sources.files.iter().enumerate() {
            for (function, outline) in self.functions_in(number).zip(&file.functions) {
                self.reads_position[function] = positions.are_read_in(number, &outline.body);
                if positions.change_with_counting(number, &file.text, outline) {
                    self.treatments[function] = Treatment::Untouched;
                }
            }
        }
    }

    fn place_members(&mut self, function: usize, positions: &Positions) {
        let outline = self.function(function);
        let is_copyable = self.is_copyable(function);
        let (mut added, mut wrapped) = (0, 0);
        for &index in &self.members[function] {
            if self.placements[index] == Placement::Alone(Obstacle::MovesPosition) {
                continue;
            }
            let mutation = &self.sources.mutations[index];
            let text = &self.sources.files[mutation.file].text;
            let site = mutation.site.as_ref();
            let site = site.filter(|it| !positions.change_with_switch(mutation.file, text, it));
            let copy =
                outline.body.len() + mutation.mutant.replacement.len() - mutation.mutant.span.len();
            let is_inline = match mutation.copying {
                Copying::Needless => true,
                Copying::Preferred => !is_copyable || added >= MAX_PREFERRED_COPY_BYTES,
                Copying::Required => false,
            };
            let (placement, size) = match site {
                _ if self.treatments[function] == Treatment::Untouched => {
                    (Placement::Alone(Obstacle::ReadsPosition), 0)
                }
                Some(site) if is_inline => (Placement::Inline, site.span.len()),
                site if is_copyable => (
                    Placement::Copy {
                        marked: site.is_some(),
                    },
                    copy,
                ),
                None if outline.wrapper.is_some() && mutation.operator == Operator::FnValue => {
                    wrapped += 1;
                    if wrapped <= MAX_WRAPPED {
                        (Placement::Wrapped, mutation.mutant.replacement.len())
                    } else {
                        (Placement::Alone(Obstacle::TooManyIterators), 0)
                    }
                }
                _ if self.reads_position[function] => {
                    (Placement::Alone(Obstacle::ReadsPosition), 0)
                }
                _ => (Placement::Alone(Obstacle::BodyNotCopyable), 0),
            };
            self.placements[index] = if added + size <= MAX_ADDED_BYTES {
                added += size;
                placement
            } else {
                Placement::Alone(Obstacle::FunctionTooLarge)
            };
        }
    }

    /// Tells whether the first round has this member of `function` in a function of its own too.
    ///
    /// Deleting the last arm with a value mostly leaves a variable without a type, and rustc reports
    /// only one such error for each body. Each would otherwise cost a round.
    pub(crate) fn is_checked_apart(&self, function: usize, mutant: usize) -> bool {
        let mutation = &self.sources.mutations[mutant];
        mutation.operator == Operator::MatchArm
            && matches!(self.placements[mutant], Placement::Copy { .. })
            && (self.function(function).last_arms).contains(&mutation.mutant.span)
    }

    pub(crate) fn is_copyable(&self, function: usize) -> bool {
        self.function(function).copyable && !self.reads_position[function]
    }

    /// Sends syntax errors, such as `a as usize < b`, to builds of their own, where rustc rejects
    /// them at once. In the switched build, one would hide every other error in the crate.
    fn set_aside_syntax_errors(&mut self) {
        let sources = self.sources;
        limits::on_parser_stack(|| {
            for (mutation, placement) in sources.mutations.iter().zip(&mut self.placements) {
                if placement.is_in_build() && is_malformed(&sources.files[mutation.file], mutation)
                {
                    placement.set_aside(Obstacle::SyntaxError);
                }
            }
        });
    }

    /// Returns how many sites the runtime must be able to record.
    pub fn site_count(&self) -> usize {
        self.site_count
    }

    /// Tells whether rustc has yet to refuse a mutant. It is internal to morphrank's own crates.
    #[doc(hidden)]
    pub fn has_no_refusals(&self) -> bool {
        !self
            .placements
            .iter()
            .any(|it| matches!(it, Placement::Unviable(_)))
    }

    /// The sites from this one on record no reach. It is internal to morphrank's own crates.
    #[doc(hidden)]
    pub fn first_watch_site(&self) -> usize {
        self.first_watch_site
    }

    pub fn function_count(&self) -> usize {
        self.treatments.len()
    }

    /// Takes every change out of these functions. Their mutants are built alone.
    pub fn leave_untouched(&mut self, functions: Range<usize>) {
        self.leave_untouched_because(functions, "switching is off for its function");
    }

    /// Acts as [`Self::leave_untouched`], and keeps `reason` for [`Self::why_alone`].
    /// This is internal to morphrank's own crates.
    #[doc(hidden)]
    pub fn leave_untouched_because(&mut self, functions: Range<usize>, reason: &str) {
        for function in functions {
            self.give_up(function, &Obstacle::TurnedOff(reason.to_owned()));
        }
    }

    /// Takes every change out of one function, and sends its mutants to builds of their own.
    pub(crate) fn give_up(&mut self, function: usize, obstacle: &Obstacle) {
        self.treatments[function] = Treatment::Untouched;
        self.give_up_readings(function);
        self.move_members(function, |it| it.set_aside(obstacle.clone()));
    }

    /// Takes out the probes of constants.
    pub fn leave_constants_untouched(&mut self) {
        for (mutation, placement) in self.sources.mutations.iter().zip(&mut self.placements) {
            if matches!(mutation.home, Home::Constant(_)) && placement.is_in_build() {
                placement.set_aside(Obstacle::InConstant);
            }
        }
    }

    /// Moves the mutants of a function that are still in the build.
    pub(crate) fn move_members(&mut self, function: usize, change: impl Fn(&mut Placement)) {
        for &index in &self.members[function] {
            let placement = &mut self.placements[index];
            if placement.is_in_build() {
                change(placement);
            }
        }
    }

    /// Returns what became of a mutant. `markers` are the environment variables that rustc looked
    /// up: the switched source names one under each `cfg` condition, so those that are missing mark
    /// code that was not built.
    pub fn fate(&self, index: usize, markers: &HashSet<String>) -> Fate {
        let mutation = &self.sources.mutations[index];
        if !markers.contains(&marker(mutation.file, mutation.condition)) {
            return Fate::NotBuilt;
        }
        let entry = self.function_of(index).map(|function| function as u32);
        let (site, reach) = match &self.placements[index] {
            Placement::Inline | Placement::AtUses => (self.sites[index], self.sites[index]),
            Placement::Copy { marked: true } => (entry, self.sites[index]),
            Placement::Copy { marked: false } | Placement::Wrapped => (entry, entry),
            Placement::Probe(_) | Placement::Alone(_) => return Fate::Alone,
            Placement::Unviable(reason) => return Fate::Unviable(reason.clone()),
            Placement::SameValue => return Fate::SameValue,
        };
        let arm = arm(index);
        site.zip(reach).map_or(Fate::Alone, |(site, reach)| {
            Fate::Switched(Switch { site, arm, reach })
        })
    }

    /// If the mutant needs a build of its own, returns a clause that completes "built alone,
    /// because ...". This is internal to morphrank's own crates.
    #[doc(hidden)]
    pub fn why_alone(&self, index: usize) -> Option<String> {
        self.placements[index].obstacle().map(Obstacle::to_string)
    }

    pub(crate) fn functions_in(&self, file: usize) -> Range<usize> {
        self.first_functions[file]..self.first_functions[file + 1]
    }

    pub(crate) fn function(&self, function: usize) -> &'a Function {
        let file = self
            .first_functions
            .partition_point(|&first| first <= function)
            - 1;
        &self.sources.files[file].functions[function - self.first_functions[file]]
    }

    pub(crate) fn function_of(&self, index: usize) -> Option<usize> {
        let mutation = &self.sources.mutations[index];
        match mutation.home {
            Home::Function(local) => Some(self.first_functions[mutation.file] + local),
            _ => None,
        }
    }
}
