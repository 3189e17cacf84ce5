//! The contestants side by side, as bars in SVG.

use super::contestant::Contestant;
use super::turn::{Figures, MEASURES};
use crate::plot::{COLOURS, svg, text};

const PANEL: [f64; 2] = [400.0, 124.0];
const NAME_WIDTH: f64 = 104.0;
const BAR_WIDTH: f64 = 220.0;
const ROW: f64 = 22.0;
/// The places in `MEASURES` of those that are shown, two in a row.
const SHOWN: [usize; 6] = [0, 2, 3, 7, 4, 5];

pub(super) fn to_svg(routes: usize, figures: &[(Contestant, Figures)]) -> String {
    let title = format!("One Gateway with {routes} HTTPRoutes and as many Services. Shorter is better.");
    let mut parts = vec![text(8.0, 18.0, "start", "black", &title)];
    for (panel, measure) in (0..).zip(SHOWN.map(|index| &MEASURES[index])) {
        let left = 8.0 + PANEL[0] * f64::from(panel % 2);
        let top = 48.0 + PANEL[1] * f64::from(panel / 2);
        parts.push(text(left, top, "start", "black", &format!("{}, in {}", measure.what, measure.unit)));
        let longest = figures.iter().map(|(_, own)| (measure.of)(own)).fold(f64::MIN_POSITIVE, f64::max);
        for (row, (contestant, own)) in (1..).zip(figures) {
            let colour = COLOURS[if *contestant == Contestant::Steerway { 0 } else { 2 }];
            let figure = (measure.of)(own);
            let (x, y) = (left + NAME_WIDTH, top + ROW * f64::from(row));
            let width = (BAR_WIDTH * figure / longest).max(1.0);
            parts.push(text(x - 8.0, y, "end", colour, contestant.title()));
            parts.push(format!(
                r#"<path d="M{x} {}h{width:.1}" stroke="{colour}" stroke-width="14"/>"#,
                y - 4.0
            ));
            let decimals = usize::from(figure < 10.0);
            parts.push(text(x + width + 6.0, y, "start", "black", &format!("{figure:.decimals$}")));
        }
    }
    svg(2.0 * PANEL[0], 3.0 * PANEL[1] + 28.0, &parts)
}
