//! Notes when each step ran, and draws that as one HTML page.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use pulldown_cmark::html::push_html;
use xship_base::report::{Event, Reporter};

/// Passes every event on.
pub struct Timeline<'a> {
    inner: &'a dyn Reporter,
    origin: Instant,
    steps: Mutex<Vec<Step>>,
}

struct Step {
    name: String,
    start: Duration,
    length: Duration,
}

impl<'a> Timeline<'a> {
    pub fn new(inner: &'a dyn Reporter) -> Self {
        Self {
            inner,
            origin: Instant::now(),
            steps: Mutex::default(),
        }
    }

    pub fn page(&self, title: &str) -> String {
        let total = self.origin.elapsed().as_secs_f64();
        let mut steps = self.steps.lock().unwrap();
        steps.sort_by_key(|step| step.start);
        let rows: String = steps
            .iter()
            .map(|step| {
                let [start, length] = [step.start, step.length].map(|time| time.as_secs_f64());
                format!(
                    "<tr><td>{}<td>{start:.3}<td>{length:.3}<td><div class={} \
                 style=\"margin-left:{:.2}%;width:{:.2}%\"></div>\n",
                    escape(&step.name),
                    step.name.split(' ').next().unwrap_or_default(),
                    100.0 * start / total,
                    100.0 * length / total,
                )
            })
            .collect();
        format!(
            include_str!("timeline.html"),
            title = escape(title),
            total = total,
            rows = rows
        )
    }
}

impl Reporter for Timeline<'_> {
    fn report(&self, event: Event) {
        match event {
            Event::Timed { step, started } => self.steps.lock().unwrap().push(Step {
                name: step,
                start: started - self.origin,
                length: started.elapsed(),
            }),
            other => self.inner.report(other),
        }
    }
}

fn escape(text: &str) -> String {
    let mut html = String::new();
    push_html(
        &mut html,
        [pulldown_cmark::Event::Text(text.into())].into_iter(),
    );
    html
}
