//! CronJobs: a Job at each scheduled time.

use std::sync::Arc;

use croner::Cron;
use croner::parser::CronParser;
use jiff::tz::TimeZone;

use super::Tools;
use crate::cluster::{Cluster, Owner, OwnerId, OwnerKind, Subject};
use crate::model::Kind;
use crate::model::workload::{Concurrency, Workload, WorkloadSpec};
use crate::time::{Span, Time};

const SUCCESSES_KEPT_DEFAULT: u32 = 3;
const FAILURES_KEPT_DEFAULT: u32 = 1;

#[derive(Clone, Debug)]
enum Schedule {
    Calendar(Arc<Cron>, TimeZone),
    Every(Span),
}

impl Schedule {
    fn of(spec: &WorkloadSpec) -> Result<Schedule, String> {
        let text = spec.schedule.as_deref().unwrap_or_default().trim();
        let with_zone = text.strip_prefix("CRON_TZ=").or(text.strip_prefix("TZ="));
        let (zone, text) = with_zone
            .and_then(|rest| rest.split_once(' '))
            .unwrap_or((spec.time_zone.as_deref().unwrap_or("UTC"), text));
        if let Some(period) = text.strip_prefix("@every ") {
            return Ok(Schedule::Every(
                period.parse::<Span>()?.max(Span::seconds(1)),
            ));
        }
        let text = if text == "@midnight" { "@daily" } else { text };
        let parser = CronParser::builder().sloppy_ranges(true).build();
        let cron = parser
            .parse(text)
            .map_err(|error| format!("`{text}`: {error}"))?;
        let zone = TimeZone::get(zone).map_err(|error| error.to_string())?;
        Ok(Schedule::Calendar(Arc::new(cron), zone))
    }

    fn next_after(&self, cluster: &Cluster, time: Time) -> Time {
        match self {
            Schedule::Every(period) => time + *period,
            Schedule::Calendar(cron, zone) => {
                let local = cluster.timestamp(time).to_zoned_datetime(zone.clone());
                let next = cron.find_next_occurrence(&local, false);
                next.map_or(Time::NEVER, |next| cluster.time_of(next.timestamp()))
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct CronJob {
    /// The object that `schedule` was read from.
    read: Option<Arc<Workload>>,
    schedule: Option<Schedule>,
    /// The scheduled times up to here have been looked at.
    seen_until: Time,
    /// The latest of them, if it has yet to get its Job.
    owed: Option<Time>,
}

impl CronJob {
    pub fn new(now: Time) -> CronJob {
        CronJob {
            read: None,
            schedule: None,
            seen_until: now,
            owed: None,
        }
    }

    pub fn sync(&mut self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
        let object = cluster.owner(id).object.clone().unwrap_or_default();
        trim_history(cluster, id, &object.spec);
        if object.spec.suspend != Some(true) {
            if tools.has_duration {
                self.read_schedule(cluster, id, &object);
                self.fire_if_due(cluster, id, &object.spec, tools);
            } else {
                cluster.assume("CronJobs do not fire, because the run has no duration");
            }
        }
        let jobs = cluster.owner(id).children.iter();
        let wanted = jobs.fold(0_u32, |sum, &job| {
            sum.saturating_add(cluster.owner(job).replicas)
        });
        cluster.set_replicas(id, wanted);
    }

    fn read_schedule(&mut self, cluster: &mut Cluster, id: OwnerId, object: &Arc<Workload>) {
        if self
            .read
            .as_ref()
            .is_some_and(|read| Arc::ptr_eq(read, object))
        {
            return;
        }
        self.read = Some(Arc::clone(object));
        let complain = |why| {
            let path = cluster.owner(id).path();
            cluster.not_modelled(format!(
                "CronJob {path} never fires, as its schedule cannot be read: {why}"
            ));
        };
        self.schedule = Schedule::of(&object.spec).map_err(complain).ok();
    }

    fn fire_if_due(
        &mut self,
        cluster: &mut Cluster,
        id: OwnerId,
        spec: &WorkloadSpec,
        tools: &mut Tools,
    ) {
        let (Some(schedule), now) = (&self.schedule, cluster.now()) else {
            return;
        };
        let mut next = schedule.next_after(cluster, self.seen_until);
        while next <= now {
            (self.seen_until, self.owed) = (next, Some(next));
            next = schedule.next_after(cluster, next);
        }
        tools.agenda.idle.ring_by(id, next);
        let patience = spec
            .starting_deadline_seconds
            .map(|seconds| Span::seconds(seconds.into()));
        self.owed
            .take_if(|owed| patience.is_some_and(|patience| now > *owed + patience));
        if let Some(owed) = self.owed
            && make_way(cluster, id, spec, owed == now)
        {
            create_job(cluster, id, spec, owed);
            self.owed = None;
        }
    }
}

/// Returns whether the concurrency policy lets a Job start now.
fn make_way(cluster: &mut Cluster, id: OwnerId, spec: &WorkloadSpec, is_news: bool) -> bool {
    let mut running = cluster.owner(id).children.clone();
    running.retain(|job| !cluster.owner(*job).is_finished());
    match spec.concurrency_policy {
        Some(Concurrency::Forbid) if !running.is_empty() => {
            if is_news {
                cluster.announce(Subject::Owner(id), "JobAlreadyActive", |_| {
                    "Not starting job because prior execution is running and concurrency policy is Forbid".into()
                });
            }
            return false;
        }
        Some(Concurrency::Replace) => running
            .into_iter()
            .for_each(|job| delete_job(cluster, id, job)),
        _ => {}
    }
    true
}

fn create_job(cluster: &mut Cluster, id: OwnerId, spec: &WorkloadSpec, scheduled: Time) {
    let (owner, kind) = (cluster.owner(id), OwnerKind::Workload(Kind::Job));
    let name = format!(
        "{}-{}",
        owner.name,
        cluster.timestamp(scheduled).as_second() / 60
    );
    if cluster
        .find_owner(kind.clone(), &owner.namespace, &name)
        .is_some()
    {
        return;
    }
    let mut job = Owner::new(
        kind,
        owner.namespace.clone(),
        name.as_str().into(),
        cluster.now(),
    );
    let mut object = spec.job_template.as_deref().cloned().unwrap_or_default();
    (object.metadata.name, object.metadata.namespace) =
        (job.name.clone(), Some(job.namespace.clone()));
    (job.parent, job.object) = (Some(id), Some(Arc::new(object)));
    cluster.add_owner(job);
    cluster.progress_mut(id).started = Some(scheduled);
    cluster.announce(Subject::Owner(id), "SuccessfulCreate", |_| {
        format!("Created job {name}")
    });
}

fn delete_job(cluster: &mut Cluster, id: OwnerId, job: OwnerId) {
    cluster.delete_owner(job);
    cluster.announce(Subject::Owner(id), "SuccessfulDelete", |cluster| {
        format!("Deleted job {}", cluster.owner(job).name)
    });
}

fn trim_history(cluster: &mut Cluster, id: OwnerId, spec: &WorkloadSpec) {
    let successes = spec
        .successful_jobs_history_limit
        .unwrap_or(SUCCESSES_KEPT_DEFAULT);
    let failures = spec
        .failed_jobs_history_limit
        .unwrap_or(FAILURES_KEPT_DEFAULT);
    for (has_failed, kept) in [(false, successes), (true, failures)] {
        let mut jobs = cluster.owner(id).children.clone();
        jobs.retain(|job| {
            let end = cluster.owner(*job).progress.end.as_ref();
            end.is_some_and(|end| end.failure.is_some() == has_failed)
        });
        jobs.sort_by_key(|&job| cluster.owner(job).progress.started);
        for &job in &jobs[..jobs.len().saturating_sub(kept as usize)] {
            delete_job(cluster, id, job);
        }
    }
}
