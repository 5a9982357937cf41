//! A host's sockets, from the kernel's tables, so that no program is sent anything.

use std::net::{IpAddr, SocketAddr};

use super::Namespace;

pub struct Socket {
    pub local: SocketAddr,
    /// Whether it takes connections or datagrams from anyone.
    pub is_listening: bool,
    /// What TCP has yet to deliver for a program that has closed the socket.
    pub abandoned_bytes: u64,
}

pub fn list(host: &Namespace) -> Vec<Socket> {
    const LISTENING: &str = "0A";
    const UNCONNECTED: &str = "07";
    let tables = [
        ("tcp", LISTENING),
        ("tcp6", LISTENING),
        ("udp", UNCONNECTED),
        ("udp6", UNCONNECTED),
    ];
    let mut sockets = Vec::new();
    for (table, listening) in tables {
        // A kernel without IPv6 lacks two of them.
        let rows = host.statistics(table).unwrap_or_default();
        sockets.extend(rows.lines().filter_map(|row| parse(row, listening)));
    }
    sockets
}

fn parse(row: &str, listening: &str) -> Option<Socket> {
    let fields: Vec<_> = row.split_whitespace().collect();
    let [_, local, _, state, queues, _, _, _, _, inode, ..] = fields[..] else {
        return None;
    };
    let (address, port) = local.split_once(':')?;
    let unacknowledged = u64::from_str_radix(queues.split_once(':')?.0, 16).ok()?;
    Some(Socket {
        local: (parse_address(address)?, u16::from_str_radix(port, 16).ok()?).into(),
        is_listening: state == listening,
        abandoned_bytes: if inode == "0" { unacknowledged } else { 0 },
    })
}

/// The kernel prints each four bytes as a number in the machine's byte order.
fn parse_address(digits: &str) -> Option<IpAddr> {
    let mut bytes = Vec::new();
    for start in (0..digits.len()).step_by(8) {
        let word = u32::from_str_radix(digits.get(start..start + 8)?, 16).ok()?;
        bytes.extend(word.to_ne_bytes());
    }
    match <[u8; 4]>::try_from(bytes) {
        Ok(four) => Some(four.into()),
        Err(bytes) => Some(IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical()),
    }
}
