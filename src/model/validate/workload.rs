//! The checks of workloads.

use super::Checker;
use crate::model::Kind;
use crate::model::pod::RestartPolicy;
use crate::model::policy::CountOrPercent;
use crate::model::scenario::PODS_MAX;
use crate::model::workload::{StrategyKind, WorkloadSpec};

impl Checker {
    pub(super) fn workload(&mut self, kind: Kind, spec: &WorkloadSpec) {
        self.selector("selector", spec.selector.as_ref());
        for (field, count) in [
            ("replicas", spec.replicas),
            ("parallelism", spec.parallelism),
        ] {
            let is_within = u64::from(count.unwrap_or(0)) <= PODS_MAX;
            self.require(
                is_within,
                field,
                "podsim's limit is 20,000,000 pods alive at one time",
            );
        }
        if let Some(template) = &spec.template {
            self.within("template", |checker| checker.template(template));
            let policy = template.spec.restart_policy;
            let is_job = kind == Kind::Job;
            let is_wrong = policy.is_some_and(|policy| (policy == RestartPolicy::Always) == is_job);
            let rule = if is_job {
                "must be Never or OnFailure"
            } else {
                "must be Always"
            };
            self.require(!is_wrong, "template.spec.restartPolicy", rule);
        }
        if let Some(job) = &spec.job_template {
            self.within("jobTemplate.spec", |checker| {
                checker.workload(Kind::Job, &job.spec)
            });
        }
        if kind == Kind::Deployment {
            self.within("strategy", |checker| checker.strategy(spec));
        }
        let is_recreate = spec
            .update_strategy
            .is_some_and(|strategy| strategy.kind == StrategyKind::Recreate);
        self.require(
            !is_recreate,
            "updateStrategy.type",
            "must be RollingUpdate or OnDelete",
        );
    }

    fn strategy(&mut self, spec: &WorkloadSpec) {
        let strategy = spec.strategy.unwrap_or_default();
        self.require(
            strategy.kind != StrategyKind::OnDelete,
            "type",
            "must be RollingUpdate or Recreate",
        );
        let Some(rolling) = strategy.rolling_update else {
            return;
        };
        self.require(
            strategy.kind != StrategyKind::Recreate,
            "rollingUpdate",
            "may not be specified when strategy `type` is Recreate",
        );
        let is_zero = |share| {
            matches!(
                share,
                Some(CountOrPercent::Count(0) | CountOrPercent::Percent(0))
            )
        };
        let is_stuck = is_zero(rolling.max_surge) && is_zero(rolling.max_unavailable);
        self.require(
            !is_stuck,
            "rollingUpdate.maxUnavailable",
            "may not be 0 when `maxSurge` is 0",
        );
        self.share("rollingUpdate.maxUnavailable", rolling.max_unavailable);
    }

    pub(super) fn workload_is_whole(&mut self, kind: Kind, spec: &WorkloadSpec) {
        if kind == Kind::CronJob {
            self.require(
                spec.schedule.is_some(),
                "schedule",
                "a CronJob needs a schedule",
            );
            return match &spec.job_template {
                Some(job) => self.within("jobTemplate.spec", |checker| {
                    checker.workload_is_whole(Kind::Job, &job.spec)
                }),
                None => self.fail("jobTemplate", "a CronJob needs a job template"),
            };
        }
        let Some(template) = &spec.template else {
            return self.fail("template", "a workload needs a pod template");
        };
        self.within("template.spec", |checker| {
            checker.has_containers(&template.spec)
        });
        match spec
            .selector
            .as_ref()
            .filter(|selector| !selector.is_empty())
        {
            Some(selector) if !selector.matches(&template.labels) => {
                self.fail(
                    "selector",
                    format_args!(
                        "`selector` does not match template `labels`: it asks for {selector}"
                    ),
                );
            }
            None if kind != Kind::Job => self.fail(
                "selector",
                "needs matchLabels or matchExpressions that select the template's labels",
            ),
            _ => {}
        }
    }
}
