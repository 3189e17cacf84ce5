//! Headings and tables for a terminal. All text goes in through here, and is made printable.

use std::fmt::Write as _;
use std::io::Write as _;

use anstyle::Style;
use anyhow::{Context, Result};

use crate::insight::api::{ClientState, ClientStatus, Problem};
use steerway_util::style::{BAD, CAUTION, FAINT, GOOD, STRONG};
use steerway_util::text::{count, printable, span};

pub(super) const PLAIN: Style = Style::new();
/// One long name must not push a whole column aside.
const WIDEST_COLUMN: usize = 48;

pub(super) type Cell = (Style, String);

pub(super) fn cell(text: impl ToString) -> Cell {
    (PLAIN, text.to_string())
}

#[derive(Default)]
pub(super) struct Sheet(String);

impl Sheet {
    fn put(&mut self, style: Style, text: &str) {
        write!(self.0, "{style}{}{style:#}", printable(text)).unwrap_or_default();
    }

    pub(super) fn heading(&mut self, text: &str) {
        self.0.push_str(if self.0.is_empty() { "" } else { "\n" });
        self.put(STRONG, text);
        self.0.push('\n');
    }

    /// Every line is indented, so that none of a peer's can pass for a heading.
    pub(super) fn lines(&mut self, indent: usize, style: Style, text: &str) {
        for line in text.lines() {
            self.0.push_str(&" ".repeat(indent));
            self.put(style, line);
            self.0.push('\n');
        }
    }

    pub(super) fn line(&mut self, text: &str) {
        self.lines(2, PLAIN, &printable(text));
    }

    /// Nothing, without rows. A column that is empty throughout is left out.
    pub(super) fn table<const N: usize>(
        &mut self,
        titles: [&str; N],
        rows: impl IntoIterator<Item = [Cell; N]>,
    ) {
        let mut rows: Vec<_> = rows.into_iter().collect();
        let used: Vec<_> =
            (0..N).filter(|&column| rows.iter().any(|row| !row[column].1.is_empty())).collect();
        let Some(&last) = used.last() else { return };
        rows.insert(0, titles.map(|title| (FAINT, title.into())));
        let width = |(_, text): &Cell| printable(text).chars().count();
        let widths: [usize; N] =
            std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
        for row in &rows {
            for &column in &used {
                self.0.push_str("  ");
                self.put(row[column].0, &row[column].1);
                let padding = if column == last {
                    0
                } else {
                    widths[column].min(WIDEST_COLUMN).saturating_sub(width(&row[column]))
                };
                self.0.push_str(&" ".repeat(padding));
            }
            self.0.push('\n');
        }
    }

    /// `among` is the number of replicas, of which a problem may concern only some.
    pub(super) fn problems<'a>(&mut self, problems: impl IntoIterator<Item = &'a Problem>, among: usize) {
        for (index, problem) in problems.into_iter().enumerate() {
            if index == 0 {
                self.heading("Problems");
            }
            self.lines(
                2,
                BAD,
                &printable(&format!("{}: {}", problem.kind.replace('_', " "), problem.subject)),
            );
            self.lines(4, PLAIN, &problem.cause);
            if problem.clients > 0 {
                self.lines(4, PLAIN, &format!("who: {}", some_of(&problem.nodes, problem.clients)));
            }
            if (1..among).contains(&problem.replicas.len()) && problem.replicas[0] != problem.subject {
                self.lines(4, PLAIN, &format!("on: {}", problem.replicas.join(", ")));
            }
            self.lines(4, PLAIN, &format!("mend: {}", problem.mend));
        }
    }

    pub(super) fn clients<'a>(&mut self, clients: impl IntoIterator<Item = &'a ClientStatus>) {
        let titles = [
            "NODE",
            "KIND",
            "PROXY",
            "REPLICA",
            "LISTENERS",
            "ROUTES",
            "CLUSTERS",
            "ENDPOINTS",
            "SECRETS",
            "OTHER",
        ];
        let known = ["listeners", "routes", "clusters", "endpoints", "secrets"];
        self.table(
            titles,
            clients.into_iter().map(|client| {
                let state = |name: Option<&str>| {
                    let is_it = |own: &str| name.map_or(!known.contains(&own), |name| name == own);
                    match client
                        .types
                        .iter()
                        .filter(|one| is_it(&one.resource_type))
                        .min_by_key(|one| one.state)
                    {
                        Some(worst) => state_cell(worst.state, worst.for_seconds),
                        None if name.is_none() && client.types.is_empty() => {
                            (CAUTION, "not answered yet".into())
                        }
                        None => cell(""),
                    }
                };
                let [listeners, routes, clusters, endpoints, secrets] = known.map(|name| state(Some(name)));
                let (kind, proxy) = (
                    format!("{} {}", client.user_agent, client.user_agent_version),
                    client.proxy.as_deref().unwrap_or_default(),
                );
                [
                    cell(&client.node),
                    cell(kind.trim()),
                    cell(proxy),
                    cell(&client.replica),
                    listeners,
                    routes,
                    clusters,
                    endpoints,
                    secrets,
                    state(None),
                ]
            }),
        );
    }

    /// Without colour, unless it goes to a terminal that wants it.
    pub(super) fn print(self) -> Result<()> {
        anstream::stdout().lock().write_all(self.0.as_bytes()).context("cannot write to standard output")
    }
}

pub(super) fn state_cell(state: ClientState, seconds: f64) -> Cell {
    match state {
        ClientState::InStep => (GOOD, "in step".into()),
        ClientState::Behind => (CAUTION, format!("behind {}", span(seconds))),
        ClientState::Rejecting => (BAD, format!("rejecting {}", span(seconds))),
    }
}

pub(super) fn some_of(nodes: &[String], all: usize) -> String {
    match (printable(&nodes.join(", ")), all.saturating_sub(nodes.len())) {
        (named, 0) => named,
        (named, more) => format!("{named} and {}", count(more, "other")),
    }
}
