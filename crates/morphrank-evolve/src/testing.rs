//! A language with every type and operation, for the property tests.

use rand::RngExt;

use crate::grammar::{Grammar, OPERATIONS, nodes_named};
use crate::program::{Limits, Node};
use crate::random::{Generator, pick};
use crate::value::{Argument, Input, Signature, Type, Value};

const EDGES: [i32; 8] = [i32::MIN, i32::MIN + 1, -2, -1, 0, 1, 2, i32::MAX];
const LONGEST_LIST: usize = 5;

pub fn signature(result: Type) -> Signature {
    let arguments = [
        ("a", Type::Int),
        ("b", Type::Int),
        ("flag", Type::Bool),
        ("left", Type::List),
        ("right", Type::List),
    ];
    let argument = |(name, kind): (&str, Type)| Argument {
        name: name.to_owned(),
        kind,
    };
    Signature {
        name: "evolved".to_owned(),
        arguments: arguments.map(argument).to_vec(),
        result,
        texts: ["", "say \"{0}\"\n\\", "größer"].map(String::from).to_vec(),
    }
}

pub fn grammar() -> Grammar {
    let signature = signature(Type::Int);
    let nodes: Vec<Node> = (OPERATIONS.iter().flat_map(|it| nodes_named(it, &signature)))
        .chain(EDGES.map(|it| Node::Constant(Type::Int, it)))
        .chain([0, 1].map(|it| Node::Constant(Type::Bool, it)))
        .chain([0, 1, 2].map(|it| Node::Constant(Type::Text, it)))
        .collect();
    Grammar::new(&signature, &nodes, Some(-50..=50))
}

pub fn limits() -> Limits {
    Limits {
        depth: 7,
        nodes: 40,
        steps: 500,
        lengths: vec![LONGEST_LIST; signature(Type::Int).arguments.len()],
    }
}

/// Every pair of edge values for `a` and `b`, then as many inputs of any size.
pub fn inputs(random: &mut Generator) -> Vec<Input> {
    let integer = |random: &mut Generator| match random.random_range(0..3) {
        0 => *pick(&EDGES, random),
        1 => random.random_range(-9..=9),
        _ => random.random(),
    };
    let mut pairs: Vec<_> = EDGES.iter().flat_map(|&a| EDGES.map(|b| (a, b))).collect();
    pairs.extend((0..pairs.len()).map(|_| (integer(random), integer(random))));
    let input = |(a, b)| {
        let scalars = [a, b, random.random_range(0..2)].map(Value::Scalar);
        let lists = [(); 2].map(|()| {
            let length = random.random_range(0..=LONGEST_LIST);
            Value::List((0..length).map(|_| integer(random)).collect())
        });
        scalars.into_iter().chain(lists).collect()
    };
    pairs.into_iter().map(input).collect()
}
