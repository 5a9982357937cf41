//! The thread that stays in the router, makes the timed changes, and reads its counters at the end.

use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::{RecvTimeoutError, Sender};

use anyhow::{Context, Result};
use fairlag_net::Time;
use fairlag_net::network::{Change, Network};
use procfs::FromRead;
use procfs::net::InterfaceDeviceStatus;
use rand::Rng;
use rand_pcg::Pcg64Mcg;

use super::{Shaper, lane, send_all};
use crate::links::LinkStats;
use crate::links::control::{Control, Report, Request};
use crate::netlink;
use crate::system::monotonic;

pub(super) fn run(
    shaper: Shaper,
    mut network: Network,
    mut seeds: Pcg64Mcg,
    control: &Control,
) -> Result<LinkStats> {
    let mut changes = VecDeque::from(network.changes);
    let (mut origin, mut unanswered) = (Time::MAX, None::<Sender<Report>>);
    // How many bottlenecks each lane has had.
    let mut bottlenecks = HashMap::new();
    netlink::talk_here(async |kernel| {
        loop {
            let due = |change: &Change| origin + change.at;
            while let Some(change) = changes.pop_front_if(|it| due(it) <= monotonic()) {
                for (direction, path) in change.paths {
                    let before = network.paths.insert(direction, path.clone());
                    let before = before.expect("a change names only paths");
                    let mut requests = vec![lane(direction).alter(&path, seeds.random())];
                    if (before.rate, before.queue) != (path.rate, path.queue) {
                        let first = usize::from(before.rate.is_some());
                        let earlier = bottlenecks.entry(direction).or_insert(first);
                        requests.extend(shaper.set(lane(direction), &path, *earlier));
                        *earlier += 1;
                    }
                    (send_all(&kernel, requests).await).context("cannot change a path")?;
                }
            }
            if let Some(answer) = unanswered.take() {
                let _ = answer.send(Report {
                    lateness: None,
                    overloaded: dropped_by_interfaces()?,
                });
            }
            let wait = changes.front().map_or(Time::MAX, due) - monotonic();
            let (request, answer) = match control.requests.recv_timeout(wait.duration()) {
                Ok(received) => received,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            };
            match request {
                Request::CountChangesFrom(time) => origin = time,
                Request::ReplaceChanges(new) => {
                    changes.retain(|it| new.first().is_none_or(|first| it.at <= first.at));
                    changes.extend(new);
                }
                Request::KeepPacketsApart | Request::Report => {}
            }
            unanswered = Some(answer);
        }
    })?;
    Ok(LinkStats {
        overloaded: dropped_by_interfaces()?,
        ..LinkStats::default()
    })
}

/// Frames that found the kernel's backlog full, in either direction. Queues count theirs elsewhere.
fn dropped_by_interfaces() -> Result<u64> {
    let table = InterfaceDeviceStatus::from_file("/proc/thread-self/net/dev")?;
    Ok(table.0.values().map(|it| it.recv_drop + it.sent_drop).sum())
}
