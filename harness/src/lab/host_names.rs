//! Makes the hosts' names resolve, in the sandbox's mount namespace alone.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use nix::mount::{MntFlags, MsFlags, mount, umount2};

use super::address;
use crate::topology::Hosts;

const HOSTS: &str = "/etc/hosts";
const SWITCH: &str = "/etc/nsswitch.conf";
/// A cache that would answer with the machine's own names.
const NAME_CACHE: &str = "/var/run/nscd/socket";
/// Our files are made in memory mounted here for a moment. It is the one directory sure to exist.
const SCRATCH: &str = "/proc";

pub fn install(hosts: &Hosts) -> Result<()> {
    cover(HOSTS, &table(hosts))?;
    if let Ok(switch) = fs::read_to_string(SWITCH) {
        let is_kept = |line: &&str| !line.trim_start().starts_with("hosts");
        let lines: Vec<_> = switch.lines().filter(is_kept).collect();
        cover(SWITCH, &(lines.join("\n") + "\nhosts: files\n"))?;
    }
    if Path::new(NAME_CACHE).exists() {
        cover(NAME_CACHE, "")?;
    }
    Ok(())
}

/// Each host's alias, and its own name too where the file's format can hold that.
fn table(hosts: &Hosts) -> String {
    let aliases = hosts.ids().map(|id| hosts[id].alias.to_lowercase());
    let mut taken: HashSet<_> = aliases.chain(["localhost".into()]).collect();
    let mut table = String::from("127.0.0.1 localhost\n::1 localhost\n");
    for id in hosts.ids() {
        let (name, alias) = (&hosts[id].name, &hosts[id].alias);
        table += &format!("{} {alias}", address(id));
        let fits = !name.contains(|c: char| c.is_whitespace() || c == '#');
        if fits && taken.insert(name.to_lowercase()) {
            table += &format!(" {name}");
        }
        table.push('\n');
    }
    table
}

/// Shows `content` in the place of the file at `path`.
fn cover(path: &str, content: &str) -> Result<()> {
    let (none, memory) = (None::<&str>, Some("tmpfs"));
    let attempt = || -> Result<()> {
        mount(memory, SCRATCH, memory, MsFlags::empty(), none)?;
        let file = Path::new(SCRATCH).join("file");
        fs::write(&file, content)?;
        fs::set_permissions(&file, Permissions::from_mode(0o644))?;
        mount(Some(&file), path, none, MsFlags::MS_BIND, none)?;
        Ok(umount2(SCRATCH, MntFlags::MNT_DETACH)?)
    };
    attempt().with_context(|| format!("cannot give the lab its own {path}"))
}
