//! Stand-ins for the parts that have not landed. Each owner replaces theirs with a `pub use`.

use crate::cluster::{Change, Cluster};
use crate::model::command::Command;
use crate::model::scenario::Scenario;
use crate::outcome::{Outcome, Summary};
use crate::time::{Activity, Time};

macro_rules! slot {
    ($name:ident) => {
        #[derive(Clone, Debug)]
        pub struct $name;
        impl $name {
            pub fn new(_: &Scenario) -> Self {
                $name
            }
            pub fn reseed(&mut self, _: u64) {}
            pub fn observe(&mut self, _: &Cluster, _: &[Change]) {}
            pub fn act(&mut self, _: &mut Cluster) {}
            pub fn next_wake(&self) -> Option<Time> {
                None
            }
            pub fn activity(&self) -> Activity {
                Activity::Idle
            }
            pub fn report(&self, _: &Cluster, _: &mut Summary) {}
        }
    };
}

// controllers
slot!(Controllers);
impl Controllers {
    pub fn endless(&self, _: &Cluster) -> Option<String> {
        None
    }
}

// autoscale: the real `act` also takes the scheduler, for its what-ifs.
slot!(Autoscalers);

// lead
#[derive(Clone, Debug)]
pub struct Scheduler;
impl Scheduler {
    pub fn new(_: &Scenario, _: &mut Cluster) -> Result<Self, String> {
        Ok(Scheduler)
    }
    pub fn reseed(&mut self, _: u64) {}
    pub fn act(&mut self, _: &mut Cluster) {}
    pub fn finish_log(&mut self, _: &mut Cluster) {}
    pub fn next_wake(&self) -> Option<Time> {
        None
    }
    pub fn activity(&self) -> Activity {
        Activity::Idle
    }
    pub fn has_drawn_lots(&self) -> bool {
        false
    }
    /// Why a waiting pod fits nowhere now, in kube-scheduler's words.
    pub fn pending_message(&mut self, _: &mut Cluster, _: crate::cluster::PodId) -> Option<String> {
        None
    }
}
