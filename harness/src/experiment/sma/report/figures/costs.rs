//! The figures of what each design costs its players, its peers and its server.

use super::{by_design, per_area};
use crate::experiment::sma::report::Cells;
use crate::experiment::sma::report::load::{DOWNLOAD, EVENTS, UPLOAD};
use crate::experiment::sma::report::measured::Measured;
use crate::experiment::sma::report::recovery::Effect;
use crate::experiment::sma::report::times::Times;
use crate::report::{Axis, Panel, Point, Trace};

type Reading = fn(&Measured) -> Option<f64>;

/// A panel for each reading, against the size of a study.
fn by_size(
    cells: &Cells,
    x: (&str, fn(&Measured) -> f64),
    y: impl IntoIterator<Item = (Axis, Reading)>,
) -> Vec<Panel> {
    let panel = |(axis, reading)| {
        let series = by_design(cells, Trace::Line, |group| {
            let point = |(_, repeats): (_, Cells)| {
                Some(Point::new(x.1(repeats[0]), repeats.size(reading)?))
            };
            group.by_size().into_iter().filter_map(point).collect()
        });
        Panel::new(Axis::from_zero(x.0), axis, series)
    };
    y.into_iter().map(panel).collect()
}

pub fn balance(cells: &Cells) -> (String, Vec<Panel>) {
    let axis = |label| Axis::logarithmic(label, &[1.0]);
    let readings: [(_, Reading); 2] = [
        (axis("Upload, busiest over mean"), |it| it.imbalance(UPLOAD)),
        (axis("Events applied, busiest over mean"), |it| {
            it.imbalance(EVENTS)
        }),
    ];
    let peers = cells.only(|it| it.spec.design != "client-server");
    let note = "Among the peers; the server is left out. 1 is perfectly even.";
    (
        note.to_owned(),
        by_size(&peers, ("Players to an area", per_area), readings),
    )
}

pub fn server(cells: &Cells) -> (String, Vec<Panel>) {
    let readings: [(_, Reading); 3] = [
        (
            Axis::from_zero("Records saved (1/s)"),
            Measured::server_saves,
        ),
        (Axis::from_zero("Download (Mbit/s)"), |it| {
            it.at_server(DOWNLOAD)
        }),
        (Axis::logarithmic("Upload (Mbit/s)", &[]), |it| {
            it.at_server(UPLOAD)
        }),
    ];
    let note = "The server of client-server has no disk.";
    (
        note.to_owned(),
        by_size(cells, ("Players to an area", per_area), readings),
    )
}

pub fn npcs(cells: &Cells) -> (String, Vec<Panel>) {
    let readings: [(_, Reading); 2] = [
        (
            Axis::from_zero("NPCs' events applied (1/s)"),
            Measured::server_npc_events,
        ),
        (
            Axis::from_zero("Records saved (1/s)"),
            Measured::server_saves,
        ),
    ];
    let note =
        "With one player to sixteen areas. A data server runs the NPCs of areas with nobody near.";
    let areas = |it: &Measured| f64::from(it.spec.side.pow(2));
    (note.to_owned(), by_size(cells, ("Areas", areas), readings))
}

fn quantiles(cells: &Cells, title: &str, of: fn(&Measured) -> Option<Times>) -> Panel {
    let series = by_design(cells, Trace::Dots, |group| {
        let means = [
            group.size(|it| Some(of(it)?.p50)),
            group.size(|it| of(it)?.tail()),
        ];
        let point = |(mean, place): (Option<_>, u8)| Some(Point::new(f64::from(place), mean?));
        means.into_iter().zip(0..).filter_map(point).collect()
    });
    let x = Axis::categories("", ["median", "99th percentile"].map(String::from).to_vec());
    Panel::new(x, Axis::from_zero("Time (ms)"), series).titled(title)
}

pub fn crossing(cells: &Cells) -> (String, Vec<Panel>) {
    let panels = vec![
        quantiles(cells, "The avatar has no working owner", |it| {
            it.crossings.pause
        }),
        quantiles(cells, "The next move is held up", |it| {
            it.crossings.move_delay
        }),
    ];
    let count = |(_, group): (_, Cells)| group.iter().map(|it| it.crossings.count).sum::<usize>();
    let most = cells.by_design().into_iter().map(count).max().unwrap_or(0);
    let note = format!(
        "From up to {most} crossings under each design. A 99th percentile needs 100 in one repeat. \
         Under client-server the owner never changes."
    );
    (note, panels)
}

pub fn agreement(cells: &Cells) -> (String, Vec<Panel>) {
    let note =
        "From an event at its owner until the last observer holds that state or a later one.";
    (
        note.to_owned(),
        vec![quantiles(cells, "", |it| it.agreement.as_ref()?.times)],
    )
}

pub fn harm(cells: &Cells) -> (String, Vec<Panel>) {
    let spec = &cells[0].spec;
    let name = |it: &Effect| {
        format!(
            "{} s, {}",
            (it.mark.at - spec.measure_start).millis() / 1e3,
            it.mark.what
        )
    };
    let names: Vec<_> = cells[0].effects().iter().take(12).map(name).collect();
    let panel = |cells: &Cells, title: &str, label: &str, of: fn(&Effect) -> Option<usize>| {
        let series = by_design(cells, Trace::Dots, |group| {
            let point = |index| {
                let mean = group.size(|it| Some(of(it.effects().get(index)?)? as f64))?;
                Some(Point::new(mean, index as f64))
            };
            (0..names.len()).filter_map(point).collect()
        });
        Panel::new(
            Axis::from_zero(label),
            Axis::categories("", names.clone()),
            series,
        )
        .titled(title)
    };
    let (stalled, lost) = ("Actions that waited over 1 s", "Acknowledged events lost");
    // What that one server loses says only when it died, and would flatten the rest.
    let peers = &cells.only(|it| it.spec.design != "client-server");
    let (near, far) = ("On the server's side", "Cut off from the server");
    let panels = vec![
        panel(cells, near, stalled, |it| Some(it.server_side.stalled)),
        panel(peers, near, lost, |it| Some(it.server_side.lost)),
        panel(cells, far, stalled, |it| Some(it.cut_off?.stalled)),
        panel(peers, far, lost, |it| Some(it.cut_off?.lost)),
    ];
    let mut note = "An action is on the side of the node that sent it.".to_owned();
    if let Some(all) = (cells.design("client-server")).size(|it| Some(it.lost.len() as f64)) {
        note += &format!(
            " The losses of client-server are not drawn: it loses all that it has acknowledged \
             when its server dies, which here came to {:.0} events.",
            all.value
        );
    }
    (note, panels)
}
