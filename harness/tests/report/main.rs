//! `fairlag report`, on runs whose logs are made up so that every measure is known beforehand.

mod comparison;
mod figures;
mod fixture;
mod formats;
mod large;
mod page;
mod refusals;
mod repeats;
mod tables;
mod verdicts;
