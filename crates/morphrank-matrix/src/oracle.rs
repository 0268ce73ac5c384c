//! What a run keeps of its learned oracles, and of how often relations fail.

use serde::{Deserialize, Serialize};

use crate::Cell;

/// One oracle on one subject, fitted on the unmutated program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FittedOracle {
    pub name: String,
    pub subject: String,
    /// What it was fitted for. It does not apply once that changes.
    pub definition: String,
    /// The model in words.
    pub form: String,
    /// On held-out inputs; a classifier has none.
    pub r_squared: Option<f64>,
    /// The threshold, and after it any curve, as the harness reads them.
    pub model: String,
    /// For a model that single outputs are held against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plot: Option<Plot>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// The one feature; with several, the horizontal axis is the model's value.
    pub feature: Option<String>,
    /// The output is best seen on a logarithmic axis.
    pub logarithmic: bool,
    /// By rising x: x, the output, and the band's bottom, centre and top.
    pub points: Vec<[f32; 5]>,
}

/// How one relation fared on one subject of the unmutated program, on fresh inputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FalseAlarms {
    pub relation: String,
    pub subject: String,
    pub alarms: u32,
    /// Those that its precondition accepted.
    pub inputs: u32,
}

impl FalseAlarms {
    pub fn rate(&self) -> f64 {
        f64::from(self.alarms) / f64::from(self.inputs.max(1))
    }
}

impl Cell {
    /// Ends the first line of [`detail`](Self::detail) in a run that counts failures.
    pub fn failure_note(failing: u32, inputs: u32) -> String {
        format!("; fails on {failing} of {inputs} inputs")
    }

    /// The share of the inputs that kill the mutant, if the run counted them.
    pub fn failure_rate(&self) -> Option<f64> {
        let first_line = self.detail.as_ref()?.lines().next()?;
        let (_, counts) = first_line
            .strip_suffix(" inputs")?
            .rsplit_once("; fails on ")?;
        let (failing, inputs) = counts.split_once(" of ")?;
        Some(failing.parse::<f64>().ok()? / inputs.parse::<f64>().ok()?.max(1.0))
    }
}
