//! An in-toto statement, with SLSA's provenance v1 as its predicate.
//!
//! It follows from the manifest alone, and names no machine and no clock time, so a rebuild or a
//! merge gives the same bytes.

use serde_json::json;
use xship_package::model::Format;

use super::manifest::Manifest;

pub fn statement(manifest: &Manifest) -> String {
    // xship cannot vouch for how an attached file was built.
    let subjects = manifest
        .artifacts
        .iter()
        .filter(|artifact| artifact.format != Format::File)
        .map(|artifact| json!({ "name": artifact.path, "digest": { "sha256": artifact.sha256 } }));
    let source = manifest.commit.iter().map(|commit| {
        json!({
            "name": "source",
            "digest": { "gitCommit": commit },
            "annotations": { "dirty": manifest.dirty },
        })
    });
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": subjects.collect::<Vec<_>>(),
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {
            "buildDefinition": {
                "buildType": "urn:xship:release:v1",
                "externalParameters": {
                    "name": manifest.name, "version": manifest.version, "covers": manifest.covers,
                },
                "internalParameters": {
                    "sourceDateEpoch": manifest.time, "toolchains": manifest.toolchains,
                },
                "resolvedDependencies": source.collect::<Vec<_>>(),
            },
            "runDetails": {
                "builder": { "id": "urn:xship", "version": { "xship": env!("CARGO_PKG_VERSION") } },
            },
        },
    });
    format!("{statement:#}\n")
}
