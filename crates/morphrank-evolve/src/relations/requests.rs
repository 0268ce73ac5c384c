//! The first word of a request. The client and the server both compile this file.

pub const DRAW: i32 = 0;
pub const JUDGE: i32 = 1;
pub const CHECK: i32 = 2;
