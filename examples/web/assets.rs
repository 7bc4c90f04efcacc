//! The page's files. They hold no secret.

use std::path::Path;

use axum::Router;
use axum::body::Bytes;
use axum::http::header;
use axum::routing::get;

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
/// xterm.js writes styles of its own.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

fn xterm(file: &str) -> Result<Bytes, String> {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/web");
    std::fs::read(example.join("node_modules/@xterm/xterm").join(file)).map(Bytes::from).map_err(|error| {
        format!("could not read xterm.js: {error}\ninstall it with: npm ci --prefix {}", example.display())
    })
}

pub fn routes() -> Result<Router, String> {
    let files = [
        ("/", HTML, include_str!("page/index.html").into()),
        ("/style.css", CSS, include_str!("page/style.css").into()),
        ("/main.js", SCRIPT, include_str!("page/main.js").into()),
        ("/link.js", SCRIPT, include_str!("page/link.js").into()),
        ("/outbox.js", SCRIPT, include_str!("page/outbox.js").into()),
        ("/commands.js", SCRIPT, include_str!("page/commands.js").into()),
        ("/panel.js", SCRIPT, include_str!("page/panel.js").into()),
        ("/buttons.js", SCRIPT, include_str!("page/buttons.js").into()),
        ("/compose.js", SCRIPT, include_str!("page/compose.js").into()),
        ("/dialog.js", SCRIPT, include_str!("page/dialog.js").into()),
        ("/dom.js", SCRIPT, include_str!("page/dom.js").into()),
        ("/terminal.js", SCRIPT, include_str!("page/terminal.js").into()),
        ("/words.js", SCRIPT, include_str!("page/words.js").into()),
        ("/xterm.js", SCRIPT, xterm("lib/xterm.mjs")?),
        ("/xterm.css", CSS, xterm("css/xterm.css")?),
    ];
    Ok(files.into_iter().fold(Router::new(), |router, (path, kind, body): (_, _, Bytes)| {
        let headers = [(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY)];
        router.route(path, get((headers, body)))
    }))
}
