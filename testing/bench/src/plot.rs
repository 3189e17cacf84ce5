//! A line chart in SVG, over sizes on a logarithmic axis.

pub(crate) const COLOURS: [&str; 3] = ["#0b6bcb", "#c2410c", "#6b7280"];
const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 300.0;
/// Left, top, right and bottom of the chart itself.
const FRAME: [f64; 4] = [56.0, 36.0, 470.0, 252.0];
const TICKS: u32 = 4;

pub(crate) struct Plot {
    pub(crate) x: &'static str,
    pub(crate) y: &'static str,
    pub(crate) unit: &'static str,
    pub(crate) sizes: Vec<usize>,
    /// A name, and a figure for each size.
    pub(crate) lines: Vec<(String, Vec<f64>)>,
}

impl Plot {
    pub(crate) fn to_svg(&self) -> String {
        let [left, top, right, bottom] = FRAME;
        let highest =
            self.lines.iter().flat_map(|(_, figures)| figures).fold(f64::MIN_POSITIVE, |a, &b| a.max(b));
        let magnitude = 10_f64.powf((highest / f64::from(TICKS)).log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|digit| digit * magnitude)
            .into_iter()
            .find(|step| step * f64::from(TICKS) >= highest)
            .unwrap_or(10.0 * magnitude);
        let logs: Vec<_> = self.sizes.iter().map(|&size| (size as f64).ln()).collect();
        let x =
            |index: usize| left + (right - left) * (logs[index] - logs[0]) / (logs[logs.len() - 1] - logs[0]);
        let y = |figure: f64| bottom - (bottom - top) * figure / (step * f64::from(TICKS));
        let mut parts = vec![
            text(8.0, 18.0, "start", "black", &format!("{}, in {}", self.y, self.unit)),
            text(f64::midpoint(left, right), HEIGHT - 10.0, "middle", "black", self.x),
        ];
        for figure in (0..=TICKS).map(|tick| f64::from(tick) * step) {
            parts.push(format!(r##"<path d="M{left} {:.1}H{right}" stroke="#ddd"/>"##, y(figure)));
            parts.push(text(left - 8.0, y(figure) + 4.0, "end", "black", &(figure as f32).to_string()));
        }
        parts.extend(
            self.sizes
                .iter()
                .enumerate()
                .map(|(index, size)| text(x(index), bottom + 18.0, "middle", "black", &size.to_string())),
        );
        for (row, ((name, figures), colour)) in (0..).zip(self.lines.iter().zip(COLOURS.iter().cycle())) {
            let points: Vec<_> = figures
                .iter()
                .enumerate()
                .map(|(index, &figure)| format!("{:.1},{:.1}", x(index), y(figure)))
                .collect();
            parts.push(format!(
                r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#,
                points.join(" ")
            ));
            parts.push(text(right + 24.0, top + 18.0 * f64::from(row), "start", colour, name));
        }
        svg(WIDTH, HEIGHT, &parts)
    }
}

pub(crate) fn text(x: f64, y: f64, anchor: &str, colour: &str, text: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}" fill="{colour}">{text}</text>"#)
}

pub(crate) fn svg(width: f64, height: f64, parts: &[String]) -> String {
    let head = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-family="sans-serif" font-size="12">"#
    );
    let background = r#"<rect width="100%" height="100%" fill="white"/>"#;
    format!("{head}\n{background}\n{}\n</svg>\n", parts.join("\n"))
}
