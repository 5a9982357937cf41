//! What the sweep and one of its jobs tell each other.

use fairlag_net::bad_input::BadInput;
use serde::{Deserialize, Serialize};

/// A cell to play.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub index: usize,
    /// Why an earlier play was too noisy to keep, if there was one.
    pub discarded: Vec<String>,
}

impl Order {
    pub fn first(index: usize) -> Self {
        let discarded = Vec::new();
        Self { index, discarded }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// The cell is this share done.
    Advanced(f64),
    /// Ends the job's start, and then each order.
    Ended(Result<(), Fault>),
}

/// As much of an error as decides its message and the exit status.
#[derive(Serialize, Deserialize)]
pub struct Fault {
    message: String,
    is_bad_input: bool,
}

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Self {
        Self {
            message: format!("{error:#}"),
            is_bad_input: error.is::<BadInput>(),
        }
    }
}

impl From<Fault> for anyhow::Error {
    fn from(fault: Fault) -> Self {
        match fault.is_bad_input {
            true => BadInput(fault.message).into(),
            false => Self::msg(fault.message),
        }
    }
}
