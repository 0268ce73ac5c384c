//! Flow graphs in DOT.
#![no_main]

use morphrank_learn::flow::{node_and_path_counts, read_dot, walks, write_dot};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match read_dot(text) {
        Ok(graph) => {
            assert_eq!(read_dot(&write_dot(&graph)).as_ref(), Ok(&graph));
            assert!(!node_and_path_counts(&graph).is_empty());
            assert!(!walks(&graph, 3, false).is_empty());
        }
        Err(error) => assert!((1..=text.split('\n').count()).contains(&error.line)),
    }
});
