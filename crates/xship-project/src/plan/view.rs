//! A plan as `xship plan` shows it: without file contents, and without what came from `env.*`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use camino::Utf8Path;
use serde_json::{Value, json};
use xship_base::error::Problems;
use xship_base::files;
use xship_package::model::{Entry, Identity, Kind, PackageArch};

use super::{Origin, Plan, Request, Spec};
use crate::project::Project;

/// Each string of a view, with the key that it stands under.
type Strings = HashSet<(String, String)>;

/// `request` is the one that `plan` was made for.
pub fn json(project: &Project, request: &Request, plan: &Plan) -> Value {
    // A string that a plan has without a variable cannot have come from that variable.
    let variables: BTreeSet<&str> = plan.secrets.variables().collect();
    let without = |name: &str| {
        let request = Request {
            withheld: Some(name.to_owned()),
            ..request.clone()
        };
        let other = super::make(
            project,
            plan.stamp.clone(),
            &request,
            &mut Problems::default(),
        );
        let mut strings = Strings::new();
        each_string(&mut whole(&other, project.root()), "", &mut |key, text| {
            strings.insert((key.to_owned(), std::mem::take(text)));
        });
        strings
    };
    let others: Vec<_> = variables
        .into_iter()
        .map(|name| (name, without(name)))
        .collect();
    let mut value = whole(plan, project.root());
    if !others.is_empty() {
        each_string(&mut value, "", &mut |key, text| {
            let string = (key.to_owned(), std::mem::take(text));
            let causes = others
                .iter()
                .filter(|(_, strings)| !strings.contains(&string));
            let causes: Vec<&str> = causes.map(|(name, _)| *name).collect();
            *text = plan.secrets.redact_variables(&string.1, &causes);
        });
    }
    value
}

fn whole(plan: &Plan, root: &Utf8Path) -> Value {
    let builds = plan
        .builds
        .iter()
        .filter(|build| !build.bins.is_empty())
        .map(|build| {
            let target = &plan.targets[&build.arch];
            let mut value = json!(build);
            value["target"] = json!(target.triple);
            value["linker"] = json!(target.linker);
            value["glibc"] = json!(target.glibc_floor());
            value["toolchain"] = json!(target.toolchain);
            value
        });
    let artifacts = plan
        .specs
        .chunk_by(|a, b| a.path == b.path)
        .flat_map(|specs| {
            let spec = &specs[0];
            let debug = spec
                .debug_package
                .then(|| spec.id.for_debug())
                .map(|id| named(&id, &id.file_name()));
            [image(specs, root).unwrap_or_else(|| artifact(spec, root))]
                .into_iter()
                .chain(debug)
        });
    json!({
        "schema": 1,
        "name": plan.name,
        "version": plan.version,
        "commit": plan.stamp.commit,
        "prepare": plan.prepare.iter().map(|command| &command.argv).collect::<Vec<_>>(),
        "matrix": matrix(plan),
        "builds": builds.collect::<Vec<_>>(),
        "artifacts": artifacts.collect::<Vec<_>>(),
    })
}

/// In the form of a GitHub Actions matrix.
pub fn matrix(plan: &Plan) -> Value {
    let jobs = plan
        .matrix()
        .into_iter()
        .map(|arch| json!({ "arch": arch }));
    json!({ "include": jobs.collect::<Vec<_>>() })
}

fn named(id: &Identity, path: &str) -> Value {
    json!({
        "path": path,
        "format": id.format,
        "package": id.name,
        "version": id.version.semver,
        "full_version": id.full_version(),
        "arch": id.arch,
    })
}

fn artifact(spec: &Spec, root: &Utf8Path) -> Value {
    let Spec {
        id,
        meta,
        lifecycle,
        ..
    } = spec;
    let relations = meta.relations.iter().map(|(kind, list)| {
        (
            kind,
            list.iter()
                .map(|relation| relation.spelled(id.format))
                .collect::<Vec<_>>(),
        )
    });
    let hooks = lifecycle
        .hooks
        .iter()
        .map(|(hook, script)| (hook.name(), &script.source.name));
    let own = lifecycle
        .own_scripts
        .iter()
        .map(|(slot, script)| (slot.name(id.format), &script.source.name));
    let mut value = named(id, &spec.path);
    value["summary"] = json!(meta.summary);
    value["compression"] = json!(spec.compression);
    value["relations"] = json!(relations.collect::<BTreeMap<_, _>>());
    value["users"] = json!(
        lifecycle
            .users
            .iter()
            .map(|user| &user.name)
            .collect::<Vec<_>>()
    );
    value["services"] = json!(lifecycle.units);
    value["scripts"] = json!(hooks.chain(own).collect::<BTreeMap<_, _>>());
    value["files"] = spec.entries.iter().map(|entry| file(entry, root)).collect();
    value
}

/// One artifact for the specs of all architectures. The keys that packages have too are the first one's.
fn image(specs: &[Spec], root: &Utf8Path) -> Option<Value> {
    let first = specs[0].image.as_ref()?;
    let platforms = specs.iter().filter_map(|spec| {
        let mut value = json!(spec.image.as_ref()?.settings);
        value["arch"] = json!(spec.id.arch);
        value["files"] = spec.entries.iter().map(|entry| file(entry, root)).collect();
        Some(value)
    });
    let mut value = artifact(&specs[0], root);
    value["arch"] = json!(PackageArch::All);
    value["image"] = json!(first.naming);
    value["image"]["platforms"] = platforms.collect();
    Some(value)
}

fn file(entry: &Entry<Origin>, root: &Utf8Path) -> Value {
    let mut value = json!(entry.access);
    value["path"] = json!(entry.path);
    value["type"] = json!(match &entry.kind {
        Kind::File(..) => "file",
        Kind::Folder => "dir",
        Kind::Link(_) => "link",
    });
    match &entry.kind {
        Kind::File(Origin::Disk { path, .. }, _) => {
            value["src"] = json!(files::display(root, path))
        }
        Kind::File(Origin::Built { bin, .. }, _) => value["bin"] = json!(bin),
        Kind::Link(target) => value["to"] = json!(target),
        _ => {}
    }
    value["config"] = json!(entry.is_config());
    value
}

fn each_string(value: &mut Value, key: &str, visit: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| each_string(item, key, visit)),
        Value::Object(fields) => fields
            .iter_mut()
            .for_each(|(key, field)| each_string(field, key, visit)),
        _ => {}
    }
}
