//! The checks that the API server makes on the fields that podsim models.

mod pod;
mod scheduler;
mod workload;

use std::fmt::{self, Write};

use super::policy::CountOrPercent;
use super::selector::{LabelSelector, Operator, Requirement};
use super::syntax::{check_label_key, check_label_value, check_name};
use super::tree::Misread;
use super::{Labels, Meta, Object};

pub use scheduler::scheduler_config;

/// Priorities above this are kept for the system's own classes.
const USER_PRIORITY_MAX: i32 = 1_000_000_000;

const PATH_BYTES_USUAL: usize = 160;

/// What is wrong with one field.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{path}{}{message}", if path.is_empty() { "" } else { ": " })]
pub struct Fault {
    pub path: String,
    pub message: String,
    /// Its offset in the file, where that is known.
    pub at: u32,
}

impl From<Misread> for Fault {
    fn from(
        Misread {
            path, message, at, ..
        }: Misread,
    ) -> Fault {
        Fault { path, message, at }
    }
}

/// Gathers faults, and keeps track of the field that is being looked at.
pub struct Checker {
    path: String,
    pub faults: Vec<Fault>,
}

impl Default for Checker {
    fn default() -> Checker {
        Checker {
            path: String::with_capacity(PATH_BYTES_USUAL),
            faults: Vec::new(),
        }
    }
}

impl Checker {
    pub fn within(&mut self, field: &str, check: impl FnOnce(&mut Checker)) {
        let length = self.path.len();
        if length > 0 && !field.is_empty() {
            self.path.push('.');
        }
        self.path.push_str(field);
        check(self);
        self.path.truncate(length);
    }

    pub fn each<T>(
        &mut self,
        field: &str,
        items: impl IntoIterator<Item = T>,
        mut check: impl FnMut(&mut Checker, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            self.within(field, |checker| {
                let _ = write!(checker.path, "[{index}]");
                check(checker, item);
            });
        }
    }

    pub fn fail(&mut self, field: &str, message: impl fmt::Display) {
        self.within(field, |checker| {
            checker.faults.push(Fault {
                path: checker.path.clone(),
                message: message.to_string(),
                at: 0,
            });
        });
    }

    pub fn require(&mut self, holds: bool, field: &str, message: impl fmt::Display) {
        if !holds {
            self.fail(field, message);
        }
    }

    pub fn accept<T>(&mut self, field: &str, result: Result<T, String>) -> Option<T> {
        result.map_err(|why| self.fail(field, why)).ok()
    }

    pub fn labels(&mut self, field: &str, labels: &Labels) {
        for (key, value) in labels.iter() {
            self.accept(
                field,
                check_label_key(key).and_then(|()| check_label_value(value)),
            );
        }
    }

    fn requirement(&mut self, test: &Requirement) {
        self.accept("key", check_label_key(&test.key));
        let (is_right, rule) = match test.operator {
            Operator::In | Operator::NotIn => (!test.values.is_empty(), "needs at least one value"),
            Operator::Exists | Operator::DoesNotExist => {
                (test.values.is_empty(), "takes no values")
            }
            Operator::Gt | Operator::Lt => (test.values.len() == 1, "needs exactly one value"),
        };
        self.require(
            is_right,
            "operator",
            format_args!("{:?} {rule}", test.operator),
        );
    }

    fn selector(&mut self, field: &str, selector: Option<&LabelSelector>) {
        let Some(selector) = selector else { return };
        self.within(field, |checker| {
            checker.labels("matchLabels", &selector.match_labels);
            checker.each(
                "matchExpressions",
                &selector.match_expressions,
                |checker, test| {
                    let is_for_nodes = matches!(test.operator, Operator::Gt | Operator::Lt);
                    checker.require(
                        !is_for_nodes,
                        "operator",
                        "Gt and Lt are only for node affinity",
                    );
                    checker.requirement(test);
                },
            );
        });
    }

    fn share(&mut self, field: &str, share: Option<CountOrPercent>) {
        let is_too_much = matches!(share, Some(CountOrPercent::Percent(101..)));
        self.require(!is_too_much, field, "must not be greater than 100%");
    }

    fn metadata(&mut self, meta: &Meta) {
        if meta.name.is_empty() {
            self.require(
                meta.generate_name.is_some(),
                "name",
                "every object needs a name",
            );
        } else if !meta.is_from_dump() {
            self.accept("name", check_name(&meta.name));
        }
        if !meta.is_from_dump() {
            self.accept("namespace", check_name(meta.namespace()));
            self.labels("labels", &meta.labels);
        }
        self.timing_annotations(&meta.annotations);
    }
}

/// The faults of the fields that an object has.
pub fn fields(object: &Object) -> Vec<Fault> {
    let mut checker = Checker::default();
    checker.within("metadata", |checker| checker.metadata(object.meta()));
    checker.within("spec", |checker| match object {
        Object::Pod(pod) => checker.pod_spec(&pod.spec),
        Object::Node(node) => checker.each("taints", &node.spec.taints, |checker, taint| {
            checker.accept("key", check_label_key(&taint.key));
        }),
        Object::Budget(budget) => {
            let spec = &budget.spec;
            let has_both = spec.min_available.is_some() && spec.max_unavailable.is_some();
            checker.require(
                !has_both,
                "maxUnavailable",
                "minAvailable and maxUnavailable cannot be both set",
            );
            checker.share("minAvailable", spec.min_available);
            checker.share("maxUnavailable", spec.max_unavailable);
            checker.selector("selector", spec.selector.as_ref());
        }
        _ => {
            if let Some(workload) = object.body::<super::workload::Workload>() {
                checker.workload(object.kind(), &workload.spec);
            }
        }
    });
    if let Object::PriorityClass(class) = object {
        let is_allowed =
            class.value <= USER_PRIORITY_MAX || class.metadata.name.starts_with("system-");
        checker.require(
            is_allowed,
            "value",
            "the highest priority that users may define is 1000000000",
        );
    }
    checker.faults
}

/// What an object lacks, to stand by itself. A manifest for an existing object may lack these.
pub fn gaps(object: &Object) -> Vec<Fault> {
    let mut checker = Checker::default();
    checker.within("spec", |checker| match object {
        Object::Pod(pod) if !pod.metadata.is_from_dump() => checker.has_containers(&pod.spec),
        Object::PodAutoscaler(autoscaler) => {
            let spec = &autoscaler.spec;
            let is_ordered = spec.max_replicas >= spec.min_replicas.unwrap_or(1).max(1);
            checker.require(
                is_ordered,
                "maxReplicas",
                "must be at least 1, and at least minReplicas",
            );
            checker.require(
                !spec.scale_target_ref.name.is_empty(),
                "scaleTargetRef",
                "must name a workload",
            );
        }
        _ => {
            if let Some(workload) = object.body::<super::workload::Workload>() {
                checker.workload_is_whole(object.kind(), &workload.spec);
            }
        }
    });
    checker.faults
}

/// The first of its gaps, as an error.
pub fn whole(object: &Object) -> Result<(), String> {
    gaps(object)
        .first()
        .map_or(Ok(()), |gap| Err(gap.to_string()))
}
