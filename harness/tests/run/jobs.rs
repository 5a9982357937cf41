//! `fairlag run --jobs 2`, which needs two CPUs. `own_game/jobs.rs` tests what keeps jobs apart.

use crate::{DUEL, Fixture, number};

#[test]
fn each_job_plays_its_own_cell_with_its_own_nodes() {
    let fixture = Fixture::of_game(DUEL);
    fixture.run("--jobs 2", 0);
    let [fifo, cslag] = &fixture.table("summary.csv")[..] else {
        panic!("two cells ran");
    };
    assert_eq!([&fifo["contests"], &cslag["contests"]], ["20", "20"]);
    // The round trips differ by 70 ms, which cslag makes up for.
    let spread = |cell| number(cell, "spread_p50_ms");
    assert!((50.0..90.0).contains(&spread(fifo)), "{fifo:?}");
    assert!(spread(cslag) < 20.0, "{cslag:?}");
    let page = fixture.file("out/report.html");
    assert!(page.contains("divided among 2 jobs"));
}

#[test]
fn a_simulated_run_has_the_same_bytes_with_any_number_of_jobs() {
    let fixture = Fixture::of_game(DUEL);
    fixture.run("--engine sim", 0);
    let usual = fixture.files();
    for jobs in [1, 2, 5000] {
        fixture.run(&format!("--engine sim --jobs {jobs}"), 0);
        assert!(fixture.files() == usual, "with {jobs} jobs");
    }
}
