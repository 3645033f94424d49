//! The checks of a pod's scheduling fields.

use super::Checker;
use crate::model::pod::{PodSpec, Resources};
use crate::model::rules::{
    Effect, NodeAffinity, PodAffinity, PodAffinityTerm, SpreadConstraint, Toleration,
    TolerationOperator,
};
use crate::model::selector::{NodeSelectorTerm, Operator};
use crate::model::syntax::{check_label_key, check_resource_name};
use crate::model::template::PodTemplate;
use crate::model::{Labels, keys};
use crate::time::Span;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

impl Checker {
    pub fn template(&mut self, template: &PodTemplate) {
        self.within("metadata", |checker| {
            checker.labels("labels", &template.labels);
            checker.timing_annotations(&template.annotations);
        });
        self.within("spec", |checker| checker.pod_spec(&template.spec));
    }

    pub(super) fn timing_annotations(&mut self, annotations: &Labels) {
        for key in [keys::STARTUP, keys::SHUTDOWN, keys::RUNTIME] {
            if let Some(value) = annotations.value(key).filter(|value| *value != "never") {
                let span = value.parse::<Span>().map_err(|why| format!("{key}: {why}"));
                self.accept("annotations", span);
            }
        }
    }

    pub(super) fn has_containers(&mut self, spec: &PodSpec) {
        self.require(
            !spec.containers.is_empty(),
            "containers",
            "a pod needs at least one container",
        );
    }

    pub(super) fn pod_spec(&mut self, spec: &PodSpec) {
        for (field, containers) in [
            ("containers", &spec.containers),
            ("initContainers", &spec.init_containers),
        ] {
            self.each(field, containers, |checker, container| {
                checker.resources(&container.resources)
            });
        }
        self.resources(&spec.resources);
        self.labels("nodeSelector", &spec.node_selector);
        self.within("affinity", |checker| {
            let affinity = &spec.affinity;
            checker.within("nodeAffinity", |checker| {
                checker.node_affinity(&affinity.node_affinity)
            });
            checker.within("podAffinity", |checker| {
                checker.pod_affinity(&affinity.pod_affinity)
            });
            checker.within("podAntiAffinity", |checker| {
                checker.pod_affinity(&affinity.pod_anti_affinity)
            });
        });
        self.each("tolerations", &spec.tolerations, Checker::toleration);
        self.spread_constraints(
            "topologySpreadConstraints",
            &spec.topology_spread_constraints,
        );
        let is_gated_and_bound = !spec.scheduling_gates.is_empty() && spec.node_name.is_some();
        self.require(
            !is_gated_and_bound,
            "nodeName",
            "cannot be set until all schedulingGates have been cleared",
        );
    }

    fn resources(&mut self, resources: &Resources) {
        for (field, amounts) in [
            ("resources.requests", &resources.requests),
            ("resources.limits", &resources.limits),
        ] {
            for (name, _) in amounts.iter() {
                self.accept(field, check_resource_name(name));
            }
        }
        for (name, request) in resources.requests.iter() {
            if let Some(limit) = resources.limits.get(name).filter(|limit| *limit < request) {
                self.fail(
                    "resources.requests",
                    format_args!("{request} must be less than or equal to {name} limit of {limit}"),
                );
            }
        }
    }

    fn weight(&mut self, weight: i32) {
        self.require(
            (1..=100).contains(&weight),
            "weight",
            format_args!("{weight} must be in the range 1-100"),
        );
    }

    fn node_term(&mut self, term: &NodeSelectorTerm) {
        self.each(
            "matchExpressions",
            &term.match_expressions,
            Checker::requirement,
        );
        self.each("matchFields", &term.match_fields, |checker, test| {
            checker.require(
                &*test.key == keys::NAME_FIELD,
                "key",
                "the only field is metadata.name",
            );
            let is_single =
                matches!(test.operator, Operator::In | Operator::NotIn) && test.values.len() == 1;
            checker.require(
                is_single,
                "operator",
                "a field takes In or NotIn, with exactly one value",
            );
        });
    }

    pub(super) fn node_affinity(&mut self, affinity: &NodeAffinity) {
        if let Some(required) = &affinity.required {
            self.within(REQUIRED, |checker| {
                let terms = &required.node_selector_terms;
                checker.require(
                    !terms.is_empty(),
                    "nodeSelectorTerms",
                    "must have at least one node selector term",
                );
                checker.each("nodeSelectorTerms", terms, Checker::node_term);
            });
        }
        self.each(PREFERRED, &affinity.preferred, |checker, preferred| {
            checker.weight(preferred.weight);
            checker.within("preference", |checker| {
                checker.node_term(&preferred.preference)
            });
        });
    }

    fn topology_key(&mut self, key: &str) {
        if key.is_empty() {
            self.fail("topologyKey", "can not be empty");
        } else {
            self.accept("topologyKey", check_label_key(key));
        }
    }

    fn pod_term(&mut self, term: &PodAffinityTerm) {
        self.topology_key(&term.topology_key);
        self.selector("labelSelector", term.label_selector.as_ref());
        self.selector("namespaceSelector", term.namespace_selector.as_ref());
        let has_keys = !term.match_label_keys.is_empty() || !term.mismatch_label_keys.is_empty();
        self.require(
            term.label_selector.is_some() || !has_keys,
            "labelSelector",
            "must be set when matchLabelKeys or mismatchLabelKeys is",
        );
    }

    fn pod_affinity(&mut self, affinity: &PodAffinity) {
        self.each(REQUIRED, &affinity.required, Checker::pod_term);
        self.each(PREFERRED, &affinity.preferred, |checker, preferred| {
            checker.weight(preferred.weight);
            checker.within("podAffinityTerm", |checker| {
                checker.pod_term(&preferred.pod_affinity_term)
            });
        });
    }

    fn toleration(&mut self, toleration: &Toleration) {
        if toleration.operator == Some(TolerationOperator::Exists) {
            self.require(
                toleration.value.is_empty(),
                "value",
                "must be empty when `operator` is Exists",
            );
        } else {
            self.require(
                !toleration.key.is_empty(),
                "operator",
                "must be Exists when `key` is empty",
            );
        }
        let may_expire = toleration.effect == Some(Effect::NoExecute);
        self.require(
            may_expire || toleration.toleration_seconds.is_none(),
            "effect",
            "must be NoExecute when `tolerationSeconds` is set",
        );
    }

    pub(super) fn spread_constraints(&mut self, field: &str, constraints: &[SpreadConstraint]) {
        self.each(
            field,
            constraints.iter().enumerate(),
            |checker, (index, constraint)| {
                checker.require(
                    constraint.max_skew > 0,
                    "maxSkew",
                    "must be greater than zero",
                );
                checker.topology_key(&constraint.topology_key);
                checker.selector("labelSelector", constraint.label_selector.as_ref());
                if let Some(domains) = constraint.min_domains {
                    checker.require(domains > 0, "minDomains", "must be greater than zero");
                    checker.require(
                        constraint.is_hard(),
                        "minDomains",
                        "can only be used with whenUnsatisfiable: DoNotSchedule",
                    );
                }
                let is_twin = |other: &SpreadConstraint| {
                    other.topology_key == constraint.topology_key
                        && other.is_hard() == constraint.is_hard()
                };
                checker.require(
                    !constraints[..index].iter().any(is_twin),
                    "topologyKey",
                    "an earlier constraint has the same topologyKey and whenUnsatisfiable",
                );
            },
        );
    }
}
