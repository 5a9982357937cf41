//! How labs are built on this machine.

use anyhow::Result;
use fairlag_net::network::Links;

use crate::back_end::BackEnd;
use crate::congestion::Congestion;
use crate::keep_awake::{KeepAwakeMode, Spinning};
use crate::links::{Needs, Shaper};
use crate::sandbox::Sandbox;
use crate::{links, system, wiring};

pub struct Setup {
    pub back_end: BackEnd,
    /// Why netem is not used, if it was the first choice.
    pub note: Option<String>,
    /// They say so if netem is not exact, or TCP's congestion control not the one that was asked for.
    pub warnings: Vec<String>,
    /// Whether the links keep an account of each direction's packets. They do not unless asked.
    pub measures_flows: bool,
    /// Present under netem.
    pub(crate) shaper: Option<Shaper>,
    /// Settled once, since a process that is later confined to a few CPUs would misjudge the machine.
    pub(crate) spinning: Spinning,
    pub(crate) congestion: Congestion,
}

/// What a run records of the machine.
pub struct Machine {
    pub kernel: String,
    pub cpus: usize,
    pub scheduling: &'static str,
    pub tcp_congestion: String,
}

impl Setup {
    /// Takes the sandbox, so that no lab is built outside it.
    pub fn new(
        _: Sandbox,
        (links, needs): (Links, Needs),
        tcp_congestion: &str,
        keep_awake: KeepAwakeMode,
    ) -> Result<Self> {
        wiring::try_namespace()?;
        let choice = links::choose(links, needs)?;
        let (congestion, warning) = Congestion::choose(tcp_congestion)?;
        Ok(Self {
            back_end: choice.back_end,
            shaper: choice.shaper,
            note: choice.note,
            warnings: choice.warning.into_iter().chain(warning).collect(),
            measures_flows: false,
            spinning: keep_awake.into(),
            congestion,
        })
    }

    /// What those who run their own programs need to know about TCP.
    pub fn caveat(&self) -> Option<String> {
        self.congestion.caveat()
    }

    pub fn machine(&self) -> Result<Machine> {
        let system = nix::sys::utsname::uname()?;
        Ok(Machine {
            kernel: system.release().to_string_lossy().into_owned(),
            cpus: std::thread::available_parallelism()?.get(),
            scheduling: if system::may_run_in_real_time() {
                "fifo"
            } else {
                "normal"
            },
            tcp_congestion: self.congestion.name.clone(),
        })
    }
}
