//! The parts of a page that any experiment's run has.

use std::path::Path;

use super::content::{Block, Section};
use super::network;
use super::paths::Paths;
use crate::results::record::{Engine, Run};
use crate::topology::Topology;

impl Section {
    /// How far to trust the run saved in `directory`: what carried its packets, what the check of
    /// its paths found, and then the experiment's `own` findings.
    pub fn trust(run: &Run, directory: &Path, own: impl IntoIterator<Item = Block>) -> Self {
        let mut blocks = vec![engine(run)];
        if run.scheduling.as_deref() == Some("normal") {
            let text = "The nodes had no real-time priority, so their timers were less exact.";
            blocks.push(Block::Warning(text.to_owned()));
        }
        blocks.extend(Paths::read(directory).ok().flatten().map(|it| it.summary()));
        blocks.extend(own);
        Self::new("How far can this run be trusted?", blocks)
    }

    /// The network of the run saved in `directory`.
    pub fn network(directory: &Path) -> Self {
        let blocks = match Topology::load(&directory.join("topology.toml"), Vec::new()) {
            Ok(topology) => network::blocks(&topology),
            // The measures do not need it, so a run stays readable whatever becomes of the keys.
            Err(_) => vec![Block::Text(
                "There is no diagram: the run's topology.toml is missing or cannot be read.".into(),
            )],
        };
        Self::new("Network", blocks)
    }

    /// Configured beside measured paths, for the run saved in `directory`.
    pub fn paths(directory: &Path) -> Self {
        let blocks = match Paths::read(directory) {
            Ok(Some(paths)) => paths.blocks(),
            Ok(None) => vec![Block::Text("This run saved no check of its paths.".into())],
            Err(_) => vec![Block::Warning("The run's paths.csv is damaged.".into())],
        };
        Self::new("Paths", blocks)
    }
}

fn engine(run: &Run) -> Block {
    if run.engine == Engine::Sim {
        let text = "This run is simulated: the nodes ran in virtual time over a model of the \
                    links, and no real packet was sent.";
        return Block::Warning(text.to_owned());
    }
    let particulars = [
        run.links.as_ref().map(|links| format!("{links} links")),
        run.kernel.as_ref().map(|kernel| format!("kernel {kernel}")),
        run.cpus.map(|cpus| format!("CPUs: {cpus}")),
        (run.jobs.filter(|&jobs| jobs > 1)).map(|jobs| format!("divided among {jobs} jobs")),
    ];
    let particulars: Vec<_> = particulars.into_iter().flatten().collect();
    let mut text = "This run was measured in the lab, with real processes and packets".to_owned();
    if !particulars.is_empty() {
        text += &format!(" ({})", particulars.join(", "));
    }
    Block::Text(text + ".")
}
