//! What the walk keeps of a source file once its syntax tree is gone.

use std::ops::Range;

use morphrank_matrix::Mutant;

use crate::Operator;

/// One file of the program.
#[derive(Debug, Default)]
pub struct SourceFile {
    /// Relative to the workspace root, with `/` between folders.
    pub path: String,
    pub text: String,
    /// In the order in which they start.
    pub(crate) functions: Vec<Function>,
    pub(crate) constants: Vec<Constant>,
    /// Each distinct conjunction of `cfg` predicates that some code lies under.
    pub(crate) conditions: Vec<String>,
}

impl SourceFile {
    /// The file with one mutant as a plain edit.
    pub fn edited(&self, mutant: &Mutant) -> String {
        let mut text = self.text.clone();
        text.replace_range(mutant.span.clone(), &mutant.replacement);
        text
    }

    /// Whether `line` lies in a function of the program, as opposed to its tests.
    pub fn is_program_line(&self, line: usize) -> bool {
        self.functions.iter().any(|it| it.lines.contains(&line))
    }
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    /// From the signature to the closing brace.
    pub span: Range<usize>,
    pub lines: Range<usize>,
    pub signature: Range<usize>,
    pub identifier: Range<usize>,
    /// Its statements.
    pub body: Range<usize>,
    pub const_keyword: Option<Range<usize>>,
    /// A second copy of the body compiles, and acts, exactly as the body would.
    pub copyable: bool,
    /// It returns an iterator whose hidden type can be widened to hold other bodies' too.
    pub wrappable: bool,
    pub condition: usize,
    /// Where fuel is counted, apart from the function's entry.
    pub ticks: Vec<Tick>,
}

#[derive(Debug)]
pub(crate) enum Tick {
    /// The statements of a loop.
    Loop(Range<usize>),
    /// The body of a closure.
    Closure(Range<usize>),
}

/// A `const` item of a module, whose value cannot take long to compute.
#[derive(Debug)]
pub(crate) struct Constant {
    pub name: String,
    pub type_name: String,
    pub value: Range<usize>,
    pub end: usize,
    pub condition: usize,
}

/// A mutant, with what it takes to switch it.
#[derive(Debug)]
pub struct Mutation {
    pub mutant: Mutant,
    /// An index into [`Sources::files`](crate::Sources::files).
    pub file: usize,
    pub(crate) operator: Operator,
    pub(crate) home: Home,
    /// The smallest piece of code that holds the whole effect of the edit.
    pub(crate) site: Option<Site>,
    /// The original, beside the mutant, could lend it types that the plain edit lacks.
    pub(crate) needs_copy: bool,
    pub(crate) condition: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    Function(usize),
    Constant(usize),
    /// Somewhere that no switch can go, such as a static or a type.
    Elsewhere,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub span: Range<usize>,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Statement,
    Expression,
    /// The pattern of a match arm, which a guard can turn off.
    Pattern,
}
