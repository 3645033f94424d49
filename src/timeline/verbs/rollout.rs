//! `kubectl rollout`.

use std::collections::VecDeque;

use serde_json::json;

use super::edit::put_patched;
use super::target::{for_each, owner_of};
use crate::api;
use crate::cluster::{Cluster, OwnerId};
use crate::model::command::{Patch, Selection};
use crate::model::{Kind, Object};
use crate::time::{Span, Time, earliest};
use crate::timeline::task::{Context, Progress};
use crate::view;

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

/// An error that starts as kubectl's do here: `deployments.apps "web"`.
fn about(object: &Object, what: &str) -> String {
    let (resource, name) = (api::resource_name(object.kind()), &object.meta().name);
    format!("error: {resource} \"{name}\" {what}")
}

/// Such as `CronJob.batch`.
fn group_kind(kind: Kind) -> String {
    let names = kind.names();
    api::resource_name(kind).replacen(names.plural, names.kind, 1)
}

fn say_none_found(context: &mut Context, selection: &Selection) {
    let namespace = selection.namespace.as_deref().unwrap_or("any");
    let output = &mut context.output;
    output.line(format_args!("No resources found in {namespace} namespace."));
}

fn is_paused(object: &Object) -> bool {
    matches!(object, Object::Deployment(one) if one.spec.paused == Some(true))
}

fn rolling_owner(cluster: &Cluster, object: &Object) -> Option<OwnerId> {
    let rolls = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet];
    owner_of(cluster, object).filter(|_| rolls.contains(&object.kind()))
}

pub fn restart(context: &mut Context, selection: &Selection) -> Result<(), String> {
    let second = context.now().floor_to(Span::seconds(1));
    let annotations = json!({RESTARTED_AT: context.cluster.timestamp(second)});
    let template = json!({"metadata": {"annotations": annotations}});
    let patch = Patch::Strategic(json!({"spec": {"template": template}}));
    let act = |context: &mut Context, object: Object| {
        if rolling_owner(context.cluster, &object).is_none() {
            return Err(about(&object, "restarting is not supported"));
        }
        if is_paused(&object) {
            let what = "can't restart paused deployment (run rollout resume first)";
            return Err(about(&object, what));
        }
        if !put_patched(context.cluster, &object, &patch)? {
            return Err(format!(
                "error: failed to create patch for {}: if restart has already been triggered within the past second, please wait before attempting to trigger another",
                object.meta().name
            ));
        }
        Ok("restarted")
    };
    if for_each(context, selection, act)? == 0 {
        say_none_found(context, selection);
    }
    Ok(())
}

pub fn set_paused(context: &mut Context, selection: &Selection, pause: bool) -> Result<(), String> {
    let (unsupported, needless, done) = if pause {
        ("pausing is not supported", "is already paused", "paused")
    } else {
        ("resuming is not supported", "is not paused", "resumed")
    };
    let patch = Patch::Strategic(json!({"spec": {"paused": pause.then_some(true)}}));
    let act = |context: &mut Context, object: Object| {
        if object.kind() != Kind::Deployment {
            return Err(about(&object, unsupported));
        }
        if is_paused(&object) == pause {
            return Err(about(&object, needless));
        }
        put_patched(context.cluster, &object, &patch).map(|_| done)
    };
    for_each(context, selection, act).map(drop)
}

pub fn undo(context: &mut Context, selection: &Selection, to: Option<u64>) -> Result<(), String> {
    let act = |context: &mut Context, object: Object| {
        let owner = rolling_owner(context.cluster, &object).ok_or_else(|| {
            let kind = group_kind(object.kind());
            format!("error: no rollbacker has been implemented for \"{kind}\"")
        })?;
        let undone = context.cluster.undo_rollout(owner, to);
        undone.map_err(|why| format!("error: {why}"))
    };
    for_each(context, selection, act).map(drop)
}

/// `rollout status`, which watches one workload after another.
#[derive(Clone, Debug)]
pub struct RolloutWatch {
    owners: VecDeque<OwnerId>,
    deadline: Option<Time>,
    waits: bool,
    last_message: String,
}

impl RolloutWatch {
    pub fn start(
        context: &mut Context,
        selection: &Selection,
        timeout: Option<Span>,
        waits: bool,
    ) -> Result<RolloutWatch, String> {
        let found = view::select(context.cluster, selection)?;
        if found.is_empty() {
            say_none_found(context, selection);
        }
        let cluster = &*context.cluster;
        let owners = found.iter().map(|one| {
            rolling_owner(cluster, &one.object(cluster)).ok_or_else(|| {
                let kind = group_kind(one.kind());
                format!("error: no status viewer has been implemented for {kind}")
            })
        });
        let timeout = timeout.filter(|&timeout| timeout > Span::ZERO);
        Ok(RolloutWatch {
            owners: owners.collect::<Result<_, _>>()?,
            deadline: timeout.map(|timeout| cluster.now() + timeout),
            waits,
            last_message: String::new(),
        })
    }

    pub fn resume(&mut self, context: &mut Context) -> Progress {
        while let Some(&owner) = self.owners.front() {
            if context.cluster.owner(owner).is_deleted {
                return Progress::Over(Err("error: object has been deleted".into()));
            }
            let status = match context.cluster.rollout_status(owner) {
                Ok(status) => status,
                Err(why) => return Progress::Over(Err(format!("error: {why}"))),
            };
            if status.message != self.last_message {
                context.output.line(&status.message);
                self.last_message = status.message;
            }
            if !status.is_done && self.waits {
                if self.deadline.is_none_or(|end| context.now() < end) {
                    let stalls = context.cluster.progress_deadline(owner);
                    return Progress::watching(earliest(self.deadline, stalls));
                }
                let error = "error: timed out waiting for the condition";
                return Progress::Over(Err(format!("{error}\n{}", self.last_message)));
            }
            self.owners.pop_front();
        }
        Progress::Over(Ok(()))
    }

    pub fn obstacle(&self) -> String {
        self.last_message.clone()
    }
}
