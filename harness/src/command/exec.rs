//! `fairlag exec`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use fairlag_lab::links::{LinkStats, MOST_LATENESS};
use fairlag_lab::live::Live;
use fairlag_lab::obstacles::Obstacles;
use fairlag_lab::programs::find_host;
use fairlag_lab::remote::{Registration, Server, valid_name};
use fairlag_net::bad_input::BadInput;
use fairlag_net::network::Links;
use fairlag_net::text::printable;

use crate::engine::lab::programs::{Background, Foreground, Interrupted};
use crate::engine::lab::{self, Captures, Interrupt, KeepAwakeMode, Logs};
use crate::results::Store;
use crate::results::record::{Engine, STALL};
use crate::topology::Topology;

/// Where the logs of `commands` go, under the output directory.
const LOGS: &str = "commands";
/// How many labs of one topology can run at once without `--out`.
const DEFAULT_DIRECTORIES: usize = 100;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fairlag exec lan.toml eu -- ping -c 3 us
  fairlag exec game.toml player --out playtest -- ./client --server eu
  fairlag exec game.toml server --name demo -- ./server
  fairlag exec lan.toml eu")]
pub struct Arguments {
    /// A topology file, or the name of a built-in one
    topology: PathBuf,
    /// The host to run in
    host: String,
    /// The program and its arguments [default: your shell]
    #[arg(last = true)]
    command: Vec<OsString>,
    /// What `fairlag set` and `fairlag enter` call this lab [default: the topology's name]
    #[arg(long, value_parser = valid_name)]
    name: Option<String>,
    /// Where the file's `commands` leave their output [default: results/<name>-exec]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// What delays the packets
    #[arg(long, ignore_case = true)]
    links: Option<Links>,
    /// Whether to spin idle CPUs, which makes a virtual machine more punctual
    #[arg(long, value_name = "WHEN", ignore_case = true, default_value = "auto")]
    keep_awake: KeepAwakeMode,
    /// Seeds the links' jitter and loss
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX.cast_unsigned()))]
    seed: Option<u64>,
    /// Save each host's packets in this directory
    #[arg(long, value_name = "DIR")]
    pcap: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let status = execute(&arguments);
    let status = status.or_else(|error| error.downcast::<Interrupted>().map(|it| it.status()))?;
    Ok(status.into())
}

fn execute(arguments: &Arguments) -> Result<u8> {
    let mut topology = Topology::load(&arguments.topology, Vec::new())?;
    topology.links = arguments.links.unwrap_or(topology.links);
    topology.base.seed = arguments.seed.unwrap_or(topology.base.seed);
    let network = &topology.base.network;
    let host = find_host(&network.hosts, &arguments.host)?;
    let commands = topology.commands_to_run()?;
    note_what_is_ignored(&topology);
    let mut options = lab::prepare_for(&topology, arguments.keep_awake, Interrupt::IsPassedOn)?;
    let registration = match &arguments.name {
        Some(name) => Some(Registration::exactly(name)?),
        None => default_registration(&topology.name),
    };
    if let Some(directory) = &arguments.pcap {
        let captures = Captures::open(directory, arguments.out.as_deref())?;
        options.captures.insert(captures).clear()?;
    }
    let store = match &arguments.out {
        Some(out) => Some(Store::open(out)?),
        None if commands.is_empty() => None,
        None => Some(default_store(&topology.name)?),
    };

    let launcher = lab::launcher(&network.hosts, &options)?;
    let foreground = Foreground::new()?;
    let description = topology.description()?;
    let testbed = options.build(network, topology.base.seed, None)?;
    let mut lab = Live::new(testbed, description);
    let out = store.as_ref().map_or(Path::new("."), Store::root);
    let mut background = Background::default();
    let mut server = Server::new(&mut lab, &launcher, out, registration)?;
    if let Some(store) = &store {
        store.remove(|name| Path::new(name).starts_with(LOGS))?;
        let directory = LOGS.to_owned();
        let logs = Logs { store, directory };
        let site = server.site()?;
        background.start(commands, &launcher, &site, &logs, || foreground.may_go_on())?;
    }
    if arguments.command.is_empty() {
        let alias = &network.hosts[host].alias;
        eprintln!("This shell is in {alias}. Leaving it takes the network down.");
    }
    server.lab.count_changes_from_now();
    let status = foreground.run(&arguments.command, host, &mut server, &mut background)?;
    server.close();
    foreground.await_delivery(host, &mut server, &mut background)?;
    drop(server);
    let obstacles = Obstacles::find(&lab.testbed)?;
    warn_of_error(&lab::finish(lab.testbed)?, &obstacles);
    Ok(status)
}

fn note_what_is_ignored(topology: &Topology) {
    if topology.has_sweep {
        eprintln!("note: exec ignores [sweep], and builds the network once, as it is written");
    }
    if !topology.base.crashes.is_empty() {
        eprintln!("note: exec ignores `crash`, which kills only the nodes of `fairlag run`");
    }
    if topology.engine == Engine::Sim {
        eprintln!("note: exec ignores `run.engine`, since the simulator runs no programs");
    }
}

/// A lab that was given no name runs even if it cannot have one.
fn default_registration(wanted: &str) -> Option<Registration> {
    let registration = Registration::like(wanted).inspect_err(|error| {
        eprintln!("warning: `fairlag set` and `fairlag enter` will not find this lab: {error:#}");
    });
    registration.ok().inspect(|it| {
        if it.name != wanted {
            let name = printable(&it.name);
            eprintln!("note: for `fairlag set` and `fairlag enter`, this lab is called `{name}`");
        }
    })
}

/// `results/<name>-exec`, with a number after it if another lab is using that.
fn default_store(name: &str) -> Result<Store> {
    let open =
        |ending: &str| Store::open(&Path::new("results").join(format!("{name}-exec{ending}")));
    let mut store = open("");
    for number in 2..=DEFAULT_DIRECTORIES {
        if store.as_ref().is_err_and(|error| error.is::<BadInput>()) {
            store = open(&format!("-{number}"));
        }
    }
    store.inspect(|store| eprintln!("The commands' output goes to {}.", store.root().display()))
}

/// Says so if the network was not the one that the file describes.
fn warn_of_error(stats: &LinkStats, obstacles: &Obstacles) {
    lab::warn(&obstacles.warnings);
    let overloaded = stats.overloaded.saturating_sub(obstacles.explained);
    if overloaded > 0 {
        eprintln!(
            "warning: the lab was overloaded and dropped {overloaded} packets, apart from the \
             configured loss. It drops those that it has no room for, or could only send over \
             {MOST_LATENESS} late; send less, or give the paths a `rate`"
        );
    }
    if let Some(lateness) = stats.histogram.summary().filter(|it| it.p99 > STALL) {
        eprintln!(
            "warning: the lab delivered 1% of packets {} or more late, and the worst by {:.1}ms; \
             `fairlag doctor` shows how to improve that",
            lateness.p99,
            lateness.max.millis()
        );
    }
}
