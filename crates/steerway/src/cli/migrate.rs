//! `steerway migrate`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use steerway_kubernetes::ObjectName;
use steerway_kubernetes::migration::{
    self, AnnotationCounts, ClassReport, Counts, Effect, Finding, MigrationReport, ObjectReport,
    ObjectVerdict, OldController,
};
use steerway_runtime::log;
use steerway_util::style::{BAD, CAUTION, FAINT, GOOD, HINT};
use steerway_util::text::{count, printable};

use super::manifests::ManifestArgs;
use super::output::print_json;
use super::runtime::block_on;
use super::table::{PLAIN, TableWriter, cell, styled};
use super::usage::UsageError;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Judge only the objects of these classes [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = ObjectName::check_name)]
    only_class: Vec<String>,
    #[command(flatten)]
    manifests: ManifestArgs,
}

pub(super) fn run(Args { json, only_class, manifests }: Args) -> Result<ExitCode> {
    let settings = manifests.controller().to_migration_settings(only_class);
    let settings =
        settings.ok_or_else(|| UsageError("with --no-ingress there is nothing to judge".into()))?;
    let report = if manifests.paths().is_empty() {
        log::start("error", log::LogFormat::Text);
        block_on(migration::of_cluster(settings))?
    } else {
        migration::of_manifests(manifests.paths(), &settings)?
    };
    if json {
        print_json(&report)?
    } else {
        render(&report).print()?
    }
    Ok(if report.summary.unchanged == report.summary.total() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn render(report: &MigrationReport) -> TableWriter {
    let mut out = TableWriter::default();
    let groups = [
        (ObjectVerdict::Unchanged, false, "Unchanged"),
        (ObjectVerdict::Differs, false, "With differences"),
        (ObjectVerdict::Refused, true, "Already broken under the old controller"),
        (ObjectVerdict::Refused, false, "Refused, in whole or in part"),
    ];
    for (verdict, already_broken, heading) in groups {
        let is_in_group =
            |object: &&ObjectReport| object.verdict == verdict && object.already_broken == already_broken;
        let mut objects = report.objects.iter().filter(is_in_group).peekable();
        if objects.peek().is_some() {
            out.heading(heading);
        }
        objects.for_each(|object| write_object(object, &mut out));
    }
    write_annotations(&report.annotations, &mut out);
    report.classes.iter().for_each(|class| write_class(class, &mut out));
    write_differences(&report.classes, &mut out);
    out.heading("Summary");
    report.notes.iter().for_each(|note| out.line(&format!("note: {note}")));
    write_summary(report, &mut out);
    out
}

/// A line break in text from an object must not start a line.
fn write_line(indent: usize, style: Style, text: &str, out: &mut TableWriter) {
    out.lines(indent, style, &printable(text));
}

fn write_object(object: &ObjectReport, out: &mut TableWriter) {
    let (style, verdict) = match object.verdict {
        ObjectVerdict::Unchanged => (GOOD, "works unchanged"),
        ObjectVerdict::Differs => (CAUTION, "differs"),
        ObjectVerdict::Refused => (BAD, "is refused"),
    };
    let class = object.class.as_ref().map(|class| format!("class {class}"));
    let context: Vec<_> = class.into_iter().chain(object.at.clone()).collect();
    write_line(2, style, &format!("{} {verdict} ({})", object.id(), context.join(", ")), out);
    for Finding { effect, message, fix, already_broken, at, .. } in &object.findings {
        let (style, label) = match effect {
            Effect::Refused if *already_broken => (PLAIN, "already broken"),
            Effect::Refused => (PLAIN, "why"),
            Effect::Differs => (PLAIN, "how"),
            Effect::Note => (FAINT, "note"),
        };
        let at = at.as_ref().map(|at| format!(" ({at})")).unwrap_or_default();
        write_line(4, style, &format!("{label}: {message}{at}"), out);
        if let Some(fix) = fix {
            write_line(6, HINT, &format!("fix: {fix}"), out);
        }
    }
}

fn write_annotations(annotations: &[AnnotationCounts], out: &mut TableWriter) {
    if annotations.is_empty() {
        return;
    }
    out.heading("Ingresses by annotation");
    let number = |style, number| styled(if number == 0 { FAINT } else { style }, number);
    let rows = annotations.iter().map(|AnnotationCounts { name, counts }| {
        [
            number(GOOD, counts.unchanged),
            number(CAUTION, counts.differs),
            number(BAD, counts.refused),
            cell(name),
        ]
    });
    out.table(["WORKS", "DIFFERS", "REFUSED", "ANNOTATION"], rows);
}

fn write_class(class: &ClassReport, out: &mut TableWriter) {
    let noun = if class.names.len() == 1 { "Class" } else { "Classes" };
    out.heading(&format!("{noun} {}, of {}", class.names.join(", "), class.controller));
    if !class.serve_flags.is_empty() {
        out.line(&format!("steerway serve --kubernetes {}", class.serve_flags.join(" ")));
        if class.controller != OldController::Steerway {
            out.line("note: add --ingress-no-status while the old controller runs");
        }
    }
    class.configuration.iter().for_each(|note| out.line(&format!("note: {note}")));
}

/// Once for each controller, however many classes it has.
fn write_differences(classes: &[ClassReport], out: &mut TableWriter) {
    let lists: BTreeSet<_> = classes.iter().map(|class| (class.controller, &class.differences)).collect();
    for (controller, differences) in lists.into_iter().filter(|(_, differences)| !differences.is_empty()) {
        out.heading(&format!("What changes for all objects of {controller}"));
        differences.iter().for_each(|difference| out.line(difference));
    }
}

fn write_summary(report: &MigrationReport, out: &mut TableWriter) {
    let Counts { unchanged, differs, refused } = report.summary;
    let total = report.summary.total();
    if total == 0 {
        return out.line("there is no Ingress or HTTPProxy");
    }
    let mut text = format!(
        "{}: {unchanged} unchanged, {differs} with differences, {refused} refused",
        count(total, "object")
    );
    let broken = report.objects.iter().filter(|object| object.already_broken).count();
    if broken > 0 {
        text += &format!(" ({broken} of those already broken)");
    }
    out.lines(2, if unchanged == total { GOOD } else { BAD }, &text);
}
