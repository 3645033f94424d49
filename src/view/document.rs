//! `-o json` and `-o yaml`: a `List` that holds only allowed fields, and that podsim reads back.

use std::io::{self, Write};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use crate::model::object::drop_unset;
use crate::model::template::PodTemplate;
use crate::model::workload::Workload;
use crate::model::{Object, keys};

/// How many items are held as text at one time.
const BATCH_LENGTH: usize = 2048;

/// The object as JSON that is safe to print.
pub(super) fn printable(mut object: Object) -> Value {
    let (Object::Deployment(workload)
    | Object::ReplicaSet(workload)
    | Object::ReplicationController(workload)
    | Object::StatefulSet(workload)
    | Object::DaemonSet(workload)
    | Object::Job(workload)
    | Object::CronJob(workload)) = &mut object
    else {
        return object.to_value();
    };
    let templates = take_templates(Arc::make_mut(workload));
    let mut value = object.to_value();
    let mut place = &mut value;
    for template in templates {
        if let Some(template) = template {
            place["spec"]["template"] = printable_template(&template);
        }
        place = &mut place["spec"]["jobTemplate"];
    }
    if let Object::ReplicationController(_) = object {
        value["spec"]["selector"] = value["spec"]["selector"]["matchLabels"].take();
    }
    drop_unset(&mut value);
    value
}

/// A template serialises whole, env and all. This gives the one at each depth of `jobTemplate`.
fn take_templates(workload: &mut Workload) -> Vec<Option<PodTemplate>> {
    let mut templates = vec![workload.spec.template.take()];
    if let Some(job) = &mut workload.spec.job_template {
        templates.extend(take_templates(job));
    }
    templates
}

fn printable_template(template: &PodTemplate) -> Value {
    let mut annotations = template.annotations.clone();
    // Without it, templates that differ only in what is not printed would read back as one.
    annotations.insert(keys::REVISION, format!("{:016x}", template.revision));
    json!({
        "metadata": {"labels": template.labels, "annotations": annotations},
        "spec": template.spec,
    })
}

/// The text of a `List` around its items.
struct Syntax {
    start: &'static str,
    between: &'static str,
    end_of_items: &'static str,
    end_of_no_items: &'static str,
    end: &'static str,
    item: fn(&Value) -> io::Result<String>,
}

const JSON: Syntax = Syntax {
    start: "{\n    \"apiVersion\": \"v1\",\n    \"items\": [",
    between: ",",
    end_of_items: "\n    ]",
    end_of_no_items: "]",
    end: ",\n    \"kind\": \"List\"\n}\n",
    item: json_item,
};

const YAML: Syntax = Syntax {
    start: "apiVersion: v1\nitems:",
    between: "",
    end_of_items: "",
    end_of_no_items: " []",
    end: "\nkind: List\n",
    item: yaml_item,
};

fn json_item(item: &Value) -> io::Result<String> {
    const INDENT: &str = "\n        ";
    let mut bytes = Vec::with_capacity(4096);
    let formatter = PrettyFormatter::with_indent(b"    ");
    item.serialize(&mut Serializer::with_formatter(&mut bytes, formatter))?;
    Ok(indented(&String::from_utf8_lossy(&bytes), INDENT, INDENT))
}

fn yaml_item(item: &Value) -> io::Result<String> {
    let text = serde_saphyr::to_string(item).map_err(io::Error::other)?;
    Ok(indented(&text, "\n- ", "\n  "))
}

fn indented(text: &str, before_first: &str, before_others: &str) -> String {
    let mut indented = String::with_capacity(text.len() * 3 / 2);
    for (index, line) in text.lines().enumerate() {
        indented.push_str(if index == 0 {
            before_first
        } else {
            before_others
        });
        indented.push_str(line);
    }
    indented
}

/// Writes a `List` item by item, so that memory does not follow its length.
pub(super) struct ListWriter<'a> {
    out: &'a mut dyn Write,
    syntax: &'static Syntax,
    is_started: bool,
}

impl<'a> ListWriter<'a> {
    pub fn json(out: &'a mut dyn Write) -> ListWriter<'a> {
        ListWriter::new(out, &JSON)
    }

    pub fn yaml(out: &'a mut dyn Write) -> ListWriter<'a> {
        ListWriter::new(out, &YAML)
    }

    fn new(out: &'a mut dyn Write, syntax: &'static Syntax) -> ListWriter<'a> {
        ListWriter {
            out,
            syntax,
            is_started: false,
        }
    }

    pub fn extend<T: Sync>(
        &mut self,
        items: &[T],
        to_value: impl Fn(&T) -> Value + Sync,
    ) -> io::Result<()> {
        let syntax = self.syntax;
        for batch in items.chunks(BATCH_LENGTH) {
            let texts = batch.par_iter().map(|item| (syntax.item)(&to_value(item)));
            for text in texts.collect::<io::Result<Vec<String>>>()? {
                let is_first = !std::mem::replace(&mut self.is_started, true);
                let lead = if is_first {
                    syntax.start
                } else {
                    syntax.between
                };
                write!(self.out, "{lead}{text}")?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        let Syntax { start, end, .. } = self.syntax;
        if self.is_started {
            write!(self.out, "{}{end}", self.syntax.end_of_items)
        } else {
            write!(self.out, "{start}{}{end}", self.syntax.end_of_no_items)
        }
    }
}
