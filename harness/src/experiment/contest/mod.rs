//! Players race to claim targets: the paper's experiment.

pub mod report;
