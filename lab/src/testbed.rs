//! A running network, held by the process that is in the sandbox.

use std::path::Path;

use anyhow::Result;
use fairlag_net::Time;
use fairlag_net::network::{Change, HostId, Network};

use crate::back_end::BackEnd;
use crate::capture::{Capture, CreateFile};
use crate::keep_awake::KeepAwake;
use crate::links::control::{Report, Request, Running};
use crate::links::{self, LinkStats, Needs, Shaper};
use crate::load::Load;
use crate::namespace::Namespace;
use crate::offloads::Offloads;
use crate::setup::Setup;
use crate::wiring::Wiring;

/// Dropping it takes the network down.
pub struct Testbed {
    /// Only if the file has a `load`.
    load: Option<Load>,
    links: Running,
    capture: Option<Capture>,
    pub(crate) wiring: Wiring,
    pub(crate) network: Network,
    pub(crate) back_end: BackEnd,
    shaper: Option<Shaper>,
    keep_awake: KeepAwake,
}

impl Testbed {
    /// Returns once every path carries packets as the topology says, and any `load` has filled its
    /// queue.
    pub fn build(network: &Network, seed: u64, setup: &Setup) -> Result<Self> {
        let back_end = setup.back_end;
        let has_load = network.access.iter().any(|it| it.load.is_some());
        let loaded = has_load.then(|| network.with_load_hosts());
        let whole = loaded.as_ref().map_or(network, |it| &it.0);
        let wiring = Wiring::new(whole, back_end, &setup.congestion)?;
        let (shaper, flows) = (setup.shaper, setup.measures_flows);
        let keep_awake = KeepAwake::start(setup.spinning);
        let links = links::start(shaper, whole, seed, &wiring, flows, keep_awake.clone())?;
        let start = |(_, transfers): &(_, Vec<_>)| {
            Load::start(whole, transfers, &wiring, &setup.congestion)
        };
        Ok(Self {
            load: loaded.as_ref().map(start).transpose()?,
            links,
            capture: None,
            wiring,
            network: network.clone(),
            back_end,
            shaper: setup.shaper,
            keep_awake,
        })
    }

    /// For a caller that knows when its timing matters. No request outlasts the network.
    pub fn keep_awake_until(&self, end: Time) {
        self.keep_awake.keep_until(end);
    }

    /// Saves the hosts' packets from now on.
    pub fn capture(&mut self, create: CreateFile) -> Result<()> {
        if self.back_end == BackEnd::Userspace {
            // A capture is to show the packets of the wire.
            let mut hosts = self.network.hosts.ids();
            hosts.try_for_each(|host| self.wiring.set_offloads(host, Offloads::None))?;
            self.ask(Request::KeepPacketsApart)?;
        }
        self.capture = Some(Capture::start(create, &self.network, &self.wiring)?);
        Ok(())
    }

    /// The variable that has a program save its TLS keys beside the captured packets.
    pub fn key_log(&self) -> Option<(&'static str, &Path)> {
        Some(("SSLKEYLOGFILE", &self.capture.as_ref()?.keys))
    }

    /// Sockets opened and processes started inside [`Namespace::enter`] belong to the host.
    pub fn host(&self, host: HostId) -> &Namespace {
        self.wiring.host(host)
    }

    /// Starts the topology's changes, which count from this reading of the monotonic clock.
    pub fn count_changes_from(&self, origin: Time) {
        // Links that have failed say why in `finish`.
        self.links.ask(Request::CountChangesFrom(origin));
    }

    /// Makes the first of `changes`, which is due, and has the others replace those still to come.
    /// Gives a warning if the back end cannot be exact for it, and refuses one that it cannot make.
    pub(crate) fn replace_changes(&mut self, changes: Vec<Change>) -> Result<Option<String>> {
        let due = &changes[..1];
        let allow = |it| Needs::of_changes(&self.network, due[0].at, due).on_running_netem(it);
        let warning = self.shaper.map(allow).transpose()?.flatten();
        self.network.changes.retain(|it| it.at <= due[0].at);
        self.network.changes.extend(changes.iter().cloned());
        self.ask(Request::ReplaceChanges(changes))?;
        self.wiring
            .await_fragments_for(self.network.longest_delay())?;
        Ok(warning)
    }

    /// The links' own account so far.
    pub(crate) fn report(&self) -> Result<Report> {
        self.ask(Request::Report)
    }

    fn ask(&self, request: Request) -> Result<Report> {
        self.links.ask(request).ok_or_else(|| self.links.failure())
    }

    /// Datagrams that reached a host whose socket had no room for them.
    pub fn overflowed_datagrams(&self) -> Result<u64> {
        let overflowed = |host| {
            let host = self.host(host);
            Ok(host.counters()?.udp_rcvbuf_errors + host.ipv6_counter("Udp6RcvbufErrors"))
        };
        self.network.hosts.ids().map(overflowed).sum()
    }

    /// One for each `load` that had not filled its queue when the lab was ready.
    pub(crate) fn load_warnings(&self) -> &[String] {
        self.load.as_ref().map_or(&[], |it| &it.warnings)
    }

    /// Takes the network down. Gives its own account of how exact it was, and warnings about the
    /// `load` and about captures that lack frames.
    pub fn finish(mut self) -> Result<(LinkStats, Vec<String>)> {
        let mut warnings = self.load_warnings().to_vec();
        self.load.as_mut().map(Load::finish).transpose()?;
        let stats = self.links.stop()?;
        if let Some(mut capture) = self.capture {
            warnings.extend(capture.finish()?);
        }
        Ok((stats, warnings))
    }
}
