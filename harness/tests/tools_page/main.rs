//! `report.html` in Chromium.

#[path = "../support/mod.rs"]
mod support;

mod browser;

use std::fs;

use browser::Browser;
use serde_json::json;
use support::Fixture;

const PHONE: u32 = 375;
const DESKTOP: u32 = 1280;

/// Expressions that list what is wrong with the open page.
const FAULTS: [(&str, &str); 4] = [
    (
        "scripts or outside resources",
        "[...document.querySelectorAll('script, link, iframe, [src], [href]:not([href^=\"#\"])')]
            .map(it => it.outerHTML)",
    ),
    (
        "figures without exactly one picture",
        "[...document.querySelectorAll('figure')]
            .filter(it => [...it.querySelectorAll('svg')]
                .filter(svg => svg.getBoundingClientRect().height > 30).length != 1)
            .map(it => it.id)",
    ),
    (
        "words in pictures that are under 8 pixels high",
        "[...document.querySelectorAll('svg text')]
            .filter(it => it.getBoundingClientRect().width > 0)
            .filter(it => parseFloat(getComputedStyle(it).fontSize)
                * it.ownerSVGElement.getScreenCTM().a < 8)
            .map(it => it.textContent)",
    ),
    (
        "words that their picture cuts off",
        "[...document.querySelectorAll('svg text')].filter(it => {
            const [own, all] = [it, it.ownerSVGElement].map(it => it.getBoundingClientRect());
            return own.left < all.left - 1 || own.right > all.right + 1
                || own.top < all.top - 1 || own.bottom > all.bottom + 1;
        }).map(it => it.textContent)",
    ),
];

impl Fixture {
    /// One that holds a simulated run of this topology in `out`.
    fn with_run(topology: &str) -> Self {
        let fixture = Self::with("t.toml", topology);
        fixture.prints("run t.toml --engine sim --contests 10 --policies fifo,bucket --out out");
        fixture
    }

    /// Checks the page in `directory` on both screens, and leaves it open on the phone's.
    fn inspect(&self, directory: &str) -> Browser {
        let page = self.0.path().join(directory).join("report.html");
        let mut browser = Browser::start();
        for width in [DESKTOP, PHONE] {
            browser.open(&page, width);
            browser.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)");
            let used = browser.evaluate("document.documentElement.scrollWidth");
            assert!(used.as_u64().unwrap() <= width.into(), "{used} of {width}");
            for (fault, expression) in FAULTS {
                assert_eq!(
                    browser.evaluate(expression),
                    json!([]),
                    "{fault} at {width}"
                );
            }
            assert_eq!(browser.requests(), [format!("file://{}", page.display())]);
        }
        browser
    }

    /// Checks that the page shows every figure in the directory's `figures/`.
    fn assert_all_figures_shown(&self, directory: &str) {
        let files = fs::read_dir(self.0.path().join(directory).join("figures")).unwrap();
        let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names
            .filter_map(|name| Some(name.strip_suffix(".svg")?.to_owned()))
            .collect();
        names.sort();
        let shown = "[...document.querySelectorAll('figure[id]')].map(it => it.id).sort()";
        assert_eq!(self.inspect(directory).evaluate(shown), json!(names));
    }
}

/// A server on the first of `names`, and a player on each of the first few.
fn topology(names: &[String]) -> String {
    let names: Vec<_> = names.iter().map(|it| json!(it).to_string()).collect();
    let player = |name| format!("{{ name = {name}, host = {name} }}");
    let players: Vec<_> = names.iter().take(3).map(player).collect();
    let path = |(at, name)| format!("{{ between = [{}, {name}], delay = '{at}ms' }}", names[0]);
    let paths: Vec<_> = names.iter().enumerate().skip(1).map(path).collect();
    format!(
        "hosts = [{}]\npaths = [{}]\nservers = [{{ host = {} }}]\nplayers = [{}]",
        names.join(", "),
        paths.join(", "),
        names[0],
        players.join(", ")
    )
}

#[test]
fn the_papers_page_shows_every_figure_on_a_phone_and_a_desktop() {
    let fixture = Fixture::empty();
    fixture.prints("run paper --engine sim --contests 20 --out out");
    fixture.assert_all_figures_shown("out");
}

#[test]
fn a_comparison_and_a_scored_log_have_pages_too() {
    let fixture = Fixture::with_run(include_str!("../../topologies/duel.toml"));
    fixture.prints("report out out --out compared");
    fixture.assert_all_figures_shown("compared");
    fixture.prints("score out/cells/fifo/events.csv --out scored");
    fixture.assert_all_figures_shown("scored");
}

#[test]
fn no_labels_of_the_network_cover_each_other_from_2_to_250_hosts() {
    let covered = "[...document.querySelectorAll('.drawing text')].flatMap((one, at, all) =>
        all.slice(0, at).filter(other => {
            const [a, b] = [one, other].map(it => it.getBoundingClientRect());
            return Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
                && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
        }).map(other => [one.textContent, other.textContent]))";
    for hosts in [2, 5, 12, 13, 250] {
        let names: Vec<_> = (0..hosts).map(|at| format!("frankfurt-{at}")).collect();
        let mut browser = Fixture::with_run(&topology(&names)).inspect("out");
        assert_eq!(browser.evaluate(covered), json!([]), "{hosts} hosts");
        let labels = browser.evaluate("document.querySelectorAll('.drawing text').length");
        assert!(labels.as_u64().unwrap() > hosts.min(13), "{hosts} hosts");
    }
}

#[test]
fn names_stay_text_however_long_or_like_markup() {
    let names = [
        "<b>".to_owned(),
        "\"'></svg><b>&lt;".to_owned(),
        "W".repeat(100),
    ];
    let mut browser = Fixture::with_run(&topology(&names)).inspect("out");
    assert_eq!(browser.evaluate("document.querySelectorAll('b').length"), 0);
    let text = browser.evaluate("document.querySelector('.timeline').innerText");
    for name in &names {
        assert!(text.as_str().unwrap().contains(name), "{name} in {text}");
    }
}
