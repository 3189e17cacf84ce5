//! Steerway, Contour, Envoy Gateway and istiod in turn, on one API server with the same objects and the same Envoy.

mod chart;
mod contestant;
mod contour;
mod envoy_gateway;
mod istio;
mod objects;
mod turn;

use anyhow::Result;
use clap::ValueEnum;
use testkit::kubernetes::Kubernetes;

use self::contestant::Contestant;
use self::objects::Objects;
use self::turn::{Figures, MEASURES, Turn};
use crate::Run;
use crate::faults::word;

#[derive(clap::Args)]
pub(crate) struct ControllerOptions {
    /// For `controllers`: who takes part [default: all, or Steerway alone with --quick]
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    contestants: Vec<Contestant>,
    /// For `controllers`: the numbers of routes [default: 500,5000]
    #[arg(long, value_delimiter = ',', value_name = "N")]
    routes: Vec<usize>,
}

impl ControllerOptions {
    pub(crate) fn to_args(&self) -> Vec<String> {
        let contestants = self.contestants.iter().map(|name| format!("--contestants={}", word(*name)));
        contestants.chain(self.routes.iter().map(|count| format!("--routes={count}"))).collect()
    }
}

pub(crate) async fn measure(run: &Run, options: &ControllerOptions) -> Result<()> {
    let contestants = match &options.contestants[..] {
        [] if run.quick => {
            println!(
                "Contour, Envoy Gateway and istiod do not run with --quick: they take too long to build."
            );
            &[Contestant::Steerway]
        }
        [] => Contestant::value_variants(),
        chosen => chosen,
    };
    let sizes = match &options.routes[..] {
        [] if run.quick => &[3],
        [] => &[500, 5000][..],
        chosen => chosen,
    };
    let cluster = Kubernetes::without_controllers().await;
    let mut objects = Objects::create(&cluster).await;
    for contestant in contestants {
        contestant.install(&cluster).await;
    }
    let mut results = Vec::new();
    for &routes in sizes {
        objects.grow_to(routes, run.size(turn::CHANGES, 2)).await;
        let mut figures = Vec::new();
        for &contestant in contestants {
            run.heading(&format!("{}, {routes} routes", contestant.title()));
            let own = Turn { run, cluster: &cluster, objects: &objects, contestant }.take().await?;
            own.report(run);
            figures.push((contestant, own));
        }
        run.heading(&format!("Steerway against the best rival, {routes} routes"));
        compare(run, &figures);
        results.push((routes, figures));
    }
    if let [(few, first), .., (many, last)] = &results[..]
        && let Some((first, last)) = ours(first).zip(ours(last))
    {
        run.heading(&format!("Steerway at {many} routes against {few}"));
        for measure in MEASURES.iter().filter(|measure| measure.is_latency) {
            run.report(measure.what, (measure.of)(last) / (measure.of)(first), "times", Some(1.5));
        }
    }
    if let Some((routes, figures)) = results.last() {
        std::fs::write(run.folder.join("controllers.svg"), chart::to_svg(*routes, figures))?;
    }
    Ok(())
}

fn ours(figures: &[(Contestant, Figures)]) -> Option<&Figures> {
    figures.iter().find(|(contestant, _)| *contestant == Contestant::Steerway).map(|(_, own)| own)
}

fn compare(run: &Run, figures: &[(Contestant, Figures)]) {
    let Some(own) = ours(figures) else { return };
    for measure in MEASURES {
        let rivals = figures.iter().filter(|(contestant, _)| *contestant != Contestant::Steerway);
        let rivals = rivals.map(|(contestant, figures)| (contestant, (measure.of)(figures)));
        if let Some((best, figure)) = rivals.min_by(|a, b| a.1.total_cmp(&b.1)) {
            let what = format!("{}, against {}", measure.what, word(*best));
            run.report(&what, (measure.of)(own) / figure, "times", measure.target);
        }
    }
}
