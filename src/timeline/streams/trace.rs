//! Arrivals from the rows of a trace.

use std::sync::Arc;

use super::maker::{Arrival, PodMaker};
use crate::cluster::{Cluster, PodName};
use crate::model::ResourceList;
use crate::model::scenario::{Trace, TraceRow, TraceRows};
use crate::time::Time;

#[derive(Clone, Debug)]
pub struct TraceArrivals {
    rows: Arc<TraceRows>,
    rows_done: usize,
}

impl TraceArrivals {
    pub fn new(written: &Trace, cluster: &mut Cluster) -> (TraceArrivals, PodMaker) {
        let rows = Arc::clone(&written.rows);
        let maker = PodMaker::new(
            cluster,
            &written.name,
            written.template.as_ref(),
            &ResourceList::default(),
            rows.resources.iter(),
            rows.traits.as_slice().into(),
        );
        (TraceArrivals { rows, rows_done: 0 }, maker)
    }

    pub fn next_time(&self) -> Option<Time> {
        Some(self.rows.rows.get(self.rows_done)?.arrival)
    }

    /// Makes the pods that are due, and returns the time of the next.
    pub fn arrive(&mut self, cluster: &mut Cluster, maker: &mut PodMaker) -> Option<Time> {
        while self.next_time()? <= cluster.now() {
            let row = &self.rows.rows[self.rows_done];
            self.rows_done += 1;
            let arrival = Arrival {
                name: self.name_for(row, cluster, maker),
                runtime: row.lifetime,
                amounts: self.rows.amounts_of(row),
                traits: row.traits as usize,
            };
            if !maker.make(cluster, arrival) {
                return None;
            }
        }
        self.next_time()
    }

    /// The row's own name, unless it has none or a pod of that name exists.
    fn name_for(&self, row: &TraceRow, cluster: &Cluster, maker: &PodMaker) -> PodName {
        let namespace = &cluster.owner(maker.owner()).namespace;
        match self.rows.name_of(row) {
            Some(name) if !name.is_empty() && cluster.find_named_pod(namespace, name).is_none() => {
                PodName::Given(Arc::new(name.clone()))
            }
            _ => PodName::Ordinal(maker.owner(), row.index),
        }
    }
}
