//! Calls a function on the inputs that morphrank wrote, and writes down its outputs.

use std::fs;
use std::path::PathBuf;

use crate::data::{Data, INPUTS_FILE, OUTPUTS_FILE};
use crate::protocol::FOLDER_VARIABLE;

/// Relations on larger outputs would be too slow to run against every mutant.
const MAX_OUTPUT_BYTES: usize = 1 << 16;

pub fn answer<X: Typed, Y: Typed>(call: fn(X) -> Y) {
    answer_with(&|input| call(X::from_data(input)).to_data());
}

fn answer_with(call: &dyn Fn(&Data) -> Data) {
    let folder = PathBuf::from(std::env::var_os(FOLDER_VARIABLE).unwrap_or_default());
    let bytes = fs::read(folder.join(INPUTS_FILE)).expect("the engine wrote the inputs");
    let (mut unread, mut outputs) = (&bytes[..], Vec::new());
    while let Some(input) = Data::decode(&mut unread) {
        let start = outputs.len();
        call(&input).encode(&mut outputs);
        assert!(
            outputs.len() - start <= MAX_OUTPUT_BYTES,
            "the output is too large"
        );
    }
    fs::write(folder.join(OUTPUTS_FILE), outputs).expect("the scratch folder has room");
}

pub trait Typed {
    fn from_data(data: &Data) -> Self;
    fn to_data(&self) -> Data;
}

macro_rules! typed {
    ($([$($generics:tt)*] $type:ty: |$data:ident| $from:expr, |$own:ident| $to:expr;)*) => {$(
        impl<$($generics)*> Typed for $type {
            fn from_data($data: &Data) -> Self { $from }
            fn to_data(&self) -> Data { let $own = self; $to }
        }
    )*};
}

macro_rules! each {
    (integer: $($type:ty)*) => {
        typed!($([] $type: |data| whole(data) as $type, |it| Data::Integer(*it as i128);)*);
    };
    (tuple: $(($($name:ident $at:tt),*))*) => {
        typed!($([$($name: Typed),*] ($($name,)*):
            |data| ($($name::from_data(&data.items()[$at]),)*),
            |it| Data::List(vec![$(it.$at.to_data()),*]);)*);
    };
}

fn whole(data: &Data) -> i128 {
    match data {
        Data::Integer(it) => *it,
        other => other.real() as i128,
    }
}

fn read<T: Typed>(data: &Data) -> impl Iterator<Item = T> + '_ {
    data.items().iter().map(|item| T::from_data(item))
}

each!(integer: i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
each!(tuple: (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

typed! {
    [] f64: |data| data.real(), |it| Data::Float(*it);
    [] f32: |data| data.real() as f32, |it| Data::Float((*it).into());
    [] bool: |data| whole(data) != 0, |it| Data::Integer((*it).into());
    [] char: |data| char::from_u32(whole(data) as u32).unwrap_or('?'), |it| Data::Integer(*it as i128);
    [] String: |data| read::<char>(data).collect(), |it| Data::List(it.chars().map(|c| c.to_data()).collect());
    [T: Typed] Vec<T>: |data| read(data).collect(), |it| Data::List(it.iter().map(T::to_data).collect());
    [T: Typed] Option<T>: |data| read(data).next(), |it| Data::List(it.iter().map(T::to_data).collect());
    [T: Typed, const N: usize] [T; N]:
        |data| std::array::from_fn(|at| T::from_data(&data.items()[at])),
        |it| Data::List(it.iter().map(T::to_data).collect());
}
