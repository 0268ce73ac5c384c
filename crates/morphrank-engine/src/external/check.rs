//! Runs the commands on the real program.

use std::time::{Duration, Instant};

use super::Project;
use super::config::Command;
use super::crew::Crew;
use super::worker::{Limits, Snapshot};
use crate::{Checked, Progress, Result, Settings, Verdict};

/// Those in `order` run first. The budget starts when the build is done.
pub fn check(
    project: &Project,
    settings: &Settings,
    order: &[String],
    budget: Option<Duration>,
    progress: &dyn Progress,
) -> Result<Vec<Checked>> {
    let mut commands = project.chosen(settings)?;
    commands.sort_by_key(|it| {
        order
            .iter()
            .position(|name| *name == it.name)
            .unwrap_or(order.len())
    });
    progress.phase("building", None);
    let crew = Crew::new(project, settings, 1)?;
    progress.phase("checking", Some(commands.len()));
    let (start, whole) = (Instant::now(), Limits::unmutated(settings));
    let judge = |command: &Command| {
        let left = budget.map_or(whole.wall, |it| it.saturating_sub(start.elapsed()));
        if left.is_zero() {
            return Ok(Verdict::OverBudget);
        }
        let limits = Limits {
            wall: left.min(whole.wall),
            ..whole
        };
        let attempt = crew.attempt(
            crew.first(),
            command,
            Snapshot::Unmutated,
            settings.seed,
            limits,
        )?;
        progress.step();
        Ok(match attempt {
            _ if attempt.passed() => Verdict::Holds(Vec::new()),
            _ if attempt.is_late && left < whole.wall => Verdict::OverBudget,
            _ => Verdict::Violated(attempt.detail().replace('\n', "\n      ")),
        })
    };
    let checked = |command: &Command| {
        let name = command.name.clone();
        judge(command).map(|verdict| Checked::new(name, verdict))
    };
    commands.into_iter().map(checked).collect()
}
