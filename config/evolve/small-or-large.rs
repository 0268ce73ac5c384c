/// Where an answer stands in the order small, empty, large.
fn place(answer: &str) -> u8 {
    match answer {
        "small" => 0,
        "" => 1,
        _ => 2,
    }
}
