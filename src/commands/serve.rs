//! `serve`.

use std::io::Write;
use std::net::SocketAddr;

use anyhow::Result;
use serde_json::json;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt};
use tributary_server::{CommandRunner, Ports};
use tributary_service::{Config, Daemon, StartSettings};

use crate::render::Out;

pub(super) fn run(
    config: Config,
    listen: Option<SocketAddr>,
    flight: Option<SocketAddr>,
    run_command: CommandRunner,
    out: &mut Out,
) -> Result<()> {
    let settings = config.start_settings()?;
    start_log(&settings);
    let ports =
        Ports { api: listen.unwrap_or(settings.listen), flight: flight.or(settings.flight) };
    let daemon = Daemon::open(config, ports.exposed())?;
    let ready = |Ports { api, flight }: &Ports<String>| {
        if out.json {
            let urls = json!({ "url": api, "flight": flight });
            drop(writeln!(out.writer, "{urls}").and_then(|()| out.writer.flush()));
        }
        // A log in JSON holds nothing else, and has the address in its `serving` line.
        if !settings.logs_json {
            out.note(&format!("The console is at {}/", for_a_browser(api)));
        }
    };
    Ok(tributary_server::serve(daemon, ports, run_command, ready)?)
}

/// Browsers refuse the addresses that mean "every interface".
fn for_a_browser(url: &str) -> String {
    url.replace("//0.0.0.0:", "//localhost:").replace("//[::]:", "//localhost:")
}

fn start_log(settings: &StartSettings) {
    let log = fmt::layer().with_writer(std::io::stderr).with_target(false);
    let log = if settings.logs_json { log.json().flatten_event(true).boxed() } else { log.boxed() };
    // Libraries may log what they send, secrets too, so only our own lines are kept.
    let ours = Targets::new().with_target("tributary", settings.log_level);
    tracing_subscriber::registry().with(log.with_filter(ours)).init();
}
