//! One instant of simulated time.
//!
//! The parts act in a fixed order: controllers, timeline, scheduler, autoscalers. Whenever one
//! changes the cluster, all see the change and the order starts again, so the scheduler only ever
//! sees a cluster that the controllers and the timeline are done with.
//!
//! Every round asks every part, and most have nothing to do. So each keeps its work out of line,
//! behind a test that is cheap.

use super::Simulation;
use crate::scheduler::Pace;
use crate::time::{Activity, Span, Time, earliest};

/// Rounds of one instant, for each pod and node, after which time is taken to be stuck.
const ROUNDS_EACH_MAX: u64 = 20;
const ROUNDS_MIN: u64 = 200_000;
const STALLED: &str = "time stops advancing";
/// How often a run without a duration looks for a loop.
const LOOP_CHECK_PERIOD: Span = Span::minutes(1);

impl Simulation {
    /// Runs the next instant, unless that is after `end` or there is none.
    pub(super) fn step(&mut self, end: Time) -> bool {
        if self.is_stalled() {
            return false;
        }
        if !std::mem::take(&mut self.is_due) {
            let Some(next) = self.next_wake.filter(|&next| next <= end) else {
                return false;
            };
            self.cluster.set_now(next.max(self.now()));
        }
        self.tick();
        true
    }

    /// Whether any part is at least so busy.
    #[inline]
    pub(super) fn is_at_least(&self, activity: Activity) -> bool {
        self.controllers.is_at_least(activity)
            || self.timeline.activity() >= activity
            || self.pools.activity() >= activity
            || self.scheduler.activity() >= activity
            || self.autoscalers.activity() >= activity
    }

    pub(super) fn is_stalled(&self) -> bool {
        self.endless
            .as_ref()
            .is_some_and(|what| what.starts_with(STALLED))
    }

    /// Whether a loop has gone on for long enough to end a run that has no duration.
    pub(super) fn finds_loop(&mut self) -> bool {
        if !(self.next_loop_check - LOOP_CHECK_PERIOD..self.next_loop_check).contains(&self.now()) {
            self.next_loop_check = self.now().next_multiple(LOOP_CHECK_PERIOD);
        }
        if self
            .next_wake
            .is_some_and(|next| next >= self.next_loop_check)
            && !self.is_due
            && let Some(what) = self.endless_loop()
        {
            self.cluster.assume(format!(
                "The run was stopped, because this would go on for ever: {what}"
            ));
            self.endless = Some(what);
            return true;
        }
        false
    }

    #[inline(never)]
    fn endless_loop(&mut self) -> Option<String> {
        if self.timeline.has_plans() {
            self.autoscalers.forget_loops();
            return None;
        }
        let of_autoscalers = self.autoscalers.endless(self.cluster.now());
        of_autoscalers.or_else(|| self.controllers.endless(&self.cluster))
    }

    #[inline]
    fn earliest_timer(&self) -> Option<Time> {
        let first = earliest(self.controllers.next_wake(), self.timeline.next_wake());
        earliest(
            earliest(first, self.pools.next_wake()),
            earliest(self.scheduler.next_wake(), self.autoscalers.next_wake()),
        )
    }

    fn tick(&mut self) {
        let size =
            u64::from(self.cluster.pod_counts().total) + self.cluster.node_ids().len() as u64;
        let mut rounds_left = ROUNDS_MIN + ROUNDS_EACH_MAX * size;
        while self.round() {
            rounds_left -= 1;
            if rounds_left == 0 {
                self.stall();
                break;
            }
        }
        if std::mem::take(&mut self.has_changed) {
            self.last_change = self.now();
            self.recorder.end_tick(&self.cluster);
            self.empty_log();
            self.cluster.clear_changes();
        }
    }

    /// Lets the parts act until one changes something. False once the instant is over.
    fn round(&mut self) -> bool {
        crate::api::tend_claims(&mut self.cluster);
        self.deliver();
        self.pools.act(&mut self.cluster);
        self.controllers.act(&mut self.cluster);
        if self.has_news() {
            return true;
        }
        self.timeline.act(&mut self.cluster, &mut self.pools);
        if self.has_news() {
            return true;
        }
        if self.schedule() {
            return true;
        }
        self.autoscalers
            .act(&mut self.cluster, &self.scheduler, &mut self.pools);
        if self.has_news() {
            return true;
        }
        self.next_wake = self.earliest_timer();
        self.next_wake.is_some_and(|next| next <= self.now())
            || (self.timeline.has_commands() && self.move_commands_on())
    }

    /// Lets the scheduler finish, and says whether it changed anything.
    #[inline]
    fn schedule(&mut self) -> bool {
        let mut has_paused = false;
        while self.scheduler.act(&mut self.cluster) == Pace::Paused {
            self.deliver();
            self.empty_log();
            has_paused = true;
        }
        has_paused || self.has_news()
    }

    #[inline]
    fn empty_log(&mut self) {
        self.scheduler.finish_log(&mut self.cluster);
        self.cluster.empty_log();
        self.delivered = 0;
    }

    /// Starts the next line of the script, or gives up on a command that is blocked for good.
    #[inline(never)]
    fn move_commands_on(&mut self) -> bool {
        (!self.is_at_least(Activity::Unsettled)
            && self.timeline.on_settled(&mut self.cluster, &mut self.pools))
            || (!self.is_at_least(Activity::Waiting)
                && self.timeline.on_stuck(&mut self.cluster, &mut self.pools))
    }

    /// Does the part of time 0 in which chance has no say, so that a sweep's runs can share it.
    pub(super) fn prepare(&mut self) {
        self.deliver();
        self.controllers.act(&mut self.cluster);
        self.deliver();
        self.scheduler.plan_ahead(&mut self.cluster);
    }

    fn has_news(&self) -> bool {
        self.cluster.changes().len() > self.delivered
    }

    /// The scheduler is not here: it reads the log itself, as it must see each binding at once.
    #[inline(always)]
    pub(super) fn deliver(&mut self) {
        if self.has_news() {
            self.deliver_news();
        }
    }

    #[inline(never)]
    fn deliver_news(&mut self) {
        let news = &self.cluster.changes()[self.delivered..];
        self.recorder.observe(&self.cluster, news);
        self.controllers.observe(&self.cluster, news);
        self.timeline.observe(&self.cluster, news);
        self.autoscalers.observe(&self.cluster, news);
        self.delivered += news.len();
        self.has_changed = true;
    }

    #[inline(never)]
    fn stall(&mut self) {
        self.deliver();
        let last_owner = self
            .cluster
            .changes()
            .iter()
            .rev()
            .find_map(|change| match change {
                crate::cluster::Change::Pod(change) => change.owner,
                _ => None,
            });
        let cause = last_owner.map_or("the same changes repeat".to_owned(), |owner| {
            let workload = self.cluster.owner(self.cluster.workload_of(owner));
            format!(
                "the pods of {} are removed and replaced with no time passing",
                workload.path()
            )
        });
        let what = format!("{STALLED} at {}: {cause}", self.now());
        self.cluster
            .assume(format!("The run was stopped, because {what}"));
        self.endless = Some(what);
    }
}
