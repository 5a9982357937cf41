//! Heavy traffic: TCP at full speed, a burst to many hosts, and more than the engine can send.

use std::io::{Read, Write};
use std::net::{IpAddr, Ipv4Addr, UdpSocket};
use std::time::Duration;

use nix::sys::socket::{setsockopt, sockopt};

use crate::lab::{Host, Lab};
use crate::machine;

const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

/// Sends 2 MB from `a` to `b`, calls `halfway` when half has arrived, and checks every byte.
fn transfer(lab: &Lab, to: IpAddr, halfway: impl FnOnce()) {
    let [a, b] = ["a", "b"].map(|it| lab.0.host(it).unwrap());
    let listener = b.tcp_listener_at((to, 0)).unwrap();
    let mut sender = a.tcp_connect(listener.local_addr().unwrap()).unwrap();
    let (mut receiver, _) = listener.accept().unwrap();
    receiver.set_read_timeout(PATIENCE).unwrap();
    sender.set_write_timeout(PATIENCE).unwrap();
    let sent: Vec<u8> = (0..500_000u32).flat_map(u32::to_le_bytes).collect();
    let mut received = vec![0; sent.len()];
    std::thread::scope(|scope| {
        scope.spawn(|| sender.write_all(&sent).unwrap());
        let (first, second) = received.split_at_mut(sent.len() / 2);
        receiver.read_exact(first).unwrap();
        halfway();
        receiver.read_exact(second).unwrap();
    });
    assert!(received == sent);
    assert_eq!(lab.tcp_counter("b", "InCsumErrors"), 0.0);
}

/// Whether the lab is sure to get a buffer that holds large frames.
fn is_privileged() -> bool {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    setsockopt(&socket, sockopt::RcvBufForce, &(16 << 20)).is_ok()
}

#[test]
fn a_stream_of_tcp_arrives_whole_though_its_path_begins_to_lose_and_to_queue() {
    let _flood = machine::flood();
    let has_ipv6 = !crate::is_netem();
    for is_ipv6 in [false, has_ipv6] {
        let keys = format!("default_path.delay = '2ms'\nrun.ipv6 = {is_ipv6}");
        let (lab, _) = Lab::start(["a", "b"], &keys);
        let b = lab.0.host("b").unwrap();
        let to = b.ipv6_address().map_or(b.address().into(), IpAddr::V6);
        transfer(&lab, to, || {
            // A megabyte is 691 packets or more.
            if !crate::is_netem() && is_privileged() {
                let frames = lab.tcp_counter("b", "InSegs");
                assert!(frames < 691.0, "{frames}");
            }
            lab.0.set("default_path.rate", "100Mbit").unwrap();
            lab.0.set("default_path.loss", "1%").unwrap();
        });
        // At least 1,382 packets, of which 1% are lost, each for itself.
        let before = lab.tcp_counter("b", "InSegs");
        transfer(&lab, to, || ());
        assert!(lab.tcp_counter("b", "InSegs") - before >= 1382.0);
        assert!(lab.tcp_counter("a", "RetransSegs") > 0.0);
    }
}

/// A lab of `server` and this many players, with a socket in each.
fn crowd(players: usize, keys: &str) -> (Lab, Host, Vec<UdpSocket>) {
    let names: Vec<_> = (0..players).map(|it| format!("p{it}")).collect();
    let hosts = format!("['server', '{}']", names.join("', '"));
    let keys = format!("hosts = {hosts}\ndefault_path.delay = '5ms'\n{keys}");
    let (lab, [server]) = Lab::start(["server"], &keys.replace("ALL", &hosts));
    let socket = |name: &String| {
        let host = lab.0.host(name).unwrap();
        Host::new(host.udp_socket_at((Ipv4Addr::UNSPECIFIED, 7000)).unwrap()).udp
    };
    let sockets = names.iter().map(socket).collect();
    (lab, server, sockets)
}

#[test]
fn bursts_to_many_hosts_reach_each_in_order() {
    let _quiet = machine::without_floods();
    let (lab, server, players) = crowd(8, "");
    let address = |it| lab.0.host(&format!("p{it}")).unwrap().address();
    let addresses: Vec<_> = (0..players.len()).map(address).collect();
    for _ in 0..20 {
        for number in 0..10u8 {
            for &to in &addresses {
                server.udp.send_to(&[number], (to, 7000)).unwrap();
            }
        }
        for player in &players {
            player.set_read_timeout(PATIENCE).unwrap();
            for expected in 0..10u8 {
                let mut number = [0];
                player.recv(&mut number).unwrap();
                assert_eq!(number, [expected]);
            }
        }
    }
}

/// Each broadcast costs its sender one packet and the engine sixty, all of which are due together.
#[test]
fn an_overloaded_engine_drops_and_counts_what_it_cannot_send_in_time() {
    if crate::is_netem() {
        return;
    }
    const BROADCASTS: u64 = 4000;
    let _quiet = machine::without_floods();
    let (lab, server, players) = crowd(60, "run.lan = ALL");
    server.udp.set_broadcast(true).unwrap();
    for _ in 0..BROADCASTS {
        server
            .udp
            .send_to(&[], (Ipv4Addr::BROADCAST, 7000))
            .unwrap();
    }
    let dropped = await_all(&lab, &players, BROADCASTS * players.len() as u64, |_| ());
    assert!(dropped > 0);
}

/// Reads until each datagram that was sent has arrived or been counted as lost by the lab. Some must
/// arrive. Gives the number that the links dropped.
fn await_all(lab: &Lab, sockets: &[UdpSocket], sent: u64, mut read: impl FnMut(&[u8])) -> u64 {
    let (mut received, mut buffer) = (0, [0; 100]);
    for _ in 0..600 {
        for socket in sockets {
            socket.set_nonblocking(true).unwrap();
            while let Ok(length) = socket.recv(&mut buffer) {
                read(&buffer[..length]);
                received += 1;
            }
        }
        let stats = lab.0.stats().unwrap();
        if received > 0 && received + stats.overflowed + stats.dropped == sent {
            return stats.dropped;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("{received} of {sent} arrived: {:?}", lab.0.stats());
}

/// In a flood the userspace engine joins datagrams, which must come apart again.
#[test]
fn the_datagrams_of_a_flood_arrive_singly_and_in_order() {
    if crate::is_netem() {
        return;
    }
    const COUNT: u32 = 20_000;
    let _quiet = machine::without_floods();
    for is_ipv6 in [false, true] {
        let keys = format!("default_path.delay = '5ms'\nrun.ipv6 = {is_ipv6}");
        let (lab, _) = Lab::start(["a", "b"], &keys);
        let [a, b] = ["a", "b"].map(|name| {
            let host = lab.0.host(name).unwrap();
            let own = host
                .ipv6_address()
                .map_or(host.address().into(), IpAddr::V6);
            Host::new(host.udp_socket_at((own, 0)).unwrap()).udp
        });
        a.connect(b.local_addr().unwrap()).unwrap();
        for number in 0..COUNT {
            a.send(&number.to_le_bytes()).unwrap();
        }
        let mut last = None;
        await_all(&lab, &[b], COUNT.into(), |datagram| {
            let number = u32::from_le_bytes(datagram.try_into().unwrap());
            assert!(last.replace(number) < Some(number));
        });
    }
}
