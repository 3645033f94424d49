//! A pod template's revision: a hash of all that the API server would store of it. Key order,
//! defaults that are spelt out and the notation of quantities make no difference.

use super::tree::Node;
use super::{Quantity, keys};
use crate::time::stable_hash;

/// Maps whose keys are the user's, so that no default applies and an empty value counts.
const FREE_MAPS: [&str; 4] = ["labels", "annotations", "nodeSelector", "matchLabels"];

/// Whether the API server would give the field this value if it were left out.
fn is_default(key: &str, value: &str, siblings: Node) -> bool {
    let default = match key {
        "restartPolicy" if siblings.get("containers").is_some() => "Always",
        "dnsPolicy" => "ClusterFirst",
        "schedulerName" => keys::DEFAULT_SCHEDULER,
        "terminationGracePeriodSeconds" if siblings.get("containers").is_some() => "30",
        "terminationMessagePath" => "/dev/termination-log",
        "terminationMessagePolicy" => "File",
        "imagePullPolicy" => default_pull_policy(siblings.text_at(&["image"]).unwrap_or_default()),
        "protocol" => "TCP",
        "scheme" => "HTTP",
        "path" if siblings.get("port").is_some() => "/",
        "timeoutSeconds" | "successThreshold" => "1",
        "periodSeconds" => "10",
        "failureThreshold" => "3",
        "initialDelaySeconds" | "hostPort" => "0",
        "defaultMode" => "420",
        "expirationSeconds" => "3600",
        "apiVersion" => "v1",
        "divisor" => "0",
        "volumeMode" => "Filesystem",
        "hostNetwork" | "hostPID" | "hostIPC" | "readOnly" | "stdin" | "stdinOnce" | "tty" => {
            "false"
        }
        _ => "",
    };
    value == default || value.is_empty()
}

fn default_pull_policy(image: &str) -> &'static str {
    let last_part = image.rsplit('/').next().unwrap_or_default();
    let is_latest = last_part.ends_with(":latest") || !last_part.contains(':');
    if is_latest { "Always" } else { "IfNotPresent" }
}

/// SplitMix64's finaliser, so that sums of hashes do not cancel.
fn mix(left: u64, right: u64) -> u64 {
    let mut bits = left.rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ right;
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

fn hash_text(text: &str) -> u64 {
    stable_hash(text.as_bytes())
}

/// `None` for a field that is as good as absent.
fn hash_field(parent_key: &str, parent: Node, key: &str, node: Node) -> Option<u64> {
    let Some(text) = node.spelling() else {
        return hash_value(key, node);
    };
    if FREE_MAPS.contains(&parent_key) {
        let is_added_later = key == keys::POD_TEMPLATE_HASH || key == keys::REVISION;
        return (!is_added_later).then(|| hash_text(&text));
    }
    let text = match (node.number(), node.boolean()) {
        _ if key == "value" => text,
        (Some(number), _) => number.to_string().into(),
        (_, Some(flag)) => flag.to_string().into(),
        _ => text,
    };
    if is_default(key, &text, parent) {
        return None;
    }
    let is_quantity = matches!(parent_key, "requests" | "limits" | "overhead")
        || matches!(key, "sizeLimit" | "divisor");
    let quantity = is_quantity.then(|| text.parse::<Quantity>().ok()).flatten();
    Some(quantity.map_or_else(|| hash_text(&text), |amount| amount.millis() as u64))
}

fn hash_value(key: &str, node: Node) -> Option<u64> {
    if node.is_list() {
        let items = node
            .items()
            .map(|item| hash_value("", item).unwrap_or_default());
        return items.reduce(mix).map(|hash| mix(hash, 1));
    }
    if !node.is_map() {
        return node.spelling().map(|text| hash_text(&text));
    }
    let fields = node.entries().filter_map(|(name, value)| {
        // The old name of this field, which the API server fills from the new one and back.
        let is_alias = name == "serviceAccount";
        if is_alias && node.get("serviceAccountName").is_some() {
            return None;
        }
        let name = if is_alias { "serviceAccountName" } else { name };
        Some(mix(hash_text(name), hash_field(key, node, name, value)?))
    });
    // An empty selector selects everything, and an absent one nothing.
    let if_empty = matches!(key, "labelSelector" | "namespaceSelector").then_some(0);
    fields.reduce(u64::wrapping_add).or(if_empty)
}

pub(super) fn revision_of(template: Node) -> u64 {
    hash_value("", template).unwrap_or_default()
}
