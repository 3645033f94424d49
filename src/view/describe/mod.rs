//! `kubectl describe`, without the lines about what podsim does not keep (addresses, env, mounts).

mod node;
mod other;
mod page;
mod pod;
mod workload;

use rustc_hash::FxHashMap;

use super::events::{self, EventView};
use super::{Found, select, words};
use crate::cluster::{Cluster, Subject};
use crate::model::Object;
use crate::model::command::Selection;
use crate::model::workload::Workload;
use page::Page;

/// What `kubectl describe` prints, or its error.
pub fn describe(cluster: &Cluster, selection: &Selection) -> Result<String, String> {
    let selected = select(cluster, selection)?;
    if selected.is_empty() {
        return Ok(words::nothing_found(selection.namespace.as_deref()));
    }
    let mut events_by_subject: FxHashMap<_, Vec<EventView>> = FxHashMap::default();
    for event in events::all(cluster) {
        let events = events_by_subject.entry(event.subject()).or_default();
        events.push(event);
    }
    let pages = selected.iter().map(|found| {
        let object = found.object(cluster);
        let meta = object.meta();
        let namespace = meta.namespace.clone().unwrap_or_default();
        let subject = (object.kind().names().kind, namespace, meta.name.to_string());
        let events = events_by_subject.get(&subject).into_iter().flatten();
        let events = events.filter(|event| !is_about_namesake(cluster, event, found));

        let mut page = Page::default();
        add_body(&mut page, cluster, object.clone());
        add_events(&mut page, cluster, events);
        page.finish()
    });
    Ok(pages.collect::<Vec<_>>().join("\n\n"))
}

/// A StatefulSet's pod has the name of the one that it replaced.
fn is_about_namesake(cluster: &Cluster, event: &EventView, found: &Found) -> bool {
    match (&event.event.subject, found) {
        (Subject::Pod { serial, .. }, Found::Pod(id)) => *serial != cluster.pod(*id).serial,
        _ => false,
    }
}

fn add_body(page: &mut Page, cluster: &Cluster, object: Object) {
    page.field("Name", &object.meta().name);
    if object.kind().names().is_namespaced {
        page.field("Namespace", object.meta().namespace());
    }
    match (&object, object.body::<Workload>()) {
        (Object::Pod(pod), _) => pod::add_pod(page, pod),
        (Object::Node(node), _) => node::add_node(page, cluster, node),
        (Object::Budget(budget), _) => other::add_budget(page, budget),
        (_, Some(body)) => workload::add_workload(page, cluster, object.kind(), body),
        _ => other::add_fields(page, object),
    }
}

fn add_events<'a>(
    page: &mut Page,
    cluster: &Cluster,
    events: impl Iterator<Item = &'a EventView<'a>>,
) {
    let rows = events.map(|view| {
        [
            view.severity().to_owned(),
            view.event.reason.to_owned(),
            view.age(cluster),
            view.source(),
            cluster.event_message(view.event),
        ]
    });
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() {
        return page.field("Events", words::NONE);
    }
    let headings = ["Type", "Reason", "Age", "From", "Message"];
    page.section("Events", |page| page.table(headings, rows));
}
