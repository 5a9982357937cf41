//! `fairlag check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::lab::{self, Interrupt};
use crate::report::printable;
use crate::topology::{Links, Topology};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fairlag check paper
  fairlag check mine.toml --dry")]
pub struct Arguments {
    /// A topology file, or the name of a built-in one
    topology: PathBuf,
    /// Only validate the file
    #[arg(long)]
    dry: bool,
    /// What delays the packets
    #[arg(long, ignore_case = true)]
    links: Option<Links>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let topology = Topology::load(&arguments.topology, Vec::new())?;
    let network = &topology.base.network;
    for host in network.hosts.ids().map(|id| &network.hosts[id]) {
        if host.alias != host.name {
            let name = printable(&host.name);
            println!("Inside the lab, `{name}` is called {}.", host.alias);
        }
    }
    if arguments.dry {
        let (hosts, paths) = (network.hosts.count(), network.paths.len());
        println!("The topology is valid. Hosts: {hosts}. One-way paths: {paths}.");
    } else {
        let links = arguments.links.unwrap_or(topology.links);
        let options = lab::prepare(links, Interrupt::Ends("Interrupted."))?;
        crate::check::in_full(&topology.base, &options)?;
    }
    Ok(ExitCode::SUCCESS)
}
