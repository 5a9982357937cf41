//! `fairlag report`, on runs whose logs are made up so that every measure is known beforehand.

mod chances;
mod comparison;
mod figures;
mod fixture;
mod formats;
mod large;
mod page;
mod readings;
mod refusals;
mod repeats;
mod summary;
mod tables;
mod trust;
mod verdicts;
