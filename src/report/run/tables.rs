//! The CSV files of a run.

use std::io;

use rayon::prelude::*;

use super::CSV_FILES;
use crate::outcome::{Event, History, Subject};
use crate::report::csv::Rows;
use crate::report::files::{Folder, WriteError};
use crate::time::Time;

const MILLIS_PER_CORE: u64 = 1000;

type Fill = fn(&mut Rows, &History) -> io::Result<()>;

pub fn write(folder: &Folder, history: &History) -> Result<(), WriteError> {
    let tables: [(&str, Fill); 4] = [
        (POD_COLUMNS, pods),
        (NODE_COLUMNS, nodes),
        (EVENT_COLUMNS, events),
        (SERIES_COLUMNS, series),
    ];
    let files = CSV_FILES.into_par_iter().zip(tables);
    files.try_for_each(|(name, (columns, fill))| {
        folder.write_csv(name, columns.split(','), |rows| fill(rows, history))
    })
}

const POD_COLUMNS: &str =
    "namespace,name,workload,node,zone,created,scheduled,ready,ended,state,cpu,memory";

fn pods(rows: &mut Rows, history: &History) -> io::Result<()> {
    for pod in &history.pods {
        let (workload, node) = (history.workload_of(pod), history.node_of(pod));
        rows.text(&workload.namespace)
            .text(history.pod_name(pod))
            .optional_text(workload.key.as_deref())
            .optional_text(node.map(|node| &*node.name))
            .optional_text(node.and_then(|node| node.zone.as_deref()))
            .time(pod.created)
            .time(pod.scheduled)
            .time(pod.ready)
            .time(pod.ended)
            .text(pod.state())
            .decimal(pod.cpu_millis, MILLIS_PER_CORE)
            .integer(pod.memory_bytes)
            .end_row()?;
    }
    Ok(())
}

const NODE_COLUMNS: &str = "name,zone,pool,added,removed,status,taints,pods,cpuRequested,cpuAllocatable,memoryRequested,memoryAllocatable,hourlyCost";

fn nodes(rows: &mut Rows, history: &History) -> io::Result<()> {
    for (node, load) in history.nodes.iter().zip(history.loads_at(history.end)) {
        if node.added() == Time::NEVER {
            continue;
        }
        let condition = node.condition_at(history.end);
        rows.text(&node.name)
            .optional_text(node.zone.as_deref())
            .optional_text(node.pool.as_deref())
            .time(node.added())
            .time(node.removed())
            .text(condition.map_or("Deleted", |condition| condition.status()))
            .optional_text(
                condition
                    .map(|condition| condition.taints.join(" "))
                    .as_deref(),
            )
            .integer(load.pods)
            .decimal(load.cpu_millis, MILLIS_PER_CORE)
            .decimal(node.cpu_millis, MILLIS_PER_CORE)
            .integer(load.memory_bytes)
            .integer(node.memory_bytes)
            .number(node.hourly_cost)
            .end_row()?;
    }
    Ok(())
}

const EVENT_COLUMNS: &str = "time,reason,kind,namespace,name,node,message";

fn events(rows: &mut Rows, history: &History) -> io::Result<()> {
    let mut message = String::new();
    for event in &history.events {
        let [kind, namespace, name] = subject_of(event, history);
        let node = event.node.and_then(|node| history.nodes.get(node as usize));
        let node = node.map_or("", |node| &node.name);
        message.clear();
        match &event.message {
            Some(own) => message.push_str(own),
            None if event.reason == "Scheduled" => {
                message.extend(["Successfully assigned ", namespace, "/", name, " to ", node]);
            }
            None => {}
        }
        rows.time(event.time);
        for text in [event.reason, kind, namespace, name, node, &message] {
            rows.text(text);
        }
        rows.end_row()?;
    }
    Ok(())
}

fn subject_of<'a>(event: &'a Event, history: &'a History) -> [&'a str; 3] {
    match &event.subject {
        Subject::Pod(index) => {
            let pod = &history.pods[*index as usize];
            [
                "Pod",
                &history.workload_of(pod).namespace,
                history.pod_name(pod),
            ]
        }
        Subject::Other(names) => names.each_ref().map(|name| &**name),
    }
}

const SERIES_COLUMNS: &str = "time,pending,bound,ready,nodes,cpuRequested,cpuAllocatable,memoryRequested,memoryAllocatable,hourlyCost";

fn series(rows: &mut Rows, history: &History) -> io::Result<()> {
    let points = history.series.points();
    let before_end = points.last().filter(|(time, _)| *time < history.end);
    let at_end = before_end.map(|&(_, sample)| (history.end, sample));
    for (time, sample) in points.iter().chain(&at_end) {
        rows.time(*time)
            .integer(sample.pending)
            .integer(sample.bound)
            .integer(sample.ready)
            .integer(sample.nodes)
            .decimal(sample.cpu_requested_millis, MILLIS_PER_CORE)
            .decimal(sample.cpu_allocatable_millis, MILLIS_PER_CORE)
            .integer(sample.memory_requested_bytes)
            .integer(sample.memory_allocatable_bytes)
            .number(sample.hourly_cost)
            .end_row()?;
    }
    Ok(())
}
