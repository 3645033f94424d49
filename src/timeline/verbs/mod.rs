//! What each verb does, and what kubectl says about it.

mod delete;
mod edit;
mod nodes;
mod rollout;
mod scale;
mod target;

use super::drain::DrainCommand;
use super::fleet::{Resizing, Retirement, Upgrading};
use super::task::{Context, Lasting};
use crate::cluster::NodeId;
use crate::model::command::Verb;
use crate::view;
pub use delete::Deletion;
pub use rollout::RolloutWatch;

/// Does what can be done at once. Returns the rest, if the command takes time.
pub fn start(
    verb: &Verb,
    picked: &[NodeId],
    context: &mut Context,
) -> Result<Option<Lasting>, String> {
    let lasting = match verb {
        Verb::Delete(delete) => Lasting::Delete(Deletion::start(context, delete)),
        Verb::Drain(drain) => {
            let nodes = nodes::cordon(context, &drain.selection, true)?;
            Lasting::Drain(DrainCommand::new(nodes, drain, context.now()))
        }
        Verb::RolloutStatus {
            selection,
            timeout,
            watch,
        } => Lasting::RolloutStatus(RolloutWatch::start(context, selection, *timeout, *watch)?),
        Verb::Reclaim(target, reclaim) => {
            let nodes = nodes::targeted(context.cluster, target, picked)?;
            Lasting::Reclaim(Retirement::reclaim(context, nodes, reclaim.notice))
        }
        Verb::Resize(resize) => Lasting::Resize(Resizing::start(context, resize)?),
        Verb::Upgrade(upgrade) => Lasting::Upgrade(Upgrading::start(context, upgrade)?.into()),
        _ => return run_at_once(verb, picked, context).map(|()| None),
    };
    Ok(Some(lasting))
}

fn run_at_once(verb: &Verb, picked: &[NodeId], context: &mut Context) -> Result<(), String> {
    match verb {
        Verb::Apply(manifests) => edit::apply(context, manifests),
        Verb::Create(manifests) => edit::create(context, manifests),
        Verb::Label(relabel) => edit::label(context, relabel),
        Verb::Annotate(relabel) => edit::annotate(context, relabel),
        Verb::SetImage(set) => edit::set_image(context, set),
        Verb::SetResources(set) => edit::set_resources(context, set),
        Verb::Patch(selection, patch) => edit::patch(context, selection, patch),
        Verb::Taint(retaint) => nodes::taint(context, retaint),
        Verb::Cordon(selection) => nodes::cordon(context, selection, true).map(drop),
        Verb::Uncordon(selection) => nodes::cordon(context, selection, false).map(drop),
        Verb::Fail(target, failure) => nodes::fail(context, target, picked, failure),
        Verb::Scale(scale) => scale::scale(context, scale),
        Verb::RolloutRestart(selection) => rollout::restart(context, selection),
        Verb::RolloutPause(selection) => rollout::set_paused(context, selection, true),
        Verb::RolloutResume(selection) => rollout::set_paused(context, selection, false),
        Verb::RolloutUndo {
            selection,
            to_revision,
        } => rollout::undo(context, selection, *to_revision),
        Verb::Get(get) => view::get(context.cluster, get).map(|text| context.output.keep(&text)),
        Verb::Describe(selection) => {
            view::describe(context.cluster, selection).map(|text| context.output.keep(&text))
        }
        Verb::Delete(_)
        | Verb::Drain(_)
        | Verb::RolloutStatus { .. }
        | Verb::Reclaim(..)
        | Verb::Resize(_)
        | Verb::Upgrade(_) => unreachable!("`start` has the verbs that take time"),
    }
}
