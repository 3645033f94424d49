//! Mutated input never makes the loader panic. A long run is
//! `PODSIM_FUZZ_SEED=7 cargo test fuzz -- --ignored`.

use std::panic;
use std::time::{Duration, Instant};

use podsim::input::{Inputs, Options};

use crate::draw::Draw;

const MANIFESTS: &str = include_str!("fuzz_seed.yaml");
const DUMP: &str = r#"{"kind": "List", "items": [{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "uid": "1",
"creationTimestamp": "2025-01-01T00:00:00Z", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{\"spec\": {}}"}},
"spec": {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}, "annotations": {"podsim/revision": "1f"}},
"spec": {"containers": [{"name": "c", "ports": [{"containerPort": 80}]}]}}}},
{"kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 2, "template": {"spec": {"containers": [{"name": "d"}]}}}}]}"#;
const COMMANDS: [&str; 8] = [
    "kubectl -n a drain node/a --timeout=1h30m --pod-selector 'a in (b,c),!d,e>1' --grace-period -1",
    "taint nodes -l a!=b k=v:NoExecute k:NoSchedule- k-",
    r#"patch deploy web --type=json -p '[{"op": "add", "path": "/a/0", "value": 1}]'"#,
    "set resources deploy/a --requests=cpu=1.5e0,memory=1.5Gi -c 'a*'",
    r#"run a --image=b:1 -l a=b --overrides '{"spec": {"priority": 1}}' -- sleep 1"#,
    "create pdb a --selector=a=b --min-available=50%",
    "get po,ev -A -owide --field-selector status.phase==Running -L a,b",
    "upgrade a --max-surge 10% --style=eks --drain-timeout=0.5d",
];
const SPLINTERS: [&str; 36] = [
    "{",
    "}",
    "[",
    "]",
    ",",
    ": ",
    "\n",
    "  ",
    "- ",
    "\"",
    "'",
    "&a ",
    "*a ",
    "<<: ",
    "\n---\n",
    "\r",
    "\t",
    "#",
    "|",
    "? ",
    "$(",
    "$(n)",
    "$(node)",
    "{{",
    "é",
    "\u{feff}",
    "\\",
    "=",
    "/",
    "-",
    "0",
    "1e999",
    "99999999999999999999",
    "null",
    "[]",
    "%",
];

impl Draw {
    fn range_in(&mut self, text: &str) -> std::ops::Range<usize> {
        let start = text.floor_char_boundary(self.below(text.len() + 1));
        let length = [0, 1, self.below(8), self.below(60)][self.below(4)];
        start..text.floor_char_boundary(start + length)
    }

    fn mutated(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..=self.below(3) {
            let replacement = match self.below(3) {
                0 => String::new(),
                1 => text[self.range_in(&text)].to_owned(),
                _ => SPLINTERS[self.below(SPLINTERS.len())].to_owned(),
            };
            text.replace_range(self.range_in(&text), &replacement);
        }
        text
    }

    fn case(&mut self) -> (String, Options) {
        let mut options = Options::default();
        let text = match self.below(4) {
            0 => self.mutated(DUMP),
            1 => {
                let command = COMMANDS[self.below(COMMANDS.len())];
                options.commands.push(self.mutated(command));
                options.expect.push(self.mutated("a/b:readyMin>=1.5"));
                (options.nodes, options.shape) =
                    (Some(1), Some(self.mutated("cpu=1500m,memory=1e9")));
                String::new()
            }
            _ => self.mutated(MANIFESTS),
        };
        (text, options)
    }
}

/// Whether the input was accepted. It is printed if the loader panics.
fn loads(text: &str, options: &Options) -> bool {
    let load = || {
        let scenario = Inputs::from_text(text, options)
            .and_then(|inputs| inputs.scenario(&Default::default()));
        scenario.map_err(|error| error.to_string()).is_ok()
    };
    panic::catch_unwind(panic::AssertUnwindSafe(load))
        .unwrap_or_else(|_| panic!("the loader panicked on {options:?} and\n{text}"))
}

/// How many of `count` cases were accepted.
fn try_cases(random: &mut Draw, count: usize) -> usize {
    // A mutation must not send the loader to read whatever is on this machine.
    let names_a_file = |text: &str| text.contains(" -f") || text.contains("filename");
    let cases = (0..count).map(|_| random.case());
    let safe = cases.filter(|(text, options)| {
        !names_a_file(text) && !options.commands.iter().any(|line| names_a_file(line))
    });
    safe.filter(|(text, options)| loads(text, options)).count()
}

#[test]
fn mutated_input_is_accepted_or_refused() {
    let commands = COMMANDS.map(String::from).to_vec();
    assert!(
        loads(
            MANIFESTS,
            &Options {
                commands,
                ..Options::default()
            }
        ) && loads(DUMP, &Options::default())
    );
    let accepted = try_cases(&mut Draw::new(1), 400);
    assert!((1..400).contains(&accepted), "{accepted}");
}

#[test]
#[ignore = "takes ten minutes"]
fn mutated_input_is_accepted_or_refused_for_ten_minutes() {
    let seed =
        std::env::var("PODSIM_FUZZ_SEED").map_or(2, |seed| seed.parse().expect("a number above 0"));
    let (start, mut random, mut cases) = (Instant::now(), Draw::new(seed), 0);
    while start.elapsed() < Duration::from_secs(600) {
        assert!(try_cases(&mut random, 1000) > 0);
        cases += 1000;
    }
    println!("{cases} cases");
}
