//! `podsim drill`

use std::path::PathBuf;
use std::sync::Arc;

use clap::ValueEnum;

use super::common::Common;
use super::{CliResult, Verdict, print};
use crate::outcome::DrillKind;
use crate::report::drill::Screen;
use crate::report::files::Folder;
use crate::report::pages::write_drill_report;
use crate::report::progress::with_progress;
use crate::study::Drills;

/// What would break? Drains and loses each node and zone, one at a time
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  podsim drill cluster.json
  podsim drill cluster.json new-release.yaml --only drain
  podsim drill app.yaml --nodes 6 --out output/drill

The exit status is 1 if a drill blocks, strands a pod or takes a workload down.")]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
    /// Run only these drills [default: all three]
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    only: Vec<Only>,
    /// Also write drill.json, charts and report.html there
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Only {
    Drain,
    Node,
    Zone,
}

impl Arguments {
    fn kinds(&self) -> Vec<DrillKind> {
        if self.only.is_empty() {
            return DrillKind::ALL.to_vec();
        }
        let kinds = self.only.iter().map(|only| match only {
            Only::Drain => DrillKind::Drain,
            Only::Node => DrillKind::Node,
            Only::Zone => DrillKind::Zone,
        });
        kinds.collect()
    }
}

pub fn run(arguments: Arguments) -> CliResult {
    let common = &arguments.common;
    let scenario = Arc::new(common.scenario()?);
    let drills = Drills::prepare(scenario, &arguments.kinds())?;
    let folder = arguments.out.as_ref().map(Folder::create).transpose()?;
    let input = common.replay_line();
    let report = with_progress("drilling", Some(drills.count() as u64), |bar| {
        drills.run(&format!("podsim run {input}"), || bar.inc(1))
    });
    common.name_not_modelled(&report.not_modelled);
    if let Some(folder) = folder {
        let only = arguments.only.iter().filter_map(Only::to_possible_value);
        let only: String = only
            .map(|kind| format!(" --only {}", kind.get_name()))
            .collect();
        folder.write_json("drill.json", &report)?;
        write_drill_report(&folder, &report, &format!("podsim drill {input}{only}"))?;
    }
    if common.is_json() {
        common.print_json(&report)?;
    } else {
        let (report, folder) = (&report, arguments.out.as_deref());
        print(&Screen { report, folder }.to_string())?;
    }
    Ok(Verdict::of(report.findings.is_empty()))
}
