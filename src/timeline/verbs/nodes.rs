//! The verbs that mark nodes: `cordon`, `uncordon`, `taint` and `fail`.

use super::target::{for_each, note_nothing_found};
use crate::cluster::{Cluster, NodeId};
use crate::model::Object;
use crate::model::command::{Failure, NodeTarget, Retaint, Selection};
use crate::model::rules::Taint;
use crate::timeline::drain::set_cordon;
use crate::timeline::task::Context;
use crate::view::{self, Found};

fn id_of(cluster: &Cluster, object: &Object) -> Option<NodeId> {
    match object {
        Object::Node(node) => cluster.find_node(&node.metadata.name),
        _ => None,
    }
}

fn selected(cluster: &Cluster, selection: &Selection) -> Result<Vec<NodeId>, String> {
    let found = view::select(cluster, selection)?;
    let ids = found.iter().filter_map(|one| match one {
        Found::Other(object) => id_of(cluster, object),
        Found::Pod(_) => None,
    });
    Ok(ids.collect())
}

/// The nodes that `fail` or `reclaim` hits.
pub fn targeted(
    cluster: &Cluster,
    target: &NodeTarget,
    picked: &[NodeId],
) -> Result<Vec<NodeId>, String> {
    let NodeTarget::Selected(selection) = target else {
        return Ok(picked.to_vec());
    };
    let nodes = selected(cluster, selection)?;
    if nodes.is_empty() {
        let labels = &selection.labels;
        return Err(format!("error: no node has the labels {labels}"));
    }
    Ok(nodes)
}

/// Returns the nodes.
pub fn cordon(
    context: &mut Context,
    selection: &Selection,
    is_cordoned: bool,
) -> Result<Vec<NodeId>, String> {
    let nodes = selected(context.cluster, selection)?;
    if nodes.is_empty() {
        note_nothing_found(context.cluster, selection);
    }
    let verb = if is_cordoned {
        "cordoned"
    } else {
        "uncordoned"
    };
    for &node in &nodes {
        let is_changed = set_cordon(context.cluster, node, is_cordoned);
        let already = if is_changed { "" } else { "already " };
        let name = context.cluster.node(node).name();
        let output = &mut context.output;
        output.line(format_args!("node/{name} {already}{verb}"));
    }
    Ok(nodes)
}

pub fn fail(
    context: &mut Context,
    target: &NodeTarget,
    picked: &[NodeId],
    failure: &Failure,
) -> Result<(), String> {
    let lasting = failure.lasting.as_ref();
    let lasting = lasting.map(|lasting| lasting.sample(&mut context.random("fail")));
    for node in targeted(context.cluster, target, picked)? {
        context.shared.outages.begin(context.cluster, node, lasting);
        let name = context.cluster.node(node).name();
        context.output.line(format_args!("node/{name} failed"));
    }
    Ok(())
}

pub fn taint(context: &mut Context, retaint: &Retaint) -> Result<(), String> {
    let act = |context: &mut Context, object: Object| {
        let cluster = &mut *context.cluster;
        let id = id_of(cluster, &object).ok_or("error: only nodes have taints")?;
        let node = cluster.node(id);
        let taints = retainted(node.name(), node.taints(), retaint)?;
        cluster.edit_node(id, |node| node.spec.taints = taints);
        Ok(match (retaint.add.is_empty(), retaint.remove.is_empty()) {
            _ if retaint.overwrite => "modified",
            (false, false) => "modified",
            (false, true) => "tainted",
            (true, _) => "untainted",
        })
    };
    for_each(context, &retaint.selection, act).map(drop)
}

/// A taint is known by its key and effect. New ones go to the front.
fn retainted(node: &str, old: &[Taint], retaint: &Retaint) -> Result<Vec<Taint>, String> {
    let is_replaced = |taint: &&Taint| {
        let mut added = retaint.add.iter();
        added.any(|new| (&new.key, new.effect) == (&taint.key, taint.effect))
    };
    let clashes: Vec<&str> = old
        .iter()
        .filter(is_replaced)
        .map(|one| &*one.key)
        .collect();
    if !retaint.overwrite && !clashes.is_empty() {
        return Err(format!(
            "error: node {node} already has {} taint(s) with same effect(s) and --overwrite is false",
            clashes.join(",")
        ));
    }
    let kept = old.iter().filter(|taint| !is_replaced(taint));
    let mut taints: Vec<Taint> = retaint.add.iter().chain(kept).cloned().collect();
    for (key, effect) in &retaint.remove {
        let before = taints.len();
        taints.retain(|one| one.key != *key || effect.is_some_and(|gone| gone != one.effect));
        if taints.len() == before {
            let effect = effect.map(|one| format!(":{one:?}")).unwrap_or_default();
            return Err(format!("error: taint \"{key}{effect}\" not found"));
        }
    }
    Ok(taints)
}
