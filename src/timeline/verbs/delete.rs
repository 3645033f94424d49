//! `kubectl delete`, which lasts until what it deleted is gone.

use super::target::{self, Errors, from_server};
use crate::api::{self, DeleteOptions};
use crate::cluster::{Cluster, OwnerId, PodId, Removal};
use crate::model::command::{Cascade, Delete};
use crate::model::{Kind, Object, Text};
use crate::time::{Span, Time};
use crate::timeline::drain::why_terminating;
use crate::timeline::task::{Context, Progress};
use crate::view::{self, Found};

const FORCE_WARNING: &str = "Warning: Immediate deletion does not wait for confirmation that the running resource has been terminated. The resource may continue to run on the cluster indefinitely.";

/// Something that was deleted and may linger.
#[derive(Clone, Debug)]
enum Lingering {
    Pod(PodId),
    Claim { namespace: Text, name: Text },
}

#[derive(Clone, Debug)]
pub struct Deletion {
    lingering: Vec<Lingering>,
    deadline: Option<Time>,
    errors: Errors,
}

impl Deletion {
    pub fn start(context: &mut Context, delete: &Delete) -> Deletion {
        let (found, mut errors) = target::find(context.cluster, &delete.selection);
        if delete.grace_seconds == Some(0) {
            context.output.line(FORCE_WARNING);
        }
        if found.is_empty() && errors.is_empty() {
            context.output.line("No resources found");
            target::note_nothing_found(context.cluster, &delete.selection);
        }
        if delete.ignore_not_found {
            errors = Errors::default();
        }
        let timeout = delete.timeout.filter(|&timeout| timeout > Span::ZERO);
        let mut deletion = Deletion {
            lingering: Vec::new(),
            deadline: timeout.map(|timeout| context.now() + timeout),
            errors,
        };
        let seconds = delete.grace_seconds.filter(|&seconds| seconds >= 0);
        let options = DeleteOptions {
            grace: seconds.map(Span::seconds),
            cascade: delete.cascade,
        };
        for one in found {
            match one {
                Found::Pod(pod) => deletion.delete_pod(context, pod, options),
                Found::Other(object) => deletion.delete_object(context, &object, options),
            }
        }
        if !delete.wait || !deletion.errors.is_empty() {
            deletion.lingering.clear();
        }
        deletion
    }

    pub fn resume(&mut self, context: &mut Context) -> Progress {
        let is_gone = |one: &mut Lingering| !one.exists(context.cluster);
        while self.lingering.pop_if(is_gone).is_some() {}
        if let Some(last) = self.lingering.last() {
            if self.deadline.is_none_or(|end| context.now() < end) {
                return Progress::watching(self.deadline);
            }
            let what = last.name(context.cluster);
            let error = format!("error: timed out waiting for the condition on {what}");
            self.errors.note(Err(error));
        }
        Progress::Over(self.errors.result())
    }

    pub fn obstacle(&self, cluster: &Cluster) -> Option<String> {
        let cause = match self.lingering.last()? {
            Lingering::Pod(pod) => why_terminating(cluster, *pod),
            Lingering::Claim { namespace, name } => Some(format!(
                "Claim {namespace}/{name} stays Terminating for as long as a pod uses it."
            )),
        };
        let mut errors = self.errors.clone();
        errors.note(cause.map_or(Ok(()), Err));
        errors.result().err()
    }

    fn delete_pod(&mut self, context: &mut Context, pod: PodId, options: DeleteOptions) {
        let cluster = &mut *context.cluster;
        if context.output.is_kept() {
            let (name, namespace) = (cluster.pod_name(pod), cluster.pod_namespace(pod));
            let line = deleted(Kind::Pod, namespace, &name, options);
            context.output.line(line);
        }
        cluster.delete_pod(pod, Removal::Deleted, options.grace);
        self.lingering.push(Lingering::Pod(pod));
    }

    fn delete_object(&mut self, context: &mut Context, object: &Object, options: DeleteOptions) {
        let cluster = &mut *context.cluster;
        let (kind, meta) = (object.kind(), object.meta());
        let (namespace, name) = (meta.namespace(), &meta.name);
        let owner = target::owner_of(cluster, object);
        let awaited = match (kind, owner) {
            (Kind::Namespace, _) => pods_in(cluster, name),
            (Kind::Claim, _) => vec![Lingering::Claim {
                namespace: namespace.into(),
                name: name.clone(),
            }],
            (_, Some(owner)) if options.cascade == Cascade::Foreground => pods_of(cluster, owner),
            _ => Vec::new(),
        };
        match api::delete(cluster, kind, namespace, name, options) {
            Ok(()) => {
                self.lingering.extend(awaited);
                context.output.line(deleted(kind, namespace, name, options));
            }
            Err(refusal) => self.errors.note(Err(from_server(refusal))),
        }
    }
}

impl Lingering {
    fn exists(&self, cluster: &Cluster) -> bool {
        match self {
            Lingering::Pod(pod) => cluster.live_pod(*pod).is_some(),
            Lingering::Claim { namespace, name } => {
                api::exists(cluster, Kind::Claim, namespace, name)
            }
        }
    }

    fn name(&self, cluster: &Cluster) -> String {
        match self {
            Lingering::Pod(pod) => format!("pods/{}", cluster.pod_name(*pod)),
            Lingering::Claim { name, .. } => format!("persistentvolumeclaims/{name}"),
        }
    }
}

fn pods_in(cluster: &Cluster, namespace: &str) -> Vec<Lingering> {
    let pods = cluster.pods().map(|(id, _)| id);
    let inside = pods.filter(|&pod| &**cluster.pod_namespace(pod) == namespace);
    inside.map(Lingering::Pod).collect()
}

fn pods_of(cluster: &Cluster, owner: OwnerId) -> Vec<Lingering> {
    cluster.family_pods(owner).map(Lingering::Pod).collect()
}

fn deleted(kind: Kind, namespace: &str, name: &str, options: DeleteOptions) -> String {
    let qualified = view::qualified_name(kind, "");
    let kind_name = qualified.trim_end_matches('/');
    let is_forced = options.grace == Some(Span::ZERO);
    let verb = if is_forced {
        "force deleted"
    } else {
        "deleted"
    };
    if kind.names().is_namespaced {
        format!("{kind_name} \"{name}\" {verb} from {namespace} namespace")
    } else {
        format!("{kind_name} \"{name}\" {verb}")
    }
}
