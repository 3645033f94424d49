//! The objects that a command acts on, and its errors about them.

use crate::cluster::{Cluster, OwnerId, OwnerKind};
use crate::model::Object;
use crate::model::command::Selection;
use crate::timeline::task::Context;
use crate::view::{self, Found};

/// As kubectl does, a command goes on past an error and reports them all at the end.
#[derive(Clone, Debug, Default)]
pub struct Errors(Vec<String>);

impl Errors {
    pub fn note(&mut self, result: Result<(), String>) {
        self.0.extend(result.err());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn result(&self) -> Result<(), String> {
        if self.is_empty() {
            Ok(())
        } else {
            Err(self.0.join("\n"))
        }
    }
}

/// The objects that exist, and an error for each named one that does not.
pub fn find(cluster: &Cluster, selection: &Selection) -> (Vec<Found>, Errors) {
    let (mut found, mut errors) = (Vec::new(), Errors::default());
    let mut single = Selection {
        items: Vec::new(),
        namespace: selection.namespace.clone(),
        labels: selection.labels.clone(),
        fields: selection.fields.clone(),
    };
    for item in &selection.items {
        single.items = vec![item.clone()];
        errors.note(view::select(cluster, &single).map(|some| found.extend(some)));
    }
    (found, errors)
}

/// Acts on each object, and prints its name with what `act` says of it, unless that is empty.
/// Returns how many there were.
pub fn for_each<Said: AsRef<str>>(
    context: &mut Context,
    selection: &Selection,
    mut act: impl FnMut(&mut Context, Object) -> Result<Said, String>,
) -> Result<usize, String> {
    let (found, mut errors) = find(context.cluster, selection);
    for one in &found {
        let object = one.object(context.cluster);
        let name = name_of(&object);
        match act(context, object) {
            Ok(said) if said.as_ref().is_empty() => {}
            Ok(said) => context
                .output
                .line(format_args!("{name} {}", said.as_ref())),
            Err(error) => errors.note(Err(error)),
        }
    }
    if found.is_empty() && errors.is_empty() {
        note_nothing_found(context.cluster, selection);
    }
    errors.result().map(|()| found.len())
}

/// kubectl passes over this in silence, but it is more often a slip than not.
pub fn note_nothing_found(cluster: &mut Cluster, selection: &Selection) {
    let kinds: Vec<&str> = (selection.items.iter())
        .map(|item| item.kind.names().plural)
        .collect();
    let (kinds, labels) = (kinds.join(" or "), &selection.labels);
    let which = if labels.is_empty() {
        String::new()
    } else {
        format!(" with the labels {labels}")
    };
    cluster.assume(format!(
        "A command found no {kinds}{which}, and did nothing"
    ));
}

/// Such as `deployment.apps/web`.
pub fn name_of(object: &Object) -> String {
    view::qualified_name(object.kind(), &object.meta().name)
}

pub fn owner_of(cluster: &Cluster, object: &Object) -> Option<OwnerId> {
    let (kind, meta) = (OwnerKind::Workload(object.kind()), object.meta());
    cluster.find_owner(kind, meta.namespace(), &meta.name)
}

/// The API server's refusal, as kubectl reports it.
pub fn from_server(refusal: String) -> String {
    if refusal.contains("\" is invalid") {
        return format!("The {refusal}");
    }
    let reasons = [
        ("\" is forbidden", "Forbidden"),
        ("\" already exists", "AlreadyExists"),
        ("\" not found", "NotFound"),
    ];
    let known = reasons.iter().find(|(words, _)| refusal.contains(words));
    let reason = known.map_or("BadRequest", |(_, reason)| reason);
    format!("Error from server ({reason}): {refusal}")
}
