//! The product's crates, and which of them each depends on.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use crate::shell::metadata;

/// Each crate that is published, with the others that it needs outside its tests.
pub(crate) fn crates() -> Result<BTreeMap<String, BTreeSet<String>>> {
    let workspace = metadata(&["--no-deps"])?;
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let name = |item: &Value| item["name"].as_str().unwrap_or_default().to_owned();
    let published = items(&workspace["packages"]).into_iter().filter(|package| package["publish"].is_null());
    let with_dependencies = |package: Value| {
        let dependencies = items(&package["dependencies"]);
        let own = dependencies.iter().filter(|one| one["path"].is_string() && one["kind"] != "dev");
        (name(&package), own.map(name).collect())
    };
    Ok(published.map(with_dependencies).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::root;

    #[test]
    fn each_crate_uses_only_those_that_the_architecture_allows() {
        let page = std::fs::read_to_string(root().join("ARCHITECTURE.md")).unwrap();
        let mut crates = crates().unwrap();
        assert!(crates.remove("steerway").is_some());
        for (name, dependencies) in crates {
            let start = format!("| `{}` |", name.trim_start_matches("steerway-"));
            let row = page.lines().find(|line| line.starts_with(&start));
            let row = row.unwrap_or_else(|| panic!("ARCHITECTURE.md has no row for {name}"));
            let allowed = row.split('|').nth(3).unwrap();
            for dependency in dependencies {
                let short = format!("`{}`", dependency.trim_start_matches("steerway-"));
                assert!(allowed.contains(&short), "{name} may not use {dependency}; see ARCHITECTURE.md");
            }
        }
    }
}
