//! A web terminal that a person and automation share, and that survives a flaky network. See `docs/embedding.md`.

mod access;
mod assets;
mod commands;
#[path = "../options/mod.rs"]
mod options;
mod socket;
mod status;
mod unsent;
mod view;

use std::error::Error;
use std::ffi::OsString;
use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};
use clap::Parser;
use ptyfence::{AsyncManager, Limits, SessionId, SessionManager, SessionSpec, Size};
use tokio::net::TcpListener;

use crate::unsent::Unsent;

/// What waits for a page that draws more slowly than the program prints. Past it, the page skips to the present screen.
const BACKLOG_BYTES: usize = 256 * 1024;

/// Starts PROGRAM and serves its terminal on loopback.
#[derive(Parser)]
#[command(name = "web")]
struct Options {
    /// The port [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// A built-in profile or a TOML file [default: by the program's name]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// A fixed size for the terminal [default: it fits the window]
    #[arg(long, value_name = "COLSxROWS")]
    size: Option<Size>,
    /// The program and its arguments
    #[arg(last = true, default_value = "bash", value_name = "PROGRAM")]
    command: Vec<OsString>,
}

/// What every request needs.
struct Host {
    calls: AsyncManager,
    session: SessionId,
    has_fixed_size: bool,
    unsent: Unsent,
}

async fn serve(options: Options) -> Result<(), Box<dyn Error>> {
    let assets = assets::routes()?;
    let token = access::Token::random()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await?;

    let mut spec =
        SessionSpec::new(&options.command[0]).args(&options.command[1..]).size(options.size.unwrap_or_default());
    if let Some(name) = &options.profile {
        spec = spec.profile(options::profile(name)?);
    }
    let mut limits = Limits::default();
    limits.subscriber_bytes = BACKLOG_BYTES;
    let calls = SessionManager::builder().limits(limits).build().to_async();
    let session = calls.manager().spawn(spec)?.session().clone();
    let host =
        Arc::new(Host { calls: calls.clone(), session, has_fixed_size: options.size.is_some(), unsent: Unsent::new() });

    // A browser never sends the fragment, so the token stays out of request lines.
    println!("http://{}/#{token}", listener.local_addr()?);
    let app = Router::new()
        .route("/token", get(()))
        .route("/socket/{client}", get(socket::upgrade))
        .route("/runtimes/{runtime}", post(commands::post))
        .route_layer(middleware::from_fn_with_state(token, access::require_token))
        .with_state(host)
        .merge(assets)
        .layer(middleware::from_fn(access::require_own_origin));
    // A key's echo must not wait for the acknowledgement of the packet before it.
    let listener = axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
    tokio::select! {
        served = axum::serve(listener, app) => served?,
        signal = tokio::signal::ctrl_c() => signal?,
    }
    Ok(calls.shutdown().await?)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match serve(Options::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("web: {error}");
            ExitCode::from(2)
        }
    }
}
