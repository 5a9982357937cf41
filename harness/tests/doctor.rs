//! `fairlag doctor`.

mod exec_support;
#[path = "exec_support/unprivileged.rs"]
mod unprivileged;

use std::os::unix::process::CommandExt;

use exec_support::{FAIRLAG, Fixture, expect};
use nix::fcntl::{OFlag, open};
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::stat::Mode;

#[test]
fn a_working_machine_passes_and_is_measured() {
    let (out, _) = expect(0, &mut Fixture::new("").command(FAIRLAG, "doctor"));
    for subject in ["namespaces", "netem", "SCHED_FIFO", "open files"] {
        assert!(out.contains(subject), "{out}");
    }
    let links = out.lines().find(|it| it.contains("link lateness")).unwrap();
    let median = links.split_whitespace().nth(4).unwrap().parse().unwrap();
    assert!((0.001..20.0).contains(&median), "{links}");
}

#[test]
fn denied_namespaces_fail_with_a_remedy_and_the_other_findings() {
    let fixture = Fixture::new("");
    let mut doctor = fixture.command(FAIRLAG, "doctor");
    let (out, _) = expect(1, unprivileged::confine(&mut doctor, 0));
    for words in ["FAIL  namespaces", "sudo", "timer lateness", "--engine sim"] {
        assert!(out.contains(words), "{out}");
    }
}

/// What `words` prints as it fails, after `restrict` has run in a user namespace of the test's own.
#[expect(unsafe_code, reason = "only the child is in that namespace")]
fn failure(words: &str, restrict: impl Fn() -> nix::Result<()> + Send + Sync + 'static) -> String {
    let fixture = Fixture::new("");
    let mut command = fixture.command(FAIRLAG, words);
    unprivileged::confine(&mut command, 1);
    // SAFETY: the callers' closures only make system calls.
    unsafe { command.pre_exec(move || Ok(restrict()?)) };
    let (out, errors) = expect(1, &mut command);
    let said = out + &errors;
    assert!(!said.contains("apparmor"), "{said}");
    assert_eq!(
        said.contains("FAIL  namespaces"),
        words == "doctor",
        "{said}"
    );
    said
}

const EXEC: &str = "exec lab.toml a -- true";

#[test]
fn the_limit_that_forbids_a_kind_of_namespace_is_named() {
    for (words, kind, most) in [
        ("doctor", "net", "0"),
        ("doctor", "net", "1"),
        (EXEC, "net", "0"),
        (EXEC, "pid", "0"),
        (EXEC, "mnt", "0"),
        (EXEC, "uts", "0"),
    ] {
        let path = format!("/proc/sys/user/max_{kind}_namespaces");
        let said = failure(words, move || {
            let file = open(&*path, OFlag::O_WRONLY, Mode::empty())?;
            nix::unistd::write(file, most.as_bytes()).map(drop)
        });
        let remedy = format!("sysctl user.max_{kind}_namespaces=10000");
        assert!(said.contains(&remedy), "{said}");
    }
}

#[test]
fn read_only_settings_are_named_and_only_one_that_must_change_is_missed() {
    for words in ["doctor", EXEC] {
        let said = failure(words, || {
            unshare(CloneFlags::CLONE_NEWNS)?;
            let (settings, none) = (c"/proc/sys", None::<&str>);
            mount(
                Some(settings),
                settings,
                none,
                MsFlags::MS_BIND | MsFlags::MS_REC,
                none,
            )?;
            let kept = nix::sys::statvfs::statvfs(settings)?.flags().bits();
            let kept = MsFlags::from_bits_truncate(kept)
                & (MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC);
            let read_only = MsFlags::MS_BIND | MsFlags::MS_REMOUNT | MsFlags::MS_RDONLY;
            mount(none, settings, none, read_only | kept, none)
        });
        assert!(said.contains("/proc/sys is mounted read-only"), "{said}");
        let forwards = std::fs::read("/proc/sys/net/ipv4/ip_forward").unwrap() != b"0\n";
        assert!(forwards || !said.contains("ip_forward"), "{said}");
    }
}
