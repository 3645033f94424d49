//! Makes a stream's pods. Pods that differ only in size share a class and carry their requests.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::api;
use crate::cluster::{
    ClassId, Cluster, NewPod, NodeId, Owner, OwnerId, OwnerKind, Pod, PodName, Requests,
    ResourceId, Subject,
};
use crate::model::pod::{Container, PodSpec};
use crate::model::scenario::{PODS_MAX, RowTraits};
use crate::model::template::PodTemplate;
use crate::model::{Kind, Quantity, ResourceList, Text};
use crate::time::Span;

/// What one pod has of its own.
pub struct Arrival<'a> {
    pub name: PodName,
    pub runtime: Option<Span>,
    /// An amount of each of the maker's varying resources.
    pub amounts: &'a [Quantity],
    /// An index into the maker's traits.
    pub traits: usize,
}

/// What the successor of an evicted pod inherits.
#[derive(Clone, Debug)]
pub struct Evicted {
    class: ClassId,
    requests: Requests,
    runtime: Option<Span>,
}

impl Evicted {
    pub fn like(cluster: &Cluster, pod: &Pod) -> Evicted {
        Evicted {
            class: pod.class,
            requests: *cluster.requests(pod),
            runtime: pod.runtime(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct PodMaker {
    owner: OwnerId,
    template: Arc<PodTemplate>,
    /// The node that the template names.
    node: Option<NodeId>,
    /// The resources of which each pod requests an amount of its own.
    varying: Vec<ResourceId>,
    traits: Arc<[RowTraits]>,
    /// For each of `traits`, the class of a pod that requests none of `varying`.
    classes: Vec<Option<ClassId>>,
    has_been_refused: bool,
}

impl PodMaker {
    pub fn new<'a>(
        cluster: &mut Cluster,
        name: &Text,
        template: Option<&PodTemplate>,
        fixed: &ResourceList,
        varying: impl Iterator<Item = &'a Text>,
        traits: Arc<[RowTraits]>,
    ) -> PodMaker {
        let template = completed(template.cloned().unwrap_or_default(), name, fixed);
        let namespace = template.namespace();
        let owner = Owner::new(OwnerKind::Stream, namespace, name.clone(), cluster.now());
        let node_name = template.spec.node_name.as_ref();
        PodMaker {
            owner: cluster.add_owner(owner),
            node: node_name.map(|name| cluster.intern_node(name)),
            varying: varying.map(|name| cluster.resources.intern(name)).collect(),
            classes: vec![None; traits.len()],
            template: Arc::new(template),
            traits,
            has_been_refused: false,
        }
    }

    pub fn owner(&self) -> OwnerId {
        self.owner
    }

    /// For when the objects that admission reads have changed.
    pub fn forget_admission(&mut self) {
        self.classes.fill(None);
    }

    /// Makes a pod, unless the API server refuses it. False if the stream has to stop.
    #[inline]
    pub fn make(&mut self, cluster: &mut Cluster, arrival: Arrival) -> bool {
        if u64::from(cluster.pod_counts().total) >= PODS_MAX {
            let name = &cluster.owner(self.owner).name;
            cluster.not_modelled(format!(
                "arrivals of {name} beyond the limit of {PODS_MAX} pods alive at one time"
            ));
            return false;
        }
        match self.classes[arrival.traits] {
            Some(class) => {
                let requests = self.requests(cluster, class, arrival.amounts);
                self.create(cluster, arrival.name, class, requests, arrival.runtime);
            }
            None => self.make_first(cluster, arrival),
        }
        true
    }

    #[cold]
    fn make_first(&mut self, cluster: &mut Cluster, arrival: Arrival) {
        match self.admit_first(cluster, &arrival) {
            Ok((class, requests)) => {
                self.create(cluster, arrival.name, class, requests, arrival.runtime)
            }
            Err(why) => {
                let refusal = api::forbidden(&cluster.spell(&arrival.name), &why);
                self.note_refusal(cluster, refusal);
            }
        }
    }

    pub fn make_again(&mut self, cluster: &mut Cluster, evicted: Evicted) {
        let name = cluster.generate_name(self.owner);
        let requests = Some(evicted.requests);
        self.create(cluster, name, evicted.class, requests, evicted.runtime);
    }

    #[inline(always)]
    fn create(
        &mut self,
        cluster: &mut Cluster,
        name: PodName,
        class: ClassId,
        requests: Option<Requests>,
        runtime: Option<Span>,
    ) {
        let pod = NewPod {
            requests,
            runtime,
            node: self.node,
            ..NewPod::new(name, class, cluster.now())
        };
        if let Err(refusal) = api::create_pod(cluster, pod) {
            self.note_refusal(cluster, refusal);
        }
    }

    /// A LimitRange judges each pod by its size, so there each size is a class of its own.
    fn admit_first(
        &mut self,
        cluster: &mut Cluster,
        arrival: &Arrival,
    ) -> Result<(ClassId, Option<Requests>), String> {
        let namespace = &cluster.owner(self.owner).namespace;
        let mut ranges = cluster.store().objects(Kind::LimitRange);
        let is_limited = ranges.any(|range| range.meta().namespace() == &**namespace);
        drop(ranges);
        if is_limited && !self.varying.is_empty() {
            return Ok((self.admit(cluster, arrival.traits, arrival.amounts)?, None));
        }
        let nothing = vec![Quantity::default(); self.varying.len()];
        let class = self.admit(cluster, arrival.traits, &nothing)?;
        self.classes[arrival.traits] = Some(class);
        Ok((class, self.requests(cluster, class, arrival.amounts)))
    }

    fn admit(
        &self,
        cluster: &mut Cluster,
        traits: usize,
        amounts: &[Quantity],
    ) -> Result<ClassId, String> {
        let (template, traits) = (&self.template, &self.traits[traits]);
        let mut spec = PodSpec::clone(&template.spec);
        for (&resource, &amount) in self.varying.iter().zip(amounts) {
            let name = cluster.resources.name(resource).clone();
            spec.containers[0].resources.requests.insert(name, amount);
        }
        let mut node_selector = traits.node_selector.clone();
        node_selector.fill_from(&spec.node_selector);
        spec.node_selector = node_selector;
        if traits.priority_class_name.is_some() {
            spec.priority_class_name = traits.priority_class_name.clone();
        }
        let mut labels = traits.labels.clone();
        labels.fill_from(&template.labels);
        let namespace = cluster.owner(self.owner).namespace.clone();
        let (owner, annotations) = (Some(self.owner), template.annotations.clone());
        api::admit_class(cluster, owner, &namespace, labels, annotations, &spec, 0)
    }

    /// The class's requests and the pod's own amounts, added up.
    #[inline(always)]
    fn requests(
        &self,
        cluster: &mut Cluster,
        class: ClassId,
        amounts: &[Quantity],
    ) -> Option<Requests> {
        if amounts.is_empty() {
            return None;
        }
        let mut requests = cluster.class(class).requests;
        let mut others = SmallVec::<[(ResourceId, i64); 4]>::new();
        for (&resource, &quantity) in self.varying.iter().zip(amounts) {
            let amount = resource.amount(quantity);
            match resource {
                ResourceId::CPU => {
                    requests.cpu_millis += amount;
                    requests.scored_cpu_millis += amount;
                }
                ResourceId::MEMORY => {
                    requests.memory_bytes += amount;
                    requests.scored_memory_bytes += amount;
                }
                _ => others.push((resource, amount)),
            }
        }
        if !others.is_empty() {
            for &(resource, amount) in cluster.resources.others(requests.other) {
                match others.iter_mut().find(|(own, _)| *own == resource) {
                    Some((_, own)) => *own += amount,
                    None => others.push((resource, amount)),
                }
            }
            requests.other = cluster.resources.intern_others(&others);
        }
        Some(requests)
    }

    #[cold]
    fn note_refusal(&mut self, cluster: &mut Cluster, refusal: String) {
        if !std::mem::replace(&mut self.has_been_refused, true) {
            let name = &cluster.owner(self.owner).name;
            cluster.assume(format!(
                "Pods of {name} that the API server refuses are not tried again. The first: {refusal}"
            ));
        }
        let message = |_: &Cluster| format!("Error creating: {refusal}");
        cluster.announce(Subject::Owner(self.owner), "FailedCreate", message);
    }
}

/// The template with the stream's label, and a first container that has the fixed requests.
fn completed(mut template: PodTemplate, name: &Text, fixed: &ResourceList) -> PodTemplate {
    if !template.labels.contains("app") {
        template.labels.insert("app", name.clone());
    }
    let containers = &mut Arc::make_mut(&mut template.spec).containers;
    if containers.is_empty() {
        containers.push(Container {
            name: "main".into(),
            image: name.clone(),
            ..Container::default()
        });
    }
    for (resource, &amount) in fixed.iter() {
        let requests = &mut containers[0].resources.requests;
        requests.insert(resource.clone(), amount);
    }
    template
}
