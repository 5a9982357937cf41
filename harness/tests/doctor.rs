//! `fairlag doctor`.

mod exec_support;
#[path = "exec_support/unprivileged.rs"]
mod unprivileged;

use exec_support::{Desk, FAIRLAG, expect};

#[test]
fn a_working_machine_passes_and_is_measured() {
    let (out, _) = expect(0, &mut Desk::new("").command(FAIRLAG, "doctor"));
    for subject in ["namespaces", "netem", "SCHED_FIFO", "open files"] {
        assert!(out.contains(subject), "{out}");
    }
    let links = out.lines().find(|it| it.contains("link lateness")).unwrap();
    let median = links.split_whitespace().nth(4).unwrap().parse().unwrap();
    assert!((0.001..20.0).contains(&median), "{links}");
}

#[test]
fn denied_namespaces_fail_with_a_remedy_and_the_other_findings() {
    let desk = Desk::new("");
    let mut doctor = desk.command(FAIRLAG, "doctor");
    let (out, _) = expect(1, unprivileged::confine(&mut doctor, 0));
    for words in ["FAIL  namespaces", "sudo", "timer lateness", "--engine sim"] {
        assert!(out.contains(words), "{out}");
    }
}
