//! The charts and `report.html` of a drill.

use std::cmp::Reverse;

use super::{OrderedMap, OrderedSet};
use crate::model::Text;
use crate::outcome::{DrillKind, DrillReport, Finding, Problem};
use crate::report::chart::{Chart, Colour, Columns, HeatMap, Plot, Unit, style};
use crate::report::files::{Folder, WriteError};
use crate::report::html::{Cell, Content, Page};
use crate::report::{Tone, words};

const ROWS_MAX: usize = 30;
const COLUMNS_MAX: usize = 40;
/// Least grave first.
const PROBLEMS: [(Problem, &str, Colour); 3] = [
    (Problem::Pending, "left Pending", style::ORANGE),
    (Problem::DrainBlocked, "drain blocked", style::BLUE),
    (Problem::Down, "down", style::WINE),
];

/// Writes the charts and `report.html`, which says that `command` reproduces it.
pub fn write_drill_report(
    folder: &Folder,
    report: &DrillReport,
    command: &str,
) -> Result<(), WriteError> {
    let rows = Rows::new(report);
    let harmful: OrderedSet<_> = report.findings.iter().map(drill_of).collect();
    let drills = words::counted(report.drills, "drill");
    let verdict = match harmful.len() {
        0 => format!("Nothing broke in {drills}"),
        count => format!(
            "{} of {drills} broke something, in {}",
            words::count(count),
            words::counted(rows.0.len(), "workload")
        ),
    };
    let mut charts = vec![totals(report, &rows, &verdict)];
    charts.extend(by_drill(report, &rows));
    let figure = |&(problem, name, _): &(Problem, &'static str, Colour)| {
        let findings = report
            .findings
            .iter()
            .filter(|finding| finding.problem == problem);
        let workloads: OrderedSet<_> = findings.map(|finding| &finding.workload).collect();
        (words::counted(workloads.len(), "workload"), name)
    };
    folder.write_page(&Page {
        title: format!("drill {}", report.name),
        tone: Tone::of(report.findings.is_empty()),
        verdict,
        figures: PROBLEMS.iter().rev().map(figure).collect(),
        sections: vec![
            causes(report).headed("What to fix, worst first"),
            Content::list(&report.assumptions).headed("Assumptions"),
            Content::list(&report.not_modelled).headed("Not modelled"),
            Content::Pictures(folder.write_charts(&charts)?).headed("Charts"),
            findings(report).headed("Every finding"),
        ],
        command: command.to_owned(),
    })
}

fn drill_of(finding: &Finding) -> (DrillKind, &Text) {
    (finding.drill, &finding.target)
}

fn action(kind: DrillKind) -> &'static str {
    match kind {
        DrillKind::Drain => "drain",
        DrillKind::Node => "lose node",
        DrillKind::Zone => "lose zone",
    }
}

fn drill_name((kind, target): (DrillKind, &Text)) -> String {
    format!("{} {target}", action(kind))
}

fn rank_of(problem: Problem) -> usize {
    PROBLEMS
        .iter()
        .position(|known| known.0 == problem)
        .unwrap_or(0)
}

/// The workloads, worst first. The last row stands for all that do not get their own.
struct Rows<'a>(OrderedSet<&'a Text>);

impl Rows<'_> {
    fn new(report: &DrillReport) -> Rows<'_> {
        Rows(
            report
                .findings
                .iter()
                .map(|finding| &finding.workload)
                .collect(),
        )
    }

    fn of(&self, finding: &Finding) -> usize {
        self.0
            .get_index_of(&finding.workload)
            .unwrap_or(0)
            .min(ROWS_MAX)
    }

    fn names(&self) -> Vec<String> {
        let own = self.0.iter().take(ROWS_MAX);
        let mut names: Vec<_> = own.map(|key| words::short_name(key).to_owned()).collect();
        match self.0.len() {
            0 => names.push("any workload".to_owned()),
            count if count > ROWS_MAX => names.push(words::counted(count - ROWS_MAX, "other")),
            _ => {}
        }
        names
    }
}

fn totals(report: &DrillReport, rows: &Rows, verdict: &str) -> Chart {
    let (kinds, names) = (&report.drills_by_kind, rows.names());
    let mut cells = vec![vec![Some(0.0); kinds.len()]; names.len()];
    let hits: OrderedSet<_> = report
        .findings
        .iter()
        .map(|finding| (rows.of(finding), drill_of(finding)))
        .collect();
    let mut counts = OrderedMap::<_, f64>::default();
    for (row, (kind, _)) in hits {
        *counts.entry((row, kind)).or_default() += 1.0;
    }
    for ((row, kind), count) in counts {
        if let Some((column, _, &drills)) = kinds.get_full(&kind) {
            cells[row][column] = Some(count / drills as f64);
        }
    }
    let column = |(&kind, &drills): (_, &usize)| {
        format!("{} ({})", action(kind), words::counted(drills, "drill"))
    };
    let plot = HeatMap {
        rows: names,
        columns: Columns::Named(String::new(), kinds.iter().map(column).collect()),
        cells,
        value: Unit::Share.axis("drills with a finding"),
        classes: Vec::new(),
        absent: String::new(),
    };
    Chart {
        name: "workloads-by-kind-of-drill".into(),
        title: verdict.to_owned(),
        subtitle: "The share of each kind of drill in which a workload blocks, is left Pending or goes down".into(),
        panels: Plot::Heat(plot).alone(),
    }
}

/// `None` if nothing broke.
fn by_drill(report: &DrillReport, rows: &Rows) -> Option<Chart> {
    let mut drills = OrderedMap::<_, OrderedSet<&Text>>::default();
    for finding in &report.findings {
        drills
            .entry(drill_of(finding))
            .or_default()
            .insert(&finding.workload);
    }
    drills.sort_by_cached_key(|_, workloads| Reverse(workloads.len()));
    let (&worst, hit) = drills.first()?;
    let title = format!(
        "The worst drill, {}, hits {}",
        drill_name(worst),
        words::counted(hit.len(), "workload")
    );
    let which = match drills.len() {
        0..=COLUMNS_MAX => "each drill that broke something".to_owned(),
        _ => format!("the {COLUMNS_MAX} drills that broke most"),
    };
    drills.truncate(COLUMNS_MAX);
    drills.sort_keys();
    let names = rows.names();
    let mut cells = vec![vec![None::<f64>; drills.len()]; names.len()];
    for finding in &report.findings {
        if let Some(column) = drills.get_index_of(&drill_of(finding)) {
            let cell = &mut cells[rows.of(finding)][column];
            *cell = Some(cell.unwrap_or(0.0).max(rank_of(finding.problem) as f64));
        }
    }
    let plot = HeatMap {
        rows: names,
        columns: Columns::Named(
            String::new(),
            drills.keys().copied().map(drill_name).collect(),
        ),
        cells,
        value: Unit::Count.axis(""),
        classes: PROBLEMS
            .iter()
            .map(|&(_, name, colour)| (name.to_owned(), colour))
            .collect(),
        absent: "unharmed".into(),
    };
    Some(Chart {
        name: "workloads-by-drill".into(),
        title,
        subtitle: format!("The gravest problem of each workload in {which}"),
        panels: Plot::Heat(plot).alone(),
    })
}

fn causes(report: &DrillReport) -> Content {
    let rows = report.groups().map(|group| {
        vec![
            Cell::name(&group[0].workload),
            Cell::text(group[0].cause.title()),
            Cell::number(group.len() as f64, Unit::Count),
            Cell::text(group[0].fix),
        ]
    });
    Content::table(["workload", "problem", "drills", "fix"], rows)
}

fn findings(report: &DrillReport) -> Content {
    let rows = report.findings.iter().map(|finding| {
        vec![
            Cell::name(&finding.workload),
            Cell::name(drill_name(drill_of(finding))),
            Cell::name(PROBLEMS[rank_of(finding.problem)].1),
            Cell::text(&finding.message),
            Cell::code(&finding.replay),
        ]
    });
    Content::table(
        ["workload", "drill", "problem", "particulars", "replay"],
        rows,
    )
}
