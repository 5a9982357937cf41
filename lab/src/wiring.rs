//! The namespaces and cables: each host has one veth to the router, where all impairment happens.

use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fairlag_net::Span;
use fairlag_net::network::{HostId, Network};
use futures_util::TryStreamExt;
use rtnetlink::packet_route::link::{InfoData, InfoVeth, LinkAttribute, State};
use rtnetlink::{Handle, LinkUnspec, LinkVeth};

use crate::addresses::{HOST_INDEX, HOST_MAC, LOOPBACK_INDEX, port};
use crate::back_end::BackEnd;
use crate::congestion::Congestion;
use crate::namespace::{Namespace, Unavailable};
use crate::offloads::Offloads;
use crate::{netlink, routing};

const HOST_INTERFACE: &str = "eth0";
/// The most that a host holds in parts of datagrams.
const REASSEMBLY_BYTES: u32 = 256 << 20;

pub struct Wiring {
    pub router: Namespace,
    hosts: Vec<Namespace>,
    /// The delay that the hosts allow for when they wait for fragments.
    longest_delay: Span,
    has_ipv6: bool,
}

impl Wiring {
    /// Connects the hosts to a router that does not yet pass anything on.
    pub fn new(network: &Network, back_end: BackEnd, congestion: &Congestion) -> Result<Self> {
        let (hosts, has_ipv6) = (&network.hosts, network.hosts.has_ipv6());
        let refusal = "this kernel has no IPv6, or was started without it; remove `run.ipv6`";
        ensure!(!has_ipv6 || kernel_has_ipv6(), Unavailable(refusal.into()));
        let wiring = Self {
            longest_delay: network.longest_delay(),
            has_ipv6,
            router: quiet_namespace()?,
            hosts: hosts
                .ids()
                .map(|_| quiet_namespace())
                .collect::<Result<_>>()?,
        };
        netlink::talk(&wiring.router, async |router| {
            for host in hosts.ids() {
                lay_cable(&router, host, wiring.host(host), back_end).await?;
            }
            Ok(())
        })
        .context("cannot make the lab's veth pairs")?;
        for host in hosts.ids() {
            let name = &hosts[host].alias;
            set_up_reassembly(wiring.host(host), wiring.longest_delay, has_ipv6)
                .and_then(|()| configure(host, wiring.host(host), back_end, congestion, has_ipv6))
                .with_context(|| format!("cannot set up {name}"))?;
        }
        netlink::talk(&wiring.router, async |router| {
            for host in hosts.ids() {
                until_up(&router, port(host)).await?;
            }
            Ok(())
        })?;
        Ok(wiring)
    }

    /// Prepares the hosts for a path with this delay.
    pub fn await_fragments_for(&mut self, delay: Span) -> Result<()> {
        if delay.duration().as_secs() > self.longest_delay.duration().as_secs() {
            (self.hosts.iter())
                .try_for_each(|host| set_up_reassembly(host, delay, self.has_ipv6))?;
            self.longest_delay = delay;
        }
        Ok(())
    }

    /// Only for the userspace engine.
    pub fn set_offloads(&self, host: HostId, offloads: Offloads) -> Result<()> {
        self.host(host).enter(|| Ok(offloads.set(HOST_INTERFACE)?))
    }

    pub fn host(&self, host: HostId) -> &Namespace {
        &self.hosts[host.index()]
    }
}

/// Fails as [`Wiring::new`] would if this machine lets no namespace be made and set up.
pub(crate) fn try_namespace() -> Result<()> {
    set_up_reassembly(&quiet_namespace()?, Span::ZERO, false)
}

/// Has a host wait for every fragment that the network may still deliver, and for no others.
fn set_up_reassembly(host: &Namespace, longest_delay: Span, has_ipv6: bool) -> Result<()> {
    // Linux gives up on a datagram once 64 fragments of others have come between two of its own,
    // as jitter soon makes them.
    host.set("ipv4/ipfrag_max_dist", "0")?;
    // Datagrams that lost a fragment fill the memory for this, and then no fragment is taken in.
    let seconds = longest_delay.duration().as_secs() + 2;
    for version in &["ipv4/ipfrag", "ipv6/ip6frag"][..=usize::from(has_ipv6)] {
        host.set(&format!("{version}_time"), &seconds.to_string())?;
        // Older kernels allow a namespace no more than the machine itself has.
        let _ = host.set(
            &format!("{version}_high_thresh"),
            &REASSEMBLY_BYTES.to_string(),
        );
    }
    Ok(())
}

fn kernel_has_ipv6() -> bool {
    std::path::Path::new("/proc/sys/net/ipv6").exists()
}

/// A namespace whose interfaces will send nothing unasked, whatever the machine's own settings.
fn quiet_namespace() -> Result<Namespace> {
    let namespace = Namespace::new()?;
    namespace.set("ipv4/ip_forward", "0")?;
    namespace.set("ipv4/conf/all/rp_filter", "0")?;
    namespace.set("ipv4/conf/default/rp_filter", "0")?;
    if kernel_has_ipv6() {
        // The default covers interfaces still to come, and so leaves loopback its ::1.
        namespace.set("ipv6/conf/default/disable_ipv6", "1")?;
    }
    Ok(namespace)
}

async fn lay_cable(
    router: &Handle,
    host: HostId,
    inside: &Namespace,
    back_end: BackEnd,
) -> Result<()> {
    let mut both_ends = vec![LinkAttribute::NumTxQueues(1), LinkAttribute::NumRxQueues(1)];
    if back_end == BackEnd::Netem {
        // netem would delay or lose a whole batch as one packet.
        both_ends.push(LinkAttribute::GsoMaxSegs(1));
    }
    let mut far_end = LinkUnspec::new_with_name(HOST_INTERFACE)
        .index(HOST_INDEX)
        .address(HOST_MAC.into())
        .setns_by_fd(inside.as_fd().as_raw_fd())
        .build();
    far_end.attributes.extend(both_ends.clone());
    let mut cable = LinkVeth::new(&format!("port{}", host.index()), HOST_INTERFACE)
        .set_info_data(InfoData::Veth(InfoVeth::Peer(far_end)))
        .index(port(host))
        .address(back_end.router_mac().into())
        .up()
        .build();
    cable.attributes.extend(both_ends);
    Ok(router.link().add(cable).execute().await?)
}

fn configure(
    host: HostId,
    inside: &Namespace,
    back_end: BackEnd,
    congestion: &Congestion,
    has_ipv6: bool,
) -> Result<()> {
    congestion.configure(inside)?;
    // Spares each packet that arrives a second lookup of its route, whose answer would be ignored.
    inside.set(&format!("ipv4/conf/{HOST_INTERFACE}/accept_local"), "1")?;
    if has_ipv6 {
        // The kernel is to make no address of its own, and to look for no router.
        for (setting, value) in [
            ("addr_gen_mode", "1"),
            ("accept_ra", "0"),
            ("disable_ipv6", "0"),
        ] {
            inside.set(&format!("ipv6/conf/{HOST_INTERFACE}/{setting}"), value)?;
        }
    }
    // Only the engine needs this, and before Linux 6.11 it costs programs the use of UDP_SEGMENT.
    if back_end == BackEnd::Userspace {
        inside.enter(|| Ok(Offloads::None.set(HOST_INTERFACE)?))?;
    }
    // Lets ping work without privilege. A user namespace can name only the one group that it maps.
    let group = nix::unistd::getegid();
    let allow_ping = |groups: &str| inside.set("ipv4/ping_group_range", groups);
    allow_ping("0 2147483647").or_else(|_| allow_ping(&format!("{group} {group}")))?;
    netlink::talk(inside, async |kernel| {
        // Without ARP, IPv6 needs no neighbour discovery, and announces no groups for it either.
        let cable = LinkUnspec::new_with_index(HOST_INDEX).arp(!has_ipv6);
        for link in [LinkUnspec::new_with_index(LOOPBACK_INDEX), cable] {
            kernel.link().set(link.up().build()).execute().await?;
        }
        routing::add_ipv4(&kernel, host, congestion).await?;
        until_up(&kernel, HOST_INDEX).await?;
        if has_ipv6 {
            routing::add_ipv6(&kernel, host, congestion).await?;
        }
        Ok(())
    })
}

/// The kernel notices a carrier in its own time, and until then drops what is sent.
async fn until_up(kernel: &Handle, index: u32) -> Result<()> {
    for _ in 0..5_000 {
        let link = kernel
            .link()
            .get()
            .match_index(index)
            .execute()
            .try_next()
            .await?;
        let is_up = LinkAttribute::OperState(State::Up);
        if link.is_some_and(|link| link.attributes.contains(&is_up)) {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    anyhow::bail!("an interface of the lab did not come up")
}
