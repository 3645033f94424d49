//! `kubectl get`.

use std::io::{self, Write};

use super::document::{self, ListWriter};
use super::events::{self, EventView};
use super::tables::{self, Table};
use super::{Found, select, words};
use crate::cluster::Cluster;
use crate::model::command::{Get, GetFormat};

/// What `kubectl get` prints, or its error.
pub fn get(cluster: &Cluster, request: &Get) -> Result<String, String> {
    let listing = Listing::new(cluster, request)?;
    let mut text = listing.notice().unwrap_or_default().into_bytes();
    listing.write(&mut text).map_err(|why| why.to_string())?;
    String::from_utf8(text).map_err(|why| why.to_string())
}

/// The answer to a `get`, found but not yet printed.
pub struct Listing<'a> {
    cluster: &'a Cluster,
    request: &'a Get,
    objects: Vec<Found>,
    events: Vec<EventView<'a>>,
}

impl<'a> Listing<'a> {
    pub fn new(cluster: &'a Cluster, request: &'a Get) -> Result<Listing<'a>, String> {
        let events = if request.events {
            events::select(cluster, &request.selection)?
        } else {
            Vec::new()
        };
        Ok(Listing {
            cluster,
            request,
            objects: select(cluster, &request.selection)?,
            events,
        })
    }

    /// What kubectl says on stderr in place of an empty table.
    pub fn notice(&self) -> Option<String> {
        let is_table = matches!(self.request.format, GetFormat::Table | GetFormat::Wide);
        let selection = &self.request.selection;
        let mut kinds = selection.items.iter().map(|item| item.kind.names());
        let is_namespaced = self.request.events || kinds.any(|kind| kind.is_namespaced);
        let namespace = selection.namespace.as_deref().filter(|_| is_namespaced);
        (is_table && self.objects.is_empty() && self.events.is_empty())
            .then(|| words::nothing_found(namespace))
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match self.request.format {
            GetFormat::Table | GetFormat::Wide => out.write_all(self.tables().as_bytes()),
            GetFormat::Name => self.write_names(out),
            GetFormat::Json => self.write_list(ListWriter::json(out)),
            GetFormat::Yaml => self.write_list(ListWriter::yaml(out)),
        }
    }

    fn tables(&self) -> String {
        let (cluster, request) = (self.cluster, self.request);
        let items = &request.selection.items;
        let names_kinds = items
            .first()
            .is_some_and(|first| request.events || items.iter().any(|one| one.kind != first.kind));
        let kinds = self.objects.chunk_by(|a, b| a.kind() == b.kind());
        let mut tables: Vec<String> = kinds
            .map(|objects| tables::of_objects(cluster, request, objects, names_kinds))
            .collect();
        if !self.events.is_empty() {
            let mut table = Table::new(request);
            for event in &self.events {
                event.add_row(&mut table, cluster, request);
            }
            tables.push(table.finish());
        }
        tables.join(if request.no_headers { "" } else { "\n" })
    }

    fn write_names(&self, out: &mut dyn Write) -> io::Result<()> {
        for found in &self.objects {
            let name = match found {
                Found::Pod(id) => self.cluster.pod_name(*id),
                Found::Other(object) => object.meta().name.to_string(),
            };
            writeln!(out, "{}", words::qualified_name(found.kind(), &name))?;
        }
        self.events
            .iter()
            .try_for_each(|event| writeln!(out, "event/{}", event.own_name()))
    }

    fn write_list(&self, mut list: ListWriter) -> io::Result<()> {
        let cluster = self.cluster;
        list.extend(&self.objects, |found| {
            document::printable(found.object(cluster))
        })?;
        list.extend(&self.events, |event| event.to_value(cluster))?;
        list.finish()
    }
}
