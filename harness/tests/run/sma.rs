//! The peer-to-peer world.

use crate::{Fixture, number};

#[test]
fn real_peers_lose_nothing_when_an_owner_a_manager_and_the_data_server_are_killed() {
    let fixture = Fixture::of_game(
        r#"
        hosts = ["data", "east", "west"]
        default_path = { delay = "25ms" }
        servers = [{ host = "data" }]
        players = [
          { name = "e", host = "east", count = 12 },
          { name = "w", host = "west", count = 12 },
        ]
        changes = [
          { at = "1s", crash = "owner" },
          { at = "5s", crash = "manager" },
          { at = "11s", crash = "data-server" },
          { at = "12s", restart = "data-server" },
        ]
        sweep.designs = ["sma"]
        [workload]
        kind = "sma"
        side = 3
        shared = 10
        move_period = "1s"
        duration = "1s"
        "#,
    );
    fixture.run("", 0);
    for cell in fixture.table("summary.csv") {
        let outcome = [&cell["engine"], &cell["violations"], &cell["lost"]];
        assert_eq!(
            outcome,
            ["lab", "0", "0"],
            "{:?}",
            fixture.table("violations.csv")
        );
        assert!(number(&cell, "actions") >= 48.0, "{cell:?}");
    }
    let [owner, manager, server] = &fixture.table("faults.csv")[..] else {
        panic!("there were three faults");
    };
    // No sooner than silence gives the dead away.
    for fault in [owner, manager] {
        assert!(number(fault, "plays_again_s") > 0.9, "{fault:?}");
    }
    assert_eq!(server["killed"], "data-server");
}

#[test]
fn every_study_has_its_figure_and_every_claim_its_verdict() {
    let fixture = Fixture::of_game(
        r#"
        hosts = ["data", "a", "b", "c", "d", "e", "f", "g", "h", "<i>"]
        default_path = { delay = "25ms" }
        servers = [{ host = "data" }]
        changes = [{ at = "1s", crash = "<i>" }]
        workload = { kind = "sma", side = 3, shared = 5, duration = "3s" }
        sweep = { designs = ["sma", "client-server"], crowds = [1, 4], worlds = [3, 5], rings = [20] }
        "#,
    );
    assert!(fixture.run("--engine sim", 0).contains("simulated"));
    let claims = fixture.table("claims.csv");
    let verdicts: Vec<_> = claims
        .iter()
        .map(|it| [&it["id"], &it["verdict"]])
        .collect();
    assert_eq!(verdicts[0], ["sma-response", "holds"]);
    // Four times the players hear each update.
    assert_eq!(verdicts[2], ["sma-scalability", "fails"]);
    let files = fixture.files();
    for figure in ["response", "load", "crowding", "growth", "recovery", "hops"] {
        let name = format!("out/figures/sma-{figure}.svg");
        let svg = String::from_utf8_lossy(&files[&fixture.path(&name)]);
        assert!(
            svg.contains("simulated") && !svg.contains("<i>"),
            "{figure}"
        );
    }
}
