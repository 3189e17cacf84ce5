use std::collections::BTreeMap;

use steerway_model::Name;
use steerway_model::config::{Diagnostic, FileSpan, quoted};

use crate::file::ParsedFile;
use crate::format::Named;

/// The first definition of each name, and its file.
pub(super) type Index<'a, T> = BTreeMap<&'a Name, (&'a ParsedFile, &'a Named<T>)>;

pub(super) fn index<'a, T>(
    files: &[&'a ParsedFile],
    what: &str,
    list: fn(&ParsedFile) -> &Vec<Named<T>>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Index<'a, T> {
    let mut all = Index::new();
    for &file in files {
        for named in list(file) {
            let (first_file, first) = *all.entry(&named.name).or_insert((file, named));
            if !std::ptr::eq(first, named) {
                diagnostics.push(defined_twice(
                    what,
                    &named.name,
                    file.at(named.span),
                    &first_file.at(first.span),
                ));
            }
        }
    }
    all
}

pub(super) fn defined_twice(what: &str, name: &str, here: FileSpan, there: &FileSpan) -> Diagnostic {
    let problem = format!("the {what} {} is defined twice: here and at {there}", quoted(name));
    Diagnostic::error(here, problem, "remove or rename one of the two")
}
