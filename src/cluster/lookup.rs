//! Finding the workload that a user means.

use super::{Cluster, Owner, OwnerId};
use crate::model::Kind;
use crate::model::keys::DEFAULT_NAMESPACE;
use crate::model::spelling::nearest;

impl Cluster {
    /// By `NAMESPACE/NAME`, `NAMESPACE/kind/NAME`, kubectl's `deploy/NAME`, or a bare name that is
    /// in the default namespace or in only one other.
    pub fn find_workload(&self, text: &str) -> Result<OwnerId, String> {
        let workloads = || {
            let owners = self.owners();
            owners.filter(|(_, owner)| owner.parent.is_none() && !owner.is_deleted)
        };
        let named = |is_it: &dyn Fn(&Owner) -> bool| -> Vec<(OwnerId, &Owner)> {
            workloads().filter(|(_, owner)| is_it(owner)).collect()
        };
        let in_default = format!("{DEFAULT_NAMESPACE}/{text}");
        let mut found = named(&|owner| {
            let paths = [owner.path(), path_with_kind(owner)];
            paths.iter().any(|path| path == text || *path == in_default)
        });
        if found.is_empty() {
            found = named(&|owner| &*owner.name == text);
        }
        if found.is_empty()
            && let Some((kind, name)) = Kind::split_off(text)
        {
            found = named(&|owner| owner.kind.name() == kind.names().kind && &*owner.name == name);
        }
        match found[..] {
            [(id, _)] => Ok(id),
            [] => Err(unknown(text, workloads().map(|(_, owner)| owner))),
            _ => {
                let paths: Vec<String> = found.iter().map(|one| path_with_kind(one.1)).collect();
                let choices = paths.join(", ");
                Err(format!(
                    "several workloads are called `{text}`: write one of {choices}"
                ))
            }
        }
    }
}

fn path_with_kind(owner: &Owner) -> String {
    let kind = owner.kind.name().to_lowercase();
    format!("{}/{kind}/{}", owner.namespace, owner.name)
}

fn unknown<'a>(text: &str, workloads: impl Iterator<Item = &'a Owner>) -> String {
    let workloads: Vec<&Owner> = workloads.collect();
    let names: Vec<&str> = workloads.iter().map(|owner| &*owner.name).collect();
    let near = nearest(text.rsplit('/').next().unwrap_or_default(), &names);
    let advice = match workloads.iter().find(|owner| Some(&*owner.name) == near) {
        Some(owner) => format!("did you mean `{}`?", owner.path()),
        None => "`podsim get all` lists them".to_owned(),
    };
    format!("no workload is called `{text}`: {advice}")
}
