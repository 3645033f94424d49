//! Progress on a terminal's stderr, for work that takes more than a second.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const QUIET_START: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(120);

/// Runs `work`, which may advance the bar or change its message. Without a `total`, the bar is a
/// spinner. Nothing is drawn in the first second, and nothing is left on the screen.
pub fn with_progress<T>(
    message: &str,
    total: Option<u64>,
    work: impl FnOnce(&ProgressBar) -> T,
) -> T {
    let template = match total {
        Some(_) => "{msg} {bar:30} {human_pos}/{human_len}, {eta} left",
        None => "{spinner} {msg} ({elapsed})",
    };
    let style = ProgressStyle::with_template(template).expect("both templates are valid");
    let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden())
        .with_style(style)
        .with_message(message.to_owned());
    if !stderr().is_terminal() {
        return work(&bar);
    }
    thread::scope(|scope| {
        // Dropped when the work ends, even by a panic, which wakes the other thread.
        let (_working, ended) = mpsc::channel::<()>();
        let bar = &bar;
        scope.spawn(move || {
            let goes_on = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if goes_on(QUIET_START) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                while goes_on(REDRAW) {
                    bar.tick();
                }
            }
            bar.finish_and_clear();
        });
        work(bar)
    })
}
