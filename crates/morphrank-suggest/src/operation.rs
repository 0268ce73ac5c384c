//! Describes the calls from which laws are built, as far as syntax can tell.

use crate::function::{Shape, Skipped};

/// In a template, this takes the value out of an `Option`.
pub(crate) const UNWRAP: &str = "$?";

/// This ends the word of an operation that tells whether a call gives a value.
pub(crate) const SUCCEEDS: &str = "_succeeds";

/// A template with this word seeds a random generator.
pub(crate) const SEEDED: &str = "seed_from_u64";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    /// It gives what a function returns.
    Call,
    /// It gives its first argument, after a `&mut self` method has changed it.
    Change,
    /// It is a struct literal, an enum's variant, or a constructor of a standard type.
    Make,
    /// It gives a `bool` that every type should make true. The text says what is wrong otherwise.
    Law(&'static str),
    /// It stands for one of the crate's types, so that rustc tells that type's name.
    Instance,
    Arithmetic(char),
    Literal(Shape),
}

/// A form is one way to write an operation.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Form {
    /// These are the types of the arguments. rustc fills in each `_`.
    pub types: Vec<String>,
    /// `$0` stands for the first argument.
    pub template: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Operation {
    /// This is the path of the function that it tries. It is empty if it tries none.
    pub function: String,
    /// The names of laws are made of these words.
    pub word: String,
    pub role: Role,
    /// The first that compiles is used.
    pub forms: Vec<Form>,
    /// The function's body mentions these numbers.
    pub constants: Vec<f64>,
}

impl Operation {
    pub fn new(function: &str, word: &str, role: Role, types: &[&str], template: &str) -> Self {
        let form = Form {
            types: types.iter().map(|it| (*it).to_owned()).collect(),
            template: template.to_owned(),
        };
        Self {
            function: function.to_owned(),
            word: word.to_owned(),
            role,
            forms: vec![form],
            constants: Vec::new(),
        }
    }
}

/// Returns `template` with `$0`, `$1` and so on replaced. The arguments are not searched again.
pub(crate) fn fill(template: &str, arguments: &[String]) -> String {
    let mut pieces = template.split('$');
    let mut code = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let number = piece.chars().next().and_then(|it| it.to_digit(10));
        match number.and_then(|at| arguments.get(at as usize)) {
            Some(argument) => code.extend([argument, &piece[1..]]),
            None => code.extend(["$", piece]),
        }
    }
    code
}

/// Removes brackets that enclose the whole of an expression.
pub(crate) fn without_brackets(code: String) -> String {
    let mut depth = 0;
    let mut closes_all = |it: char| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        depth == 0
    };
    match code.starts_with('(') && code.find(&mut closes_all) == Some(code.len() - 1) {
        true => code[1..code.len() - 1].to_owned(),
        false => code,
    }
}

/// Holds all that the crates offer to laws.
#[derive(Default)]
pub(crate) struct Operations {
    pub all: Vec<Operation>,
    /// These functions are written out in the source, and have an operation.
    pub written: Vec<String>,
    pub skipped: Vec<Skipped>,
    /// These strings occur in tests and examples.
    pub texts: Vec<String>,
}
