#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod back_end;
mod congestion;
mod cover;
mod host_names;
mod interface;
mod load;
mod netlink;
mod offloads;
mod routing;
mod wiring;

pub use back_end::BackEnd;
pub use interface::{Error, Host, Lab, Stats};

// Internal: these serve the `fairlag` command, and may change in any release.
#[doc(hidden)]
pub mod addresses;
#[doc(hidden)]
pub mod capture;
#[doc(hidden)]
pub mod cpus;
#[doc(hidden)]
pub mod framing;
#[doc(hidden)]
pub mod in_flight;
#[doc(hidden)]
pub mod keep_awake;
#[doc(hidden)]
pub mod lateness;
#[doc(hidden)]
pub mod links;
#[doc(hidden)]
pub mod live;
#[doc(hidden)]
pub mod namespace;
#[doc(hidden)]
pub mod obstacles;
#[doc(hidden)]
pub mod precision;
#[doc(hidden)]
pub mod probe;
#[doc(hidden)]
pub mod programs;
#[doc(hidden)]
pub mod remote;
#[doc(hidden)]
pub mod sandbox;
#[doc(hidden)]
pub mod setup;
#[doc(hidden)]
pub mod sockets;
#[doc(hidden)]
pub mod system;
#[doc(hidden)]
pub mod testbed;
