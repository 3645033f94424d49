//! Profiles: which plugins run, in what order, and with what weights and arguments.

use super::plugins::{Plugin, PluginSet};
use crate::cluster::Cluster;
use crate::model::plugin::Plugins;
use crate::model::scheduler_config::{
    PluginArguments, PluginChoice, PluginEntry, ProfileConfig, SchedulerConfig,
};
use crate::model::{Text, keys};

/// Up to this many nodes, all are searched.
const SAMPLE_MIN: usize = 100;

#[derive(Debug)]
pub struct Profile {
    pub name: Text,
    pub filters: Vec<Plugin>,
    /// With their weights.
    pub scorers: Vec<(Plugin, f64)>,
    pub post_filters: Vec<Plugin>,
    pub honors_gates: bool,
    /// The user's own plugins, which `Plugin::Custom` counts in.
    pub custom: Plugins,
    percentage_to_score: usize,
    arguments: Vec<(Text, PluginArguments)>,
    no_arguments: PluginArguments,
}

fn disables(choice: &PluginChoice, name: &str) -> bool {
    choice
        .disabled
        .iter()
        .any(|entry| &*entry.name == name || &*entry.name == "*")
}

fn lists(entries: &[PluginEntry], name: &str) -> bool {
    entries.iter().any(|entry| &*entry.name == name)
}

fn multi_point(config: &ProfileConfig) -> Vec<PluginEntry> {
    let choice = config
        .plugins
        .get("multiPoint")
        .cloned()
        .unwrap_or_default();
    let defaults = Plugin::DEFAULTS
        .iter()
        .filter(|(_, name, _)| !disables(&choice, name));
    let mut entries: Vec<_> = defaults
        .map(|&(_, name, weight)| PluginEntry {
            name: name.into(),
            weight,
        })
        .collect();
    for enabled in choice.enabled {
        match entries.iter_mut().find(|entry| entry.name == enabled.name) {
            Some(entry) => *entry = enabled,
            None => entries.push(enabled),
        }
    }
    entries
}

/// The plugins named for an extension point, in the order that they run. Some may not implement it.
fn at_point(config: &ProfileConfig, point: &str) -> Vec<PluginEntry> {
    let choice = config.plugins.get(point).cloned().unwrap_or_default();
    let mut inherited = multi_point(config);
    inherited.retain(|entry| !disables(&choice, &entry.name));
    let (moved, added): (Vec<_>, Vec<_>) = choice
        .enabled
        .iter()
        .cloned()
        .partition(|entry| lists(&inherited, &entry.name));
    inherited.retain(|entry| !lists(&moved, &entry.name));
    [moved, inherited, added].concat()
}

impl Profile {
    pub fn all(config: &SchedulerConfig, custom: &Plugins, cluster: &mut Cluster) -> Vec<Profile> {
        if !config.extenders.is_empty() {
            cluster.not_modelled("Scheduler extenders are not called.");
        }
        let unnamed = [ProfileConfig::default()];
        let profiles = if config.profiles.is_empty() {
            &unnamed[..]
        } else {
            &config.profiles
        };
        profiles
            .iter()
            .map(|own| Profile::new(own, config, custom, cluster))
            .collect()
    }

    fn new(
        own: &ProfileConfig,
        config: &SchedulerConfig,
        custom: &Plugins,
        cluster: &mut Cluster,
    ) -> Profile {
        let known_at = |point| {
            let entries = at_point(own, point).into_iter();
            entries.filter_map(|entry| {
                Some((
                    Plugin::named(&entry.name, custom)?,
                    f64::from(entry.weight.max(1)),
                ))
            })
        };
        let plugins_at = |point| known_at(point).map(|(plugin, _)| plugin);
        let percentage = own
            .percentage_of_nodes_to_score
            .or(config.percentage_of_nodes_to_score);
        let profile = Profile {
            name: own
                .scheduler_name
                .clone()
                .unwrap_or(keys::DEFAULT_SCHEDULER.into()),
            filters: plugins_at("filter")
                .filter(|plugin| plugin.filters(custom))
                .collect(),
            scorers: known_at("score")
                .filter(|(plugin, _)| plugin.scores(custom))
                .collect(),
            post_filters: plugins_at("postFilter")
                .filter(|plugin| plugin.is_post_filter())
                .collect(),
            honors_gates: plugins_at("preEnqueue").any(|plugin| plugin == Plugin::SchedulingGates),
            custom: custom.clone(),
            percentage_to_score: percentage.unwrap_or(0) as usize,
            arguments: own
                .plugin_config
                .iter()
                .map(|one| (one.name.clone(), one.args.clone()))
                .collect(),
            no_arguments: PluginArguments::default(),
        };
        profile.name_what_is_missing(own, cluster);
        profile
    }

    fn name_what_is_missing(&self, own: &ProfileConfig, cluster: &mut Cluster) {
        for entry in own.plugins.iter().flat_map(|(_, choice)| &choice.enabled) {
            if Plugin::named(&entry.name, &self.custom).is_none() {
                let (plugin, profile) = (&entry.name, &self.name);
                cluster.not_modelled(format!(
                    "The scheduler plugin {plugin} (profile {profile}) is left out."
                ));
            }
        }
        let scorers: Vec<_> = self.scorers.iter().map(|(plugin, _)| *plugin).collect();
        for (point, plugins) in [("preFilter", &self.filters), ("preScore", &scorers)] {
            let running = at_point(own, point);
            let needs_it = plugins
                .iter()
                .filter(|&&plugin| PluginSet::STATEFUL.contains(plugin));
            for name in needs_it
                .map(|&plugin| self.plugin_name(plugin))
                .filter(|name| !lists(&running, name))
            {
                cluster.not_modelled(format!(
                    "{name} is on while its {point} step is off; it runs as if both were on."
                ));
            }
        }
    }

    pub fn plugin_name(&self, plugin: Plugin) -> &str {
        plugin.name(&self.custom)
    }

    pub fn arguments(&self, plugin: Plugin) -> &PluginArguments {
        let own = self
            .arguments
            .iter()
            .find(|(name, _)| &**name == self.plugin_name(plugin));
        own.map_or(&self.no_arguments, |(_, arguments)| arguments)
    }

    /// How many feasible nodes end a search of `nodes`.
    #[inline]
    pub fn nodes_wanted(&self, nodes: usize) -> usize {
        if self.scorers.is_empty() {
            return 1;
        }
        let adaptive = 50_usize.saturating_sub(nodes / 125).max(5);
        let percentage = if self.percentage_to_score == 0 {
            adaptive
        } else {
            self.percentage_to_score
        };
        (nodes * percentage / 100).max(SAMPLE_MIN).min(nodes)
    }
}
