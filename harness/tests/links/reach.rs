//! Who can reach whom, and that nothing else is on the wire.

use std::time::Duration;

use crate::assert_delay;
use crate::exec_support::{FAIRLAG, expect};
use crate::lab::{Lab, desk};
use crate::trace::{Stream, delay, is_closed};

#[test]
fn nothing_gets_through_without_a_path_that_is_up() {
    let (_lab, [a, b, c]) = Lab::start(
        ["a", "b", "c"],
        "paths = [
           { from = 'a', to = 'b' },
           { from = 'b', to = 'c' },
           { from = 'c', to = 'b', down = true },
           { from = 'c', to = 'a', loss = '100%' },
         ]",
    );
    assert_delay(delay(&a, &b), 0.0);
    assert_delay(delay(&b, &c), 0.0);
    for (from, to) in [(&b, &a), (&a, &c), (&c, &b), (&c, &a)] {
        assert!(is_closed(from, to));
    }
}

#[test]
fn hosts_may_have_names_that_no_interface_could() {
    let names = ["SW_SUPERVISOR_1", "eu-central-1-game-server", "São Paulo"];
    let (_lab, [a, b, c]) = Lab::start(names, "default_path = { delay = '5ms' }");
    assert_delay(delay(&a, &b), 5.0);
    assert_delay(delay(&b, &c), 5.0);
}

#[test]
fn ten_idle_seconds_put_no_packet_on_any_path() {
    let path = "default_path = { delay = '5ms' }";
    let (mut lab, [a, b]) = Lab::with_flags(["a", "b"], path, "--pcap p");
    // This one shows that the capture works, and would start any timer of ARP's.
    Stream::new(1, 1).send(&a, &b);
    std::thread::sleep(Duration::from_secs(10));
    lab.stop();
    assert_eq!([lab.captured("a"), lab.captured("b")], [[64], [64]]);
}

#[test]
fn two_labs_at_once_carry_only_their_own_packets() {
    let (_one, [a, b]) = Lab::pair("delay = '5ms'");
    let (_other, [other_a, other_b]) = Lab::pair("delay = '15ms'");
    assert_delay(delay(&a, &b), 5.0);
    assert_delay(delay(&other_a, &other_b), 15.0);
    assert!(is_closed(&a, &other_b));
}

/// The guest runs this both with netem and without.
#[test]
fn auto_takes_netem_if_the_kernel_has_it_and_else_says_why_not() {
    let desk = desk("hosts = ['a', 'b']");
    let exec = |links| desk.command(FAIRLAG, &format!("exec lab.toml a --links {links} -- true"));
    let has_netem = match std::env::var("FAIRLAG_TEST_LINKS") {
        Ok(links) if links == "netem" => true,
        _ => exec("netem").output().unwrap().status.success(),
    };
    let (_, notes) = expect(0, &mut exec("auto"));
    assert_eq!(notes.contains("using userspace links"), !has_netem);
    let (_, errors) = expect(i32::from(!has_netem), &mut exec("netem"));
    for words in ["sch_netem", "the kernel refuses", "--links userspace"] {
        assert_eq!(errors.contains(words), !has_netem, "{errors}");
    }
}
