use super::{Medium, png, svg};
use crate::report::{Axis, Figure, Panel, Point, Series, Trace, save_figures};
use crate::results::Store;

fn figure(name: &str, y: Axis, series: Vec<Series>) -> Figure {
    Figure {
        name: name.to_owned(),
        title: "A title".to_owned(),
        panels: vec![Panel::new(Axis::from_zero("Delay (ms)"), y, series)],
        footnote: "Simulated.".to_owned(),
    }
}

fn one_point(file: &str, series: &str) -> Figure {
    let series = Series::new(series, Trace::Line, [Point::new(5.0, 0.5)]);
    figure(file, Axis::share("Rate"), vec![series])
}

#[test]
fn markup_and_control_characters_in_names_stay_text() {
    let svg = svg(&one_point("a", "<b>玩家\0"), Medium::File);
    assert!(svg.contains("&lt;b&gt;玩家\\u{0}"), "{svg}");
}

#[test]
fn names_in_a_script_that_the_font_lacks_still_differ() {
    let png = |name| png(&svg(&one_point("a", name), Medium::File)).unwrap();
    assert!(png("甲") != png("乙"));
    assert!(png("甲") == png("甲"));
    // Unicode has not assigned these, so no font of the machine has them.
    assert!(png("\u{50000}") != png("\u{50001}"));
}

#[test]
fn a_number_after_a_right_to_left_name_stays_with_its_unit() {
    let svg = svg(&one_point("a", "أبو بكر, 30 ms"), Medium::File);
    assert!(svg.contains("أبو بكر\u{200e}, 30 ms"), "{svg}");
}

#[test]
fn a_png_is_opaque_to_its_edges_with_any_number_of_columns() {
    for columns in 1..=3 {
        let mut figure = one_point("a", "a");
        figure.panels = vec![figure.panels[0].clone(); columns];
        let file = png(&svg(&figure, Medium::File)).unwrap();
        let decoder = ::png::Decoder::new(std::io::Cursor::new(file));
        let mut reader = decoder.read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).unwrap();
        assert!(pixels.chunks(4).all(|it| it[3] == 255), "{columns} columns");
    }
}

#[test]
fn a_panel_without_finite_points_says_so() {
    let series = Series::new("a", Trace::Curve, [Point::new(1.0, f64::NAN)]);
    let svg = svg(
        &figure("a", Axis::share("Rate"), vec![series]),
        Medium::File,
    );
    assert!(svg.contains("no data"));
    assert!(png(&svg).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_thousand_long_names_are_thinned_and_keep_their_ends() {
    let names = (0..1000).map(|index| format!("{}-{index}", "long".repeat(50)));
    let points = (0..1000).map(|index| Point::new(1.0, f64::from(index)));
    let series = vec![Series::new("", Trace::Dots, points)];
    let figure = figure("a", Axis::categories("Player", names.collect()), series);
    let svg = svg(&figure, Medium::File);
    assert!((20..60).contains(&svg.matches('…').count()));
    assert!(svg.contains("long-0\n"));
}

#[test]
fn a_label_stands_on_the_side_of_its_point_that_the_line_leaves_free() {
    let label_top = |next: f64| -> u32 {
        let points = [Point::new(0.0, 0.5).labelled("here"), Point::new(5.0, next)];
        let series = vec![Series::new("a", Trace::Line, points)];
        let svg = svg(&figure("a", Axis::share("Rate"), series), Medium::File);
        let (before, _) = svg.split_once("here").unwrap();
        let (_, y) = before.rsplit_once(" y=\"").unwrap();
        y.split_once('"').unwrap().0.parse().unwrap()
    };
    assert!(label_top(1.0) > label_top(0.0));
}

#[test]
fn figures_no_longer_drawn_are_removed_but_not_the_users_own() {
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open(directory.path()).unwrap();
    save_figures(&store, &[one_point("old", "a")]).unwrap();
    std::fs::write(store.path("figures/mine.png"), "").unwrap();
    save_figures(&store, &[one_point("new", "a")]).unwrap();
    assert_eq!(store.files(), ["figures/new.png", "figures/new.svg"]);
    assert!(store.path("figures/mine.png").exists());
}
