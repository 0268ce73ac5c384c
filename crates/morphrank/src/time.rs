//! Reads a length of time from the command line.

use std::time::Duration;

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = crate::commands::rank::seconds(text)?;
    let duration = Duration::try_from_secs_f64(seconds).ok();
    let year = Duration::from_secs(365 * 24 * 60 * 60);
    duration
        .filter(|it| (Duration::from_millis(1)..=year).contains(it))
        .ok_or("write a time between 1ms and a year")
}
