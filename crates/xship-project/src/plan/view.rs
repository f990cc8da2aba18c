//! A plan as `xship plan` shows it: without file contents, and without what came from `env.*`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use camino::Utf8Path;
use semver::Version;
use serde::Serialize;
use serde_json::{Value, json};
use xship_base::error::Problems;
use xship_base::files;
use xship_package::model::image::{Image, Naming};
use xship_package::model::{
    Access, Account, Arch, Compression, Entry, Format, Glibc, Identity, InstallPath, Kind, Linker,
    PackageArch, RelationKind, Unit, Variant,
};

use super::{ArtifactSpec, Build, Origin, PackageSpec, Plan, Planned, Request};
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

#[derive(Serialize)]
struct PlanView<'a> {
    schema: u32,
    name: &'a str,
    version: &'a Version,
    commit: &'a Option<String>,
    prepare: Vec<&'a [String]>,
    matrix: Value,
    builds: Vec<BuildView<'a>>,
    artifacts: Vec<ArtifactView<'a>>,
}

#[derive(Serialize)]
struct BuildView<'a> {
    #[serde(flatten)]
    build: &'a Build,
    target: &'a str,
    linker: Linker,
    glibc: Option<Glibc>,
    toolchain: &'a Option<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    rustflags: &'a [String],
}

#[derive(Serialize)]
struct ArtifactView<'a> {
    path: String,
    format: Format,
    package: String,
    version: Version,
    full_version: String,
    arch: PackageArch,
    #[serde(skip_serializing_if = "Variant::is_default")]
    variant: Variant,
    /// A debug package has none.
    #[serde(flatten)]
    contents: Option<ContentsView<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    image: Option<ImageView<'a>>,
}

#[derive(Serialize)]
struct ContentsView<'a> {
    summary: &'a str,
    compression: Compression,
    relations: BTreeMap<RelationKind, Vec<String>>,
    users: Vec<&'a Account>,
    services: &'a [Unit],
    scripts: BTreeMap<&'static str, &'a str>,
    files: Vec<FileView<'a>>,
}

#[derive(Serialize)]
struct ImageView<'a> {
    #[serde(flatten)]
    naming: &'a Naming,
    platforms: Vec<PlatformView<'a>>,
}

#[derive(Serialize)]
struct PlatformView<'a> {
    #[serde(flatten)]
    settings: &'a Image,
    arch: Arch,
    files: Vec<FileView<'a>>,
}

#[derive(Serialize)]
struct FileView<'a> {
    #[serde(flatten)]
    access: &'a Access,
    path: &'a InstallPath,
    #[serde(rename = "type")]
    kind: &'static str,
    #[serde(flatten)]
    source: Option<SourceView<'a>>,
    config: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum SourceView<'a> {
    Src(&'a str),
    Bin(&'a str),
    To(&'a str),
}

fn whole(plan: &Plan, root: &Utf8Path) -> Value {
    let builds = plan.builds.iter().filter(|build| !build.bins.is_empty());
    let builds = builds.map(|build| {
        let target = &plan.targets[&build.id()];
        BuildView {
            build,
            target: &target.triple,
            linker: target.linker,
            glibc: target.glibc_floor(),
            toolchain: &target.toolchain,
            rustflags: &target.rustflags,
        }
    });
    json!(PlanView {
        schema: 1,
        name: &plan.name,
        version: &plan.version,
        commit: &plan.stamp.commit,
        prepare: plan
            .prepare
            .iter()
            .map(|command| &command.argv[..])
            .collect(),
        matrix: matrix(plan),
        builds: builds.collect(),
        artifacts: plan
            .artifacts
            .iter()
            .flat_map(|it| artifacts(it, root))
            .collect(),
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

fn artifacts<'a>(planned: &'a Planned, root: &Utf8Path) -> Vec<ArtifactView<'a>> {
    // Of an image, the keys that packages have too are those of its first architecture.
    let spec = planned.parts()[0];
    let mut view = named(&spec.id, spec.path.clone());
    let contents = view.contents.insert(ContentsView {
        summary: &spec.meta.summary,
        compression: spec.compression,
        relations: BTreeMap::new(),
        users: Vec::new(),
        services: &[],
        scripts: BTreeMap::new(),
        files: file_views(spec, root),
    });
    let mut debug = None;
    match planned {
        Planned::Package(package) => {
            add_package(contents, package);
            debug = package.debug_id().map(|id| named(&id, id.file_name()));
        }
        Planned::Image(image) => {
            contents.users = image.platforms[0]
                .users
                .iter()
                .map(|user| &user.name)
                .collect();
            let platforms = image.platforms.iter().map(|platform| PlatformView {
                settings: &platform.settings,
                arch: platform.arch,
                files: file_views(&platform.artifact, root),
            });
            view.arch = PackageArch::All;
            view.image = Some(ImageView {
                naming: &image.naming,
                platforms: platforms.collect(),
            });
        }
        Planned::Program(_) | Planned::Sbom(_) | Planned::Source(_) => {}
    }
    [view].into_iter().chain(debug).collect()
}

fn named<'a>(id: &Identity, path: String) -> ArtifactView<'a> {
    ArtifactView {
        path,
        format: id.format,
        package: id.name.to_string(),
        version: id.version.semver.clone(),
        full_version: id.full_version(),
        arch: id.arch,
        variant: id.variant,
        contents: None,
        image: None,
    }
}

fn add_package<'a>(view: &mut ContentsView<'a>, package: &'a PackageSpec) {
    let lifecycle = &package.lifecycle;
    view.users = lifecycle.users.iter().map(|user| &user.name).collect();
    view.services = &lifecycle.units;
    let Some(manager) = package.manager() else {
        return;
    };
    for (kind, list) in package.meta.relations.iter() {
        view.relations.insert(
            kind,
            list.iter().map(|it| manager.spell_relation(it)).collect(),
        );
    }
    for (hook, script) in &lifecycle.hooks {
        view.scripts.insert(hook.name(), &script.source.name);
    }
    for (slot, script) in &lifecycle.own_scripts {
        view.scripts
            .insert(manager.script_rules().name(*slot), &script.source.name);
    }
}

fn file_views<'a>(spec: &'a ArtifactSpec, root: &Utf8Path) -> Vec<FileView<'a>> {
    let view = |entry: &'a Entry<Origin>| {
        let (kind, source) = match &entry.kind {
            Kind::File(Origin::Disk { path, .. }, _) => {
                ("file", Some(SourceView::Src(files::display(root, path))))
            }
            Kind::File(Origin::Built { bin, .. }, _) => ("file", Some(SourceView::Bin(bin))),
            Kind::File(..) => ("file", None),
            Kind::Folder => ("dir", None),
            Kind::Link(target) => ("link", Some(SourceView::To(target))),
        };
        FileView {
            access: &entry.access,
            path: &entry.path,
            kind,
            source,
            config: entry.is_config(),
        }
    };
    spec.entries.iter().map(|entry| view(entry)).collect()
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
