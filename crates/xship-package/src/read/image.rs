//! What an image holds once its layers lie on one another.

use std::collections::{BTreeMap, HashSet};
use std::io;

use serde_json::Value;

use super::contents::Gatherer;
use super::{Allowance, Contents, Description, Found, decompress, each_in_tar};
use crate::oci::Image;
use crate::oci::config::STANDARD;

impl Contents {
    /// The fields are the image's settings, such as `Entrypoint` and `Env.PATH`.
    pub fn of_image(image: &Image) -> io::Result<Self> {
        let mut gatherer = Gatherer::default();
        let packed = image.layers.iter().map(|layer| layer.descriptor.size);
        let mut allowance = Allowance::new(packed.fold(0, u64::saturating_add), None);
        for layer in &image.layers {
            layer.copy_to(&mut io::sink())?;
            let below = std::mem::take(&mut gatherer.contents.files);
            let tar = decompress(layer.reader()?)?;
            each_in_tar(tar, &mut allowance, &mut |member, content| {
                gatherer.add(member, content)
            })?;
            let above = std::mem::take(&mut gatherer.contents.files);
            gatherer.contents.files = overlay(below, above);
        }
        let fields = settings(serde_json::to_value(image.config()?.config)?);
        let label = |name: &str| fields.get(&format!("Labels.{STANDARD}{name}")).cloned();
        Ok(gatherer.finish(Description {
            name: label("title").unwrap_or_default(),
            version: label("version").unwrap_or_default(),
            arch: image.arch.to_string(),
            license: label("licenses"),
            fields,
            ..Description::default()
        }))
    }
}

fn overlay(mut below: Vec<Found>, mut above: Vec<Found>) -> Vec<Found> {
    let (mut removed, mut emptied) = (HashSet::new(), HashSet::new());
    above.retain(|file| {
        match file.member.path.rsplit_once("/.wh.") {
            Some((folder, ".wh..opq")) => emptied.insert(folder.to_owned()),
            Some((folder, name)) => removed.insert(format!("{folder}/{name}")),
            None => return true,
        };
        false
    });
    let replaced: HashSet<_> = above.iter().map(|file| &*file.member.path).collect();
    below.retain(|file| {
        let path = file.member.path.as_str();
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        !replaced.contains(path)
            && !removed.contains(path)
            && !folders.any(|folder| removed.contains(folder) || emptied.contains(folder))
    });
    below.extend(above);
    below
}

fn settings(process: Value) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let mut fields = BTreeMap::new();
    for (name, value) in process.as_object().into_iter().flatten() {
        match value {
            Value::Null => {}
            Value::Object(map) => {
                fields.extend(
                    map.iter()
                        .map(|(key, it)| (format!("{name}.{key}"), text(it))),
                );
            }
            Value::Array(pairs) if name == "Env" => {
                let pairs = pairs.iter().filter_map(|it| it.as_str()?.split_once('='));
                fields.extend(pairs.map(|(key, it)| (format!("Env.{key}"), it.to_owned())));
            }
            other => drop(fields.insert(name.clone(), text(other))),
        }
    }
    fields
}
