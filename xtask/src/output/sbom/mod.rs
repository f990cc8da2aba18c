//! A CycloneDX 1.6 bill of materials for one package and build.

mod crates;
mod distro;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use camino::Utf8Path;
use serde_json::{Value, json};
use xship_base::digest::hash_bytes;
use xship_base::error::{Error, Result};
use xship_build::assemble::Binaries;
use xship_build::distro::{Distros, Unpacked};
use xship_build::toolchain::Toolchain;
use xship_package::elf::Elf;
use xship_package::model::{BuildId, spdx};
use xship_package::oci::config::timestamp;
use xship_package::{Package, apt};
use xship_project::config::distro_lock::Selection;
use xship_project::plan::{self, ArtifactSpec, Origin, Plan};
use xship_project::project::Project;
use xship_project::workspace;

use crates::{Crate, Graph, Source};

const ROOT: &str = "package";
const STD: &str = "rust-std";

pub struct Sboms<'a> {
    project: &'a Project,
    plan: &'a Plan,
    distros: &'a Distros<'a>,
    toolchains: &'a BTreeMap<BuildId, Toolchain>,
    /// For each of the plan's builds, asked of Cargo when it is first wanted.
    graphs: Vec<OnceLock<Result<Graph>>>,
}

/// The components and what each depends on, by their `bom-ref`.
#[derive(Default)]
struct Bill {
    components: BTreeMap<String, Value>,
    needs: BTreeMap<String, BTreeSet<String>>,
}

impl<'a> Sboms<'a> {
    pub fn new(
        project: &'a Project,
        plan: &'a Plan,
        distros: &'a Distros<'a>,
        toolchains: &'a BTreeMap<BuildId, Toolchain>,
    ) -> Self {
        Self {
            project,
            plan,
            distros,
            toolchains,
            graphs: plan.builds.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// `package` is what `spec` was assembled into.
    pub fn describe(
        &self,
        spec: &ArtifactSpec,
        package: &Package,
        binaries: &Binaries,
    ) -> Result<String> {
        let mut bill = Bill::default();
        bill.needs.entry(ROOT.to_owned()).or_default();
        for (planned, entry) in spec.entries.iter().zip(&package.entries) {
            if let (Some(Origin::Built { build, bin }), Some(body)) =
                (planned.content(), entry.content())
            {
                let program = format!("file:{}", entry.path);
                let hashes = hashes(&hex::encode(body.sha256));
                let file = json!({ "type": "file", "name": entry.path, "hashes": hashes });
                bill.add(ROOT, &program, file);
                self.add_linked(&mut bill, &program, *build, bin)?;
                let path = &binaries[&(*build, bin.clone())].path;
                self.add_libraries(&mut bill, &program, *build, path)?;
            }
        }
        self.add_installed(&mut bill, spec)?;
        let Package { id, meta, time, .. } = package;
        let [name, version] =
            [id.name.to_string(), id.version.semver.to_string()].map(|it| encode(&it));
        let mut root = json!({
            "type": "application",
            "bom-ref": ROOT,
            "name": id.name,
            "version": id.version.semver,
            "description": meta.summary,
            "purl": format!("pkg:generic/{name}@{version}?arch={}", id.arch),
        });
        if !id.variant.is_default() {
            let purl = format!("pkg:generic/{name}@{version}?arch={}", id.arch);
            root["purl"] = json!(format!("{purl}&variant={}", id.variant));
            root["properties"] = json!([{ "name": "xship:variant", "value": id.variant }]);
        }
        add_license(&mut root, meta.spdx_license());
        add_address(
            &mut root,
            "website",
            meta.homepage.as_deref().unwrap_or_default(),
        );
        let dependencies = bill
            .needs
            .iter()
            .map(|(user, needs)| json!({ "ref": user, "dependsOn": needs }));
        let own_version = env!("CARGO_PKG_VERSION");
        let tool = json!({ "type": "application", "name": "xship", "version": own_version });
        let mut document = json!({
            "bomFormat": "CycloneDX",
            "specVersion": "1.6",
            "version": 1,
            "metadata": {
                "timestamp": timestamp(*time),
                "tools": { "components": [tool] },
                "component": root,
            },
            "components": bill.components.into_values().collect::<Vec<_>>(),
            "dependencies": dependencies.collect::<Vec<_>>(),
        });
        if let Some(commit) = &self.plan.stamp.commit {
            document["metadata"]["properties"] =
                json!([{ "name": "xship:commit", "value": commit }]);
        }
        document["serialNumber"] = json!(serial_number(&document));
        Ok(format!("{document:#}\n"))
    }

    /// The packages whose libraries a program loads, and those that `build` names, from which it
    /// may have taken headers or static libraries.
    fn add_libraries(
        &self,
        bill: &mut Bill,
        program: &str,
        build: usize,
        path: &Utf8Path,
    ) -> Result<()> {
        let target = &self.plan.targets[&self.plan.builds[build].id()];
        let Some(name) = target.sysroot_distro() else {
            return Ok(());
        };
        let set = self.distros.packages(name, target.arch, Selection::BUILD)?;
        let sonames = Elf::read(path)?.unwrap_or_default().needs;
        let mut all = set.closure(sonames.keys().map(|it| &**it), |_| false);
        let selection = self.distros.selection(name, target.arch)?;
        for asked in selection.asked.get(Selection::BUILD).into_iter().flatten() {
            all.extend(
                selection
                    .meeting(&apt::parse_request(asked)?)
                    .and_then(|it| set.get(it)),
            );
        }
        self.add_packages(bill, program, name, all, None)
    }

    /// What `install` brings to the images that list this package.
    fn add_installed(&self, bill: &mut Bill, spec: &ArtifactSpec) -> Result<()> {
        let Some(target) = spec.id.build().map(|id| &self.plan.targets[&id]) else {
            return Ok(());
        };
        for (image, name) in plan::images_with_installs(self.project, &spec.id.name, target) {
            let set = self
                .distros
                .packages(&name, target.arch, &Selection::image_use(&image))?;
            self.add_packages(bill, ROOT, &name, set.iter().collect(), Some(&image))?;
        }
        Ok(())
    }

    fn add_packages(
        &self,
        bill: &mut Bill,
        user: &str,
        distro: &str,
        packages: Vec<&Unpacked>,
        image: Option<&str>,
    ) -> Result<()> {
        let system = self.distros.system(distro)?;
        for package in packages {
            let (purl, mut value) = distro::component(package, &system, encode)?;
            value["hashes"] = hashes(&package.locked.sha256);
            if let Some(image) = image {
                value["properties"] = json!([{ "name": "xship:image", "value": image }]);
            }
            bill.add(user, &purl, value);
        }
        Ok(())
    }

    fn add_linked(&self, bill: &mut Bill, program: &str, index: usize, bin: &str) -> Result<()> {
        let build = &self.plan.builds[index];
        let toolchain = &self.toolchains[&build.id()];
        let graph =
            self.graphs[index].get_or_init(|| Graph::read(self.project.root(), toolchain, build));
        let graph = graph.as_ref().map_err(Error::clone)?;
        let has_bin = |name: &&String| {
            self.project
                .workspace
                .find_crate(name)
                .into_iter()
                .flat_map(workspace::outputs::all)
                .any(|(name, _)| name == bin)
        };
        let own = build
            .crates
            .iter()
            .find(has_bin)
            .and_then(|name| graph.member(name));
        let own = own
            .ok_or_else(|| Error::new(format!("`cargo tree` does not list the crate of {bin}")))?;

        let mut std = json!({
            "type": "library",
            "name": STD,
            "version": toolchain.record().rust,
            "description": "The Rust standard library",
        });
        add_license(&mut std, Some("MIT OR Apache-2.0".to_owned()));
        bill.add(program, STD, std);
        let (mut queue, mut seen) = (vec![(program.to_owned(), own)], BTreeSet::new());
        while let Some((user, krate)) = queue.pop() {
            let purl = purl(krate);
            bill.add(&user, &purl, component(krate, &purl));
            if seen.insert(purl.clone()) {
                queue.extend(graph.needs(krate).map(|next| (purl.clone(), next)));
            }
        }
        Ok(())
    }
}

impl Bill {
    fn add(&mut self, user: &str, reference: &str, mut component: Value) {
        component["bom-ref"] = json!(reference);
        self.components.insert(reference.to_owned(), component);
        self.needs.entry(reference.to_owned()).or_default();
        self.needs
            .entry(user.to_owned())
            .or_default()
            .insert(reference.to_owned());
    }
}

fn component(krate: &Crate, purl: &str) -> Value {
    let mut value =
        json!({ "type": "library", "name": krate.name, "version": krate.version, "purl": purl });
    add_license(&mut value, spdx(&krate.license));
    add_address(&mut value, "vcs", &krate.repository);
    if let Some(checksum) = &krate.checksum {
        value["hashes"] = hashes(checksum);
    }
    value
}

fn purl(krate: &Crate) -> String {
    let qualifier = match &krate.source {
        Source::Registry(None) => String::new(),
        Source::Registry(Some(index)) => format!("?repository_url={}", encode(index)),
        Source::Git(address) => format!("?vcs_url={}", encode(address)),
        // Without a qualifier it would name the registry's crate.
        Source::Path(path) => format!(
            "?download_url={}",
            encode(&format!("file:./{}", path.as_deref().unwrap_or("..")))
        ),
    };
    format!(
        "pkg:cargo/{}@{}{qualifier}",
        encode(&krate.name),
        encode(&krate.version)
    )
}

fn encode(text: &str) -> String {
    let byte = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b".-_~:".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    text.bytes().map(byte).collect()
}

fn hashes(sha256: &str) -> Value {
    json!([{ "alg": "SHA-256", "content": sha256 }])
}

fn add_license(component: &mut Value, expression: Option<String>) {
    if let Some(expression) = expression {
        component["licenses"] = json!([{ "expression": expression }]);
    }
}

/// Cargo takes any text for an address, and the schema does not.
fn add_address(component: &mut Value, kind: &str, address: &str) {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#@!$&'()*+,;=%".contains(c);
    if address.contains("://") && address.chars().all(is_legal) {
        component["externalReferences"] =
            json!([{ "type": kind, "url": crates::without_credentials(address) }]);
    }
}

/// A UUID of version 8, taken from the content so that it is the same on every run.
fn serial_number(document: &Value) -> String {
    let hex = hash_bytes(document.to_string().as_bytes());
    format!(
        "urn:uuid:{}-{}-8{}-8{}-{}",
        &hex[..8],
        &hex[8..12],
        &hex[12..15],
        &hex[15..18],
        &hex[18..30]
    )
}
