use std::fmt::Write;
use std::fs;
use std::process::Command;

use super::*;
use crate::columns::Columns;
use crate::grammar::{OPERATIONS, nodes_named};
use crate::machine::Machine;
use crate::random::{Generator, Purpose, generator};
use crate::testing;
use crate::value::Input;
use crate::variation::Breeder;

const RANDOM_PROGRAMS: usize = 600;

/// Each operation alone on the arguments, so that no other hides an overflow or a zero divisor.
fn lone_operations() -> Vec<Program> {
    let signature = testing::signature(Type::Int);
    let leaf = |(number, &kind): (u8, &Type)| match kind {
        Type::Int => Node::Argument(kind, number % 2),
        Type::Bool => Node::Argument(kind, 2),
        _ => Node::Constant(kind, number.into()),
    };
    let program = |node: Node| {
        let children = (0..).zip(node.children()).map(leaf);
        Program([node].into_iter().chain(children).collect())
    };
    let nodes = OPERATIONS.iter().flat_map(|it| nodes_named(it, &signature));
    nodes.map(program).collect()
}

fn random_programs(random: &mut Generator) -> Vec<Program> {
    let (grammar, limits) = (&testing::grammar(), &testing::limits());
    let breeder = Breeder { grammar, limits };
    let kinds = [Type::Int, Type::Int, Type::Int, Type::Bool, Type::Text]
        .into_iter()
        .cycle();
    let program = |kind| {
        let [parent, donor] = [kind, Type::Int].map(|it| breeder.first(it, random).unwrap());
        breeder.mutate_subtree(&breeder.cross(&parent, &donor, random), random)
    };
    kinds.take(RANDOM_PROGRAMS).map(program).collect()
}

/// What the compiled functions print: a line for each, with its outputs.
fn compile_and_run(functions: &[String], inputs: &[Input]) -> String {
    let signature = testing::signature(Type::Int);
    let calls: Vec<String> = inputs.iter().map(|it| signature.call(it)).collect();
    let mut source = format!(
        "fn show<T: std::fmt::Debug>(evolved: fn(i32, i32, bool, &[i32], &[i32]) -> T) {{\n\
         println!(\"{{:?}}\", [{}]); }}\n",
        calls.join(", ")
    );
    let mut main = String::new();
    for (number, function) in functions.iter().enumerate() {
        writeln!(source, "mod m{number} {{\n{function}}}").unwrap();
        writeln!(main, "show(m{number}::evolved);").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("main.rs"),
        format!("{source}fn main() {{ {main} }}"),
    )
    .unwrap();
    let stdout_of = |command: &mut Command| {
        let output = command.current_dir(&folder).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    // A random program may well compare with `i32::MAX`; no other warning is allowed.
    let flags = "--edition=2024 -Coverflow-checks=on -Dwarnings -Aunused-comparisons main.rs";
    stdout_of(Command::new("rustc").args(flags.split(' ')));
    stdout_of(&mut Command::new(folder.path().join("main")))
}

#[test]
fn the_printed_rust_computes_what_the_machine_computes() {
    let random = &mut generator(1, Purpose::Run, 0);
    let (inputs, programs) = (
        testing::inputs(random),
        [lone_operations(), random_programs(random)].concat(),
    );
    let signature_of = |program: &Program| testing::signature(program.0[0].result());
    let functions: Vec<_> = programs
        .iter()
        .map(|it| function(&signature_of(it), it))
        .collect();
    let printed = compile_and_run(&functions, &inputs);
    assert_eq!(printed.lines().count(), programs.len());

    let columns = Columns::new(&testing::signature(Type::Int), &Vec::from_iter(&inputs));
    let mut machine = Machine::new(&columns);
    for ((program, function), line) in programs.iter().zip(&functions).zip(printed.lines()) {
        let signature = signature_of(program);
        let outputs = machine.run(program).into_iter();
        let outputs: Vec<_> = outputs
            .map(|it| signature.literal(signature.result, it))
            .collect();
        assert_eq!(format!("[{}]", outputs.join(", ")), line, "{function}");
    }
}

#[test]
fn a_chain_of_conditions_is_laid_out_as_by_hand() {
    let (a, less, choose) = (
        Node::Argument(Type::Int, 0),
        Node::Binary(Binary::Less),
        Node::If(Type::Int),
    );
    let integer = |value| Node::Constant(Type::Int, value);
    let first = [
        choose,
        less,
        a,
        integer(10),
        Node::Binary(Binary::Remainder),
        a,
        integer(2),
    ];
    let second = [
        choose,
        Node::Argument(Type::Bool, 2),
        Node::Length(3),
        integer(-1),
    ];
    let expected = "\
pub fn evolved(a: i32, _b: i32, flag: bool, left: &[i32], _right: &[i32]) -> i32 {
    if a < 10 {
        a % 2
    } else if flag {
        left.len() as i32
    } else {
        -1
    }
}
";
    let program = Program([&first[..], &second].concat());
    assert_eq!(function(&testing::signature(Type::Int), &program), expected);
}
