//! The netem back end: the router forwards, and each egress has a netem for each source.

mod changes;
mod request;

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rtnetlink::{Handle, RouteMessageBuilder};

use crate::lab::{Namespace, netlink, wiring};
use crate::link::{Path, Rate};
use crate::topology::{Direction, HostId, Network};
use changes::Running;
use request::{Egress, Lane, Request};

/// Builds one lane with every part in a namespace of its own. That also loads the kernel's modules.
pub(super) fn try_kernel() -> Result<()> {
    let path = Path {
        rate: Some(Rate::from_bits_per_second(1_000_000)),
        ..Path::default()
    };
    let loopback = Egress(wiring::LOOPBACK_INDEX);
    netlink::talk(&Namespace::new()?, async |kernel| {
        send_all(&kernel, loopback.closed()).await?;
        let lane = loopback.lane(0).open(Ipv4Addr::LOCALHOST, &path, 0);
        send_all(&kernel, lane).await
    })
}

pub(super) fn start(network: &Network, seed: u64, router: &Namespace) -> Result<Running> {
    let mut seeds = Pcg64Mcg::seed_from_u64(seed);
    netlink::talk(router, async |kernel| {
        for host in network.hosts.ids() {
            send_all(&kernel, Egress(wiring::port(host)).closed()).await?;
            route_to(&kernel, host).await?;
        }
        for (&direction, path) in &network.paths {
            let source = wiring::address(direction.0);
            send_all(&kernel, lane(direction).open(source, path, seeds.random())).await?;
        }
        Ok(())
    })
    .context("cannot set up netem; --links userspace does without it")?;
    // The router has no address, so its own ICMP matches no filter and is dropped.
    router.set("ipv4/ip_forward", "1")?;
    router.enter(|| Running::spawn(network, seeds))
}

fn lane((from, to): Direction) -> Lane {
    Egress(wiring::port(to)).lane(from.index())
}

async fn send_all(kernel: &Handle, requests: impl IntoIterator<Item = Request>) -> Result<()> {
    for request in requests {
        request.send(kernel).await?;
    }
    Ok(())
}

async fn route_to(kernel: &Handle, host: HostId) -> Result<()> {
    let (port, address) = (wiring::port(host), wiring::address(host));
    let neighbour = kernel.neighbours().add(port, address.into());
    let neighbour = neighbour.link_layer_address(&wiring::HOST_MAC);
    (neighbour.execute().await)
        .context("cannot add a neighbour; see net.ipv4.neigh.default.gc_thresh3")?;
    let route = RouteMessageBuilder::<Ipv4Addr>::new()
        .destination_prefix(address, 32)
        .output_interface(port);
    Ok(kernel.route().add(route.build()).execute().await?)
}
