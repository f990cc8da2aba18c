//! An image's configuration: the base's, with ours on top, by the rules of a Dockerfile.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xship_base::time::format_time;

use super::blob::Annotations;
use crate::model::image::Image;
use crate::model::{Identity, Meta};

pub const STANDARD: &str = "org.opencontainers.image.";
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// What is taken over from a base. Go writes an empty list as null, hence the options.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub config: Option<Process>,
    pub rootfs: Rootfs,
    pub history: Option<Vec<Value>>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Rootfs {
    pub diff_ids: Option<Vec<String>>,
}

/// How a container of the image starts.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Process {
    pub user: Option<String>,
    pub entrypoint: Option<Vec<String>>,
    pub cmd: Option<Vec<String>>,
    pub working_dir: Option<String>,
    env: Option<Vec<String>>,
    exposed_ports: Option<BTreeMap<String, Value>>,
    volumes: Option<BTreeMap<String, Value>>,
    labels: Option<Annotations>,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

impl Process {
    pub fn with(mut self, image: &Image, annotations: &Annotations) -> Self {
        if image.entrypoint.is_some() {
            (self.entrypoint, self.cmd) = (image.entrypoint.clone(), None);
        }
        self.cmd = image.cmd.clone().or(self.cmd);
        self.user = image.user.clone().or(self.user);
        self.working_dir = image
            .workdir
            .as_ref()
            .map(ToString::to_string)
            .or(self.working_dir);
        let path = self
            .variable("PATH")
            .is_none()
            .then(|| format!("PATH={DEFAULT_PATH}"));
        let env = self.env.get_or_insert_default();
        env.extend(path);
        env.retain(|pair| {
            !image
                .env
                .contains_key(pair.split('=').next().unwrap_or_default())
        });
        env.extend(
            image
                .env
                .iter()
                .map(|(name, value)| format!("{name}={value}")),
        );
        for port in &image.ports {
            self.exposed_ports
                .get_or_insert_default()
                .insert(port.clone(), json!({}));
        }
        for volume in &image.volumes {
            self.volumes
                .get_or_insert_default()
                .insert(volume.to_string(), json!({}));
        }
        // The base's standard labels describe the base.
        let labels = self.labels.get_or_insert_default();
        labels.retain(|key, _| !key.starts_with(STANDARD));
        labels.extend(annotations.clone().into_iter().chain(image.labels.clone()));
        self
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env
            .iter()
            .flatten()
            .rev()
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    pub(super) fn to_json(&self) -> Value {
        let mut value = json!(self);
        value
            .as_object_mut()
            .expect("a struct")
            .retain(|_, field| !field.is_null());
        value
    }
}

/// The standard annotations. A label of the same name overrides one.
pub fn annotations(
    id: &Identity,
    meta: &Meta,
    image: &Image,
    commit: Option<&str>,
    time: u32,
) -> Annotations {
    let values = [
        ("title", Some(id.name.to_string())),
        ("description", Some(meta.summary.clone())),
        ("version", Some(id.version.semver.to_string())),
        ("revision", commit.map(str::to_owned)),
        ("created", Some(timestamp(time))),
        ("authors", meta.known_maintainer().map(str::to_owned)),
        ("licenses", meta.spdx_license()),
        ("url", meta.homepage.clone()),
    ];
    let own = image
        .labels
        .clone()
        .into_iter()
        .filter(|(key, _)| key.starts_with(STANDARD));
    values
        .into_iter()
        .filter_map(|(key, value)| Some((format!("{STANDARD}{key}"), value?)))
        .chain(own)
        .collect()
}

/// As RFC 3339 spells a time.
pub fn timestamp(time: u32) -> String {
    format_time(time.into(), "%FT%TZ")
}
