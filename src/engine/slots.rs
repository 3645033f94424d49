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

pub use crate::controllers::Controllers;

// autoscale: the real `act` also takes the scheduler, for its what-ifs.
slot!(Autoscalers);
