//! Defines what the walk keeps of a source file once its syntax tree is gone.

use std::ops::Range;

use morphrank_matrix::Mutant;

use crate::Operator;

/// This is one file of the program.
#[derive(Debug, Default)]
pub struct SourceFile {
    /// The path is relative to the workspace root, with `/` between folders.
    pub path: String,
    pub text: String,
    /// The functions are in the order in which they start.
    pub(crate) functions: Vec<Function>,
    pub(crate) constants: Vec<Constant>,
    pub(crate) conditions: Vec<Condition>,
}

/// A condition decides whether some code is built.
#[derive(Debug)]
pub(crate) struct Condition {
    /// This is the conjunction of the `cfg` predicates that the code lies under.
    pub predicate: String,
    /// It is set if the code lies in this function, which a macro may drop.
    pub function: Option<usize>,
}

impl SourceFile {
    /// Returns the file's text with one mutant applied as a plain edit.
    pub fn edited(&self, mutant: &Mutant) -> String {
        let mut text = self.text.clone();
        text.replace_range(mutant.span.clone(), &mutant.replacement);
        text
    }

    /// Returns whether `line` lies in a function of the program, as opposed to its tests.
    pub fn is_program_line(&self, line: usize) -> bool {
        self.functions.iter().any(|it| it.lines.contains(&line))
    }
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    /// The span runs from the signature to the closing brace.
    pub span: Range<usize>,
    pub lines: Range<usize>,
    pub signature: Range<usize>,
    pub identifier: Range<usize>,
    /// This spans the function's statements.
    pub body: Range<usize>,
    pub const_keyword: Option<Range<usize>>,
    /// A second copy of the body compiles, and acts, exactly as the body would.
    pub copyable: bool,
    /// The body holds no item that shows outside it.
    pub is_self_contained: bool,
    /// It is set if the function returns an iterator whose hidden type can be widened to hold other
    /// bodies' too.
    pub wrapper: Option<Wrapper>,
    pub condition: usize,
    /// Fuel is counted at these places, as well as at the function's entry.
    pub ticks: Vec<Tick>,
    pub constant_uses: Vec<ConstantUse>,
    /// These span the arms that alone give their `match` a value. There are none unless a plain
    /// copy of the function can stand beside it.
    pub last_arms: Vec<Range<usize>>,
}

/// This says what lies around the `impl Iterator` that a function returns.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Wrapper {
    Nothing,
    Result,
    Option,
}

#[derive(Debug)]
pub(crate) enum Tick {
    /// This spans the statements of a loop.
    Loop(Range<usize>),
    /// This spans the body of a closure.
    Closure(Range<usize>),
}

/// This is a `const` item of a module or of an inherent impl, whose value cannot take long to compute.
#[derive(Debug)]
pub(crate) struct Constant {
    pub name: String,
    pub type_name: String,
    pub value: Range<usize>,
    pub end: usize,
    pub condition: usize,
    /// It is set if the constant is a primitive that other crates cannot name, and holds the words
    /// before `const`.
    pub limited_visibility: Option<String>,
    pub is_associated: bool,
}

/// This is an expression that may name a constant, where any other expression could take its place.
#[derive(Debug)]
pub(crate) struct ConstantUse {
    pub path: Range<usize>,
    /// This spans the path's last name.
    pub name: Range<usize>,
}

/// This is a mutant, with what it takes to switch it.
#[derive(Debug)]
pub struct Mutation {
    pub mutant: Mutant,
    /// This is an index into [`Sources::files`](crate::Sources::files).
    pub file: usize,
    pub(crate) operator: Operator,
    pub(crate) home: Home,
    /// The site is the smallest piece of code that holds the whole effect of the edit. There is
    /// none if the edit can show anywhere in its function.
    pub(crate) site: Option<Site>,
    pub(crate) copying: Copying,
    pub(crate) condition: usize,
    /// It is set if the mutant swaps an operator whose operands can be watched.
    pub(crate) swap: Option<Swap>,
}

/// This is a binary expression that keeps both its operands when its operator is swapped.
#[derive(Clone, Debug)]
pub(crate) struct Swap {
    pub expression: Range<usize>,
    /// The operands call nothing, so the expression cannot be entered again while they are evaluated.
    pub is_flat: bool,
}

/// This says whether a mutant needs a copy of its function's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Copying {
    Needless,
    /// A switch at the site would be exact, but rustc is likely to refuse it.
    Preferred,
    /// A switch at the site might not act as the plain edit does, so the site only records reach.
    Required,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    Function(usize),
    Constant(usize),
    /// The mutant lies where no switch can go, such as in a static or a type.
    Elsewhere,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub span: Range<usize>,
    pub shape: Shape,
}

/// Of two sites that span the same text, the one with the earlier shape lies outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Shape {
    /// The site is a statement, which can be skipped.
    Statement,
    /// The site is a statement or an expression, and a block can take its place.
    Block,
    Expression,
    /// The site is the pattern of a match arm, which a guard can turn off.
    Pattern,
}
